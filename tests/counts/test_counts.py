"""The ngrams and the memory, against counting by hand."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from tests.tiny import dense_tallies, node_after, tiny_network
from wholeword.counts import ngrams as ngrams_module
from wholeword.counts.cache import DEPTH, Cache, Scopes
from wholeword.counts.ngrams import POOLS, count_ngrams
from wholeword.counts.phrases import LONGEST, PHRASES, hash_phrases
from wholeword.counts.prefixes import ENDINGS, PrefixCounts, SpellingCounts
from wholeword.counts.skipgrams import PAIRS, SKIP_TABLES, STEPS_PER_NAT, count_skipgrams
from wholeword.inference.state import advance, next_context, read, start_state
from wholeword.network.mixer import Matches
from wholeword.network.speller import Speller
from wholeword.text.case import fold
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.corpus import load_corpus
from wholeword.training.views import ngrams_by_view

WORDS = sorted([" a", " Ab", " ab", ".", " bab"])
IS_RARE = np.array([word in (" Ab", " bab") for word in WORDS])
NUMBERS = Vocabulary.build(dict.fromkeys(WORDS, 1), 0, 0).tokens(WORDS)
FOLDED = NUMBERS.keys


def phrase(tokens, place, length):
    return tuple(fold(token.strip(" ")) for token in ["\n", *tokens[:place]][-length:])


@pytest.mark.parametrize("most", [1000, 16])
def test_followers_match_counting_by_hand(most, monkeypatch):
    monkeypatch.setattr(ngrams_module, "MOST_ENTRIES", [most] * len(PHRASES))
    rng = np.random.default_rng(0)
    parts = [rng.choice(len(WORDS), 150, p=[0.1, 0.6, 0.1, 0.1, 0.1]) for _ in range(2)]
    views = np.array([[True, False], [True, True]])
    ngrams = count_ngrams(parts, views, FOLDED, IS_RARE)
    assert len(ngrams.entries) <= most * len(PHRASES)

    def counted(view, length):
        texts = [["start"] * 5 + [WORDS[i] for i in ids] for ids, used in zip(parts, views[view], strict=True) if used]
        return Counter((phrase(text, at, length), text[at]) for text in texts for at in range(5, len(text)))

    def worth(entry, count, everywhere):
        alike = [sum(n for other, n in everywhere.items() if other[side] == entry[side]) for side in range(2)]
        return count and round((count - 0.7) * np.log1p(count * everywhere.total() / alike[0] / alike[1]), 5)

    tokens = [WORDS[i] for i in parts[0][:30]]
    phrases = hash_phrases(np.pad(FOLDED[parts[0][:30]], (LONGEST, 0)), np.arange(30))
    for view in range(2):
        expected = np.zeros((30, len(WORDS), len(PHRASES), 4))
        for order, length in enumerate(PHRASES):
            everywhere, counts, fewest = counted(1, length), counted(view, length), 1 + (length > 2)
            worths = sorted(
                (worth(*pair, everywhere) for pair in everywhere.items() if pair[1] >= fewest), reverse=True
            )
            bar = worths[most] if len(worths) > most else 0
            for place, row in np.ndindex(30, len(WORDS)):
                count = counts[entry := (phrase(tokens, place, length), WORDS[row])]
                count = max(0, count - fewest + 1) * (worth(entry, count, everywhere) > bar)
                expected[place, row, order, [int(IS_RARE[row]), 2 + IS_RARE[row]]] = count > 0, max(0, count - 1)
        expected, asked = expected.reshape(30, -1, POOLS)[LONGEST:], phrases[LONGEST:]
        scopes, units = Scopes.at(Cache(), *np.zeros((2, len(asked)), int), view), rng.random(POOLS, np.float32)
        assert expected[..., -4:].any()
        spans, totals = ngrams.find(asked, scopes)
        np.testing.assert_array_equal(totals, expected.sum(1))
        np.testing.assert_array_equal(ngrams.view(view).find(asked, Scopes.blank(len(asked)))[1], expected.sum(1))
        assert not ngrams.amounts(spans, scopes, np.full(len(asked), -1)).any()
        for row in range(len(WORDS)):
            np.testing.assert_array_equal(ngrams.amounts(spans, scopes, np.full(len(asked), row)), expected[:, row])
        for own, wanted in zip(spans, expected, strict=True):
            ids, shares = ngrams.spread(own, view, units, np.array([1, 3]), np.array([7, 9], np.float32))
            assert (np.diff(ids) > 0).all()
            np.testing.assert_allclose(np.bincount(ids, shares, len(WORDS)), wanted @ units + [0, 7, 0, 9, 0], 1e-6)


def test_a_full_table_keeps_the_pairs_seen_once_that_say_most(monkeypatch):
    monkeypatch.setattr(ngrams_module, "MOST_ENTRIES", [100, 0, 0, 0])
    rng, words = np.random.default_rng(0), 400
    ids, keys = rng.zipf(1.3, 600) % words, rng.integers(2**63, size=words).view(np.uint64)
    ngrams = count_ngrams([ids], np.ones((1, 1), bool), keys, np.zeros(words, bool))
    assert len(set(pairwise(ids.tolist()))) > 300
    assert 50 < len(ngrams.entries) <= 100
    seen_once = ngrams.entries[ngrams.counts[0] == 1].astype(np.uint32)
    assert len(seen_once) > 10
    assert np.bincount(ids).argmax() not in seen_once


def test_skipgrams_match_counting_by_hand():
    rng = np.random.default_rng(0)
    classes, parts = rng.integers(4, size=(9, 2)), [np.sort(rng.integers(9, size=size)) for size in (60, 5, 0, 40)]
    views = np.array([[1, 1, 1, 0], [1, 1, 1, 1]], bool)
    found = count_skipgrams(parts, views, classes, 4)
    for view, table in np.ndindex(2, SKIP_TABLES):
        counts = np.zeros((4, 4))
        for (_, distance, earlier, later), ids in product(PAIRS[PAIRS[:, 0] == table], parts[: 3 + view]):
            for at in range(distance, len(ids)):
                counts[classes[ids[at - distance], earlier], classes[ids[at], later]] += 1
        expected = counts.sum(1)[:, None] * counts.sum(0) / counts.sum()
        assert np.abs(found[view, table] - STEPS_PER_NAT * np.log((counts + 1) / (expected + 1))).max() < 0.501
        assert found[view, table].any()


def test_a_text_with_no_follower_worth_keeping_still_trains(monkeypatch, tmp_path):
    monkeypatch.setattr(ngrams_module, "MOST_ENTRIES", [0] * len(PHRASES))
    wholeword.train(texts="".join(f"name{n}\n" for n in range(100)), epochs=1, device="cpu").save(tmp_path / "m.ww")
    model = wholeword.load(tmp_path / "m.ww")
    assert not model.network.ngrams.counts.any()
    assert len(model.predict("name1\nna")) == 3


def test_training_views_never_count_the_text_that_they_serve(text):
    corpus = load_corpus([[text]])
    vocabulary = Vocabulary.build(corpus.counts(), 50, 50)
    ngrams = ngrams_by_view(corpus, vocabulary)
    sizes = np.array([len(part) for part in corpus.parts()])
    pairs = ngrams.counts[:, ngrams.entries < 2**62].sum(1)  # each token follows one other
    assert pairs.tolist() == [*(len(corpus.ids) - sizes[:-1]), len(corpus.ids), sizes.sum()]


@given(st.integers(0, 1000), st.integers(1, 400), st.sampled_from([5, 300]))
def test_repeats_match_looking_back_by_hand(seed, cut_at, memory):
    network = tiny_network(memory=memory)
    tokens = np.random.default_rng(seed).choice(WORDS, cut_at + 4).tolist()
    state = advance(network, start_state(network), tokens[:cut_at])
    reading = next(read(network, state, tokens[cut_at:])).reading(network)
    matches = Matches.find(None, reading.scopes, reading.phrases)
    for row, order in np.ndindex(4, len(PHRASES)):
        place, length = cut_at + row, PHRASES[order]
        earlier = range(place - 1, max(0, place - memory) - 1, -1)
        found = [at for at in earlier if phrase(tokens, at, length) == phrase(tokens, place, length)][:DEPTH]
        assert matches.distances[row, order].tolist() == [place - at for at in found] + [0] * (DEPTH - len(found))
        assert list(matches.repeated[row, order, : len(found)]) == [
            network.vocabulary.tokens([tokens[at]]).hashes[0] for at in found
        ]


@given(st.lists(st.from_regex(r" ?[aAb]{1,5}", fullmatch=True), max_size=30), st.text("aAb", max_size=4))
def test_recalled_spellings_match_counting_by_hand(tokens, prefix):
    network = tiny_network(memory=20)
    alphabet, context = (
        network.vocabulary.alphabet,
        next_context(network, advance(network, start_state(network), tokens)),
    )
    recalled = dense_tallies(network.speller, node_after(alphabet, alphabet.encode(prefix)), context.spelled.scope)[-4:]

    for table, reach in enumerate([100, 3]):
        found = sorted(
            (back, -alphabet.folded[symbol])
            for back, token in enumerate(tokens[::-1][:20], 1)
            for place, symbol in enumerate(alphabet.encode_word(token))
            if token not in network.vocabulary.lexicon and fold(token[:place].strip())[-reach:] == fold(prefix)[-reach:]
        )
        expected = np.zeros((2, alphabet.folded_size))
        for back, symbol in found[:DEPTH]:
            expected[:, -symbol] += 1, 200 / (200 + back)
        np.testing.assert_allclose(recalled[2 * table : 2 * table + 2], np.log1p(expected), atol=1e-5)


@given(st.lists(st.from_regex(r" ?[aAb]{1,7}", fullmatch=True), min_size=1, unique=True), st.text("aAb", max_size=7))
def test_prefix_counts_match_counting_by_hand(words, prefix):
    weights, network = np.random.default_rng(0).integers(0, 4, (2, len(words))).astype(float), tiny_network()
    alphabet = network.vocabulary.alphabet
    speller = Speller(network.ops, network.weights, alphabet, SpellingCounts(PrefixCounts(alphabet, words, weights)))
    node = node_after(alphabet, alphabet.encode(" " + prefix))
    for view, (table, reach) in product(range(2), enumerate([100, *ENDINGS])):
        found, expected = dense_tallies(speller, node, Scopes(np.array([[view, 0, 0]]))), np.zeros(alphabet.folded_size)
        for weight, word in zip(weights[view], words, strict=True):
            for place, symbol in enumerate(alphabet.encode_word(word)):
                if fold(word[:place].strip())[-reach:] == fold(prefix)[-reach:]:
                    expected[alphabet.folded[symbol]] += weight
        np.testing.assert_allclose(found[2 * table], np.log1p(expected), atol=1e-5)
        np.testing.assert_array_equal(found[2 * table + 1], expected > 0)
