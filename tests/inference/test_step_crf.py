"""The CRF at every step, against a list of every word and facts that are counted by hand."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

from tests.tiny import ALL_TOKENS, COUNTS, HISTORY, TRAINING_TEXT, tiny_network
from wholeword.counts.skipgrams import PAIRS, STEPS_PER_NAT
from wholeword.inference.crf import weigh
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.facts import facts_of
from wholeword.inference.mixture import Mixture
from wholeword.inference.state import advance, next_context, read, start_state
from wholeword.model import Model
from wholeword.network.scorers import FACT_COLUMNS
from wholeword.text.case import key_of
from wholeword.text.tokenizer import tokenize
from wholeword.training.batches import Batch, Passages
from wholeword.training.cpu_ops import CpuOps
from wholeword.training.streams import Streams

PARTS = [(), ("lexicon",), ("recent",), ("counts",)]


def crf_along(network, tokens=HISTORY):
    return next(read(network, start_state(network), tokens)).mixture(network)


def chosen(crf, place):
    own = crf.rescaled
    return {own.tokens.texts[own.rows[at]]: at for at in np.flatnonzero(own.places == place)}


def probabilities(network, context):
    return np.exp(weigh(network, Query(context), [], ALL_TOKENS).log_probs.astype(float))


@pytest.mark.parametrize("without", PARTS, ids=str)
@pytest.mark.parametrize("floor", [0.0025, 0.04, 0.9])
def test_probabilities_are_the_enumerated_ones(without, floor):
    network = tiny_network(without=without, crf_floor=floor)
    crf, w = crf_along(network), network.weights
    found = crf.shortlist(floor, len(HISTORY))
    facts = facts_of(network, crf.reading, crf.ngram_totals, found, crf.rescaled.tokens, crf.rescaled.rows)
    for place in (0, 5, 10):
        base, state = Mixture(network, crf.reading).context(place), crf.reading.states[place]
        weights = probabilities(network, base)
        for word, at in chosen(crf, place).items():
            embedded, listed = network.reader.embed(network.vocabulary.tokens([word]))[0], base.known_share(word)
            units = 0.4 * facts[at] @ w["crf.facts"] + 0.2 * (embedded @ w["crf.word"] + state @ w["crf.state"])
            r = np.maximum(units + w["crf.unit_bias"], 0) @ (
                0.02 * state @ w["crf.output_query"] + 0.3 * w["crf.output"]
            )
            weights[ALL_TOKENS.index(word)] += min(listed, 4 * (listed - floor)) * np.expm1(r.clip(-6, 6))
        expected = weights / weights.sum()
        np.testing.assert_allclose(probabilities(network, crf.context(place)), expected, 2e-3, 1e-12)
        for word in (" ab", " bba", "bAb"):
            in_bulk = crf.log_probs(network.vocabulary.tokens([word] * len(HISTORY)))[0][place]
            assert np.exp(in_bulk) == pytest.approx(expected[ALL_TOKENS.index(word)], 2e-3)
        for prefix in (" ", " b", "A"):
            mass = expected[[token.startswith(prefix) for token in ALL_TOKENS]].sum()
            assert np.exp(crf.log_masses(prefix)[place]) == pytest.approx(mass, 2e-3)
    assert np.abs(crf.rescaled.log_normalisers).max() > 0.01 or floor == 0.9


@pytest.mark.parametrize("floor", [0.001, 0.0025, 0.03])
def test_the_candidates_are_the_listed_words_above_the_floor(short_memory_model, unseen_text, floor):
    network = short_memory_model.network
    network = replace(network, settings=replace(network.settings, crf_floor=floor))
    crf = crf_along(network, tokens := tokenize(unseen_text)[:120])
    base = Mixture(network, crf.reading)
    for place in range(len(tokens)):
        shares = Counter()
        for words in base.context(place).lists:
            shares.update(dict(zip(map(words.words.__getitem__, words.ids), words.shares.tolist(), strict=True)))
        found = {word: crf.rescaled.listed[at] for word, at in chosen(crf, place).items()}
        assert {w for w in shares if shares[w] > 1.001 * floor} <= found.keys()
        assert found == pytest.approx({word: max(shares[word], floor) for word in found}, 1e-3)
    assert floor > 0.001 or (crf.rescaled.tokens.ids < 0).any()


def test_the_candidates_depend_on_nothing_but_the_text_before():
    network = tiny_network(crf_floor=0.03, window=4, memory=7)
    for place in range(len(HISTORY)):
        state = advance(network, start_state(network), HISTORY[:place])
        alone = probabilities(network, next_context(network, state))
        sets = [chosen(next(read(network, state, [" bAb"])).mixture(network), 0).keys()]
        for rest in (HISTORY[place:], ["aa"], [" bbb", " bbb", "\n"]):
            crf = crf_along(network, HISTORY[:place] + rest)
            sets.append(chosen(crf, place).keys())
            np.testing.assert_allclose(probabilities(network, crf.context(place)), alone, 1e-3, 1e-12)
        assert all(own == sets[0] for own in sets)
        assert 0 < len(sets[0]) < len(COUNTS) + 2


def test_the_facts_match_counting_by_hand():
    network, tokens = tiny_network(), [*HISTORY, *TRAINING_TEXT[:9]]
    crf, vocabulary = crf_along(network, tokens), network.vocabulary
    found = crf.shortlist(network.settings.crf_floor, len(tokens))
    facts = np.exp(facts_of(network, crf.reading, crf.ngram_totals, found, crf.rescaled.tokens, crf.rescaled.rows))
    for place in range(1, len(tokens)):
        before, keys = tokens[:place][::-1], [key_of(token) for token in ["\n", *tokens[:place]][::-1]]
        followers = [b for a, b in pairwise(TRAINING_TEXT) if key_of(a) == keys[0]]
        for word, at in chosen(crf, place).items():
            own = {kind: facts[at, columns] for kind, columns in FACT_COLUMNS.items()}
            frequency = (COUNTS.get(word, 0) + 0.5) / (sum(COUNTS.values()) + 0.5 * (len(COUNTS) + 1))
            listed, count, total = found.shares[at].sum(), followers.count(word) + 0.5, len(followers)
            is_rare = word not in vocabulary.lexicon
            expected = [*(20 * found.shares[at] / listed + 0.1), 150 * listed, 1000 * frequency, 4**is_rare]
            np.testing.assert_allclose(own["shares"], expected, 1e-4)
            expected = [count, (total + 1) ** 0.5 / 4, (total + 1) / (len(set(followers)) + 1)]
            expected += [count / (total * frequency + 0.5), count / (total * listed + 0.5)]
            np.testing.assert_allclose(own["n-grams"][:5], expected, 1e-4)

            distances = [back for back, key in enumerate(keys) if back and key == key_of(word)]
            expected = [1 + sum(scale / (scale + back) for back in distances) for scale in (10, 200, 3000)]
            expected += [(1 + len(distances)) / 4, (len(distances) + 0.5) / (place * frequency + 0.5)]
            expected += [(min(distances, default=place + 1) / 100) ** 0.5, 4 ** (keys[0] == key_of(word))]
            np.testing.assert_allclose(own["cache"], expected, 1e-4)

            classes, steps = vocabulary.classes_of(word), np.zeros(7)
            for table, distance, earlier, later in PAIRS[PAIRS[:, 1] <= place]:
                steps[table] += network.skipgrams[
                    0, table, vocabulary.classes_of(before[distance - 1])[earlier], classes[later]
                ]
            agree = [4 ** (back < place and vocabulary.classes_of(before[back])[1] == classes[1]) for back in range(2)]
            np.testing.assert_allclose(
                [*own["skip-grams"], *own["endings"]], [*np.exp(steps / STEPS_PER_NAT), *agree], 1e-4
            )


def test_training_may_rescale_only_its_first_streams():
    network = tiny_network()
    twin = replace(
        network, weights={n: torch.tensor(w) for n, w in network.weights.items()}, ops=CpuOps(torch.device("cpu"))
    )
    ids = network.vocabulary.ids_of(TRAINING_TEXT[:27]).reshape(3, 9)
    passages = Passages(ids, np.zeros((3, 8), int), [ids[0, :0]] * 3)
    batch = Streams(twin, passages).read(twin, Batch(passages, np.arange(8)))
    none, some, every = (batch.log_probs(twin, 0, places) for places in (0, 16, 24))
    torch.testing.assert_close(some, torch.cat([every[:16], none[16:]]))
    assert (every - none).abs().min() > 0


def test_every_call_gives_the_same_probabilities(model):
    bolder = {name: model.network.weights[name] + more for name, more in (("crf.output", -0.1), ("crf.unit_bias", 2))}
    model = Model(replace(model.network, weights=model.network.weights | bolder), {})
    session, text = model.session(learning=False), "I don't like walking in the"
    word, rows = " rain", model.score(text + " rain")
    scored = -rows[-1].bits * np.log(2)
    assert session.log_prob(text, word) == pytest.approx(scored, abs=1e-3)
    context = next_context(model.network, advance(model.network, start_state(model.network), tokenize(text)))
    for typed in (" r", " ra", " rai"):
        log_prefix = weigh(model.network, Query(context, typed), [], []).log_prefix
        assert session.log_prob(text + typed, word[len(typed) :]) == pytest.approx(scored - log_prefix, abs=1e-3)
    few, many = ({s.word: s.probability for s in model.predict(text + " ", k)} for k in (2, 40))
    assert few == pytest.approx({word: many[word] for word in few}, 1e-3)
    without = Model(replace(model.network, settings=replace(model.network.settings, without=("crf",))), {})
    assert without.score(text + " rain")[-1].bits != pytest.approx(rows[-1].bits, abs=0.02)
