"""The dynamic vocabulary's probabilities, against a list of every word."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.tiny import ALL_TOKENS, HISTORY, context_after, slow_base_weight, slow_spell, state_of, tiny_network
from wholeword.inference.crf import true_log_prob, weigh
from wholeword.inference.dynamic_vocabulary import Query, candidates
from wholeword.inference.sampling import draw_token
from wholeword.inference.state import contexts_along
from wholeword.network.scorers import STEERING, word_scores
from wholeword.training.cpu_ops import CpuOps
from wholeword.training.crf import true_log_probs
from wholeword.training.torch_ops import TorchOps

PREFIXES = ["", " ", " a", "b", " a'", " bb"]
MODELS = [
    {},
    {"crf_floor": 0.05},
    {"crf_floor": 0},
    {"method": "baseline"},
    {"without": ("counts", "lexicon", "recent")},
    *({"method": "crf", "scorer": scorer} for scorer in STEERING),
    *({"without": (part,)} for part in ("lexicon", "recent", "counts", "crf")),
]


def distribution(network, query):
    rescored = candidates(network.settings, query)
    others = [token for token in ALL_TOKENS if token.startswith(query.prefix) and token not in rescored]
    log_probs = weigh(network, query, rescored, others).log_probs
    return dict(zip(rescored + others, np.exp(log_probs.astype(float)), strict=True)), rescored


def slow_score(network, state, token):
    spelling = network.vocabulary.alphabet.encode_word(token)
    logits, log_probs, last = slow_spell(network.speller, state, spelling)
    if network.settings.scorer == "hidden":
        return (0.1 * state @ network.weights["crf.query"] + network.weights["crf.query_bias"]) @ last
    by_scorer = {"mean-score": logits, "mean-prob": np.exp(log_probs), "mean-logprob": log_probs}
    return by_scorer[network.settings.scorer].mean()


@pytest.mark.parametrize("options", MODELS, ids=str)
@pytest.mark.parametrize("beam", [1, 2, 3, 8, 256])
def test_probabilities_add_up_to_one(options, beam):
    network = tiny_network(seed=beam, beam=beam, **options)
    for prefix in PREFIXES:
        probs, _ = distribution(network, Query(context_after(network), prefix))
        assert sum(probs.values()) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_beams_crf_moves_only_its_own_words_from_the_base_weights(prefix):
    network = tiny_network(crf_floor=0)
    context = context_after(network)
    probs, rescored = distribution(network, Query(context, prefix))
    base = {token: slow_base_weight(network, context, token) for token in probs}
    factors = {token: probs[token] / base[token] * sum(base.values()) for token in probs}
    tail = [factor for token, factor in factors.items() if token not in rescored]
    assert bool(rescored) == bool(prefix.strip())
    assert tail == pytest.approx(tail[:1] * len(tail) if rescored else [1] * len(tail), rel=1e-3)
    assert not rescored or np.ptp([factors[token] for token in rescored]) > 0.01


@pytest.mark.parametrize("scorer", STEERING)
@pytest.mark.parametrize("prefix", ["", " b"])
def test_tail_normaliser_matches_brute_force(scorer, prefix):
    network = tiny_network(method="crf", scorer=scorer, beam=3)
    context, w = context_after(network), network.weights
    probs, rescored = distribution(network, Query(context, prefix))
    weights = np.array([slow_base_weight(network, context, token) for token in probs])
    r = [w["crf.gain"][0] * slow_score(network, state_of(context), token) + w["crf.offset"][0] for token in rescored]
    weights[: len(r)] *= np.exp(r)
    assert list(probs.values()) == pytest.approx(weights / weights.sum(), rel=1e-3)


@pytest.mark.parametrize("scorer", STEERING)
def test_beam_normaliser_counts_the_true_word_once(scorer):
    network = tiny_network(method="crf", scorer=scorer, normaliser="beam", beam=3)
    query = Query(context_after(network))
    beam = candidates(network.settings, query)
    for truth in (beam[1], next(token for token in ALL_TOKENS if token not in beam)):
        scores = {token: slow_score(network, state_of(query.context), token) for token in {*beam, truth}}
        expected = scores[truth] - np.logaddexp.reduce(list(scores.values()))
        assert true_log_prob(network, query, truth) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scorer", STEERING)
@pytest.mark.parametrize(("prefix", "truth"), [("", " ab"), (" b", " bAb"), (" b", " b")])
def test_gradient_matches_the_enumerated_one(scorer, prefix, truth):
    searcher = tiny_network(method="crf", scorer=scorer, beam=4)
    query = Query(context_after(searcher), prefix)
    rescored = candidates(searcher.settings, query)
    tokens = [token for token in ALL_TOKENS if token.startswith(prefix)]

    def gradients(loss_of):
        weights = {name: torch.tensor(w, requires_grad=True) for name, w in searcher.weights.items()}
        states = torch.tensor(state_of(query.context)[None], requires_grad=True)
        loss_of(replace(searcher, weights=weights, ops=TorchOps(torch.device("cpu"))), states).backward()
        return {name: w.grad.numpy() for name, w in (weights | {"h": states}).items() if w.grad is not None}

    def enumerated(network, states):
        owners, w = np.zeros(len(tokens), int), network.weights
        spellings = network.vocabulary.alphabet.spell(tokens)
        spelled = network.speller.spell(states, owners, spellings, query.context.spelled.scope)
        r = w["crf.gain"] * word_scores(network.ops, w, scorer, spelled, states, owners) + w["crf.offset"]
        scores = spelled.log_probs.sum(-1) + r * torch.tensor([token in rescored for token in tokens])
        return torch.logsumexp(scores, 0) - scores[tokens.index(truth)]

    fast = gradients(
        lambda network, states: -true_log_probs(network, searcher, states, [query], [rescored], [truth])[0]
    )
    slow = gradients(enumerated)
    assert fast.keys() == slow.keys()
    assert all(np.abs(slow[name]).max() > 1e-4 for name in ("crf.offset", "speller.hidden", "h"))
    for name in slow:
        np.testing.assert_allclose(fast[name], slow[name], atol=1e-4, err_msg=name)


@pytest.mark.parametrize(
    "options", [{"crf_floor": 0}, {"method": "crf"}, {"method": "crf", "normaliser": "beam"}], ids=str
)
def test_a_training_batch_gives_what_each_query_does_alone(options):
    network, truths = tiny_network(beam=2, **options), [" ab", " ", " aAb", "bb", " a'b", " bba"]
    queries = list(map(Query, contexts_along(network, HISTORY), PREFIXES))
    weights = {name: torch.tensor(weight) for name, weight in network.weights.items()}
    twin = replace(network, weights=weights, ops=CpuOps(torch.device("cpu")))
    states = torch.tensor(np.stack([state_of(query.context) for query in queries]))
    rivals = [candidates(network.settings, query) for query in queries]
    alone = [true_log_prob(network, query, truth) for query, truth in zip(queries, truths, strict=True)]
    np.testing.assert_allclose(true_log_probs(twin, network, states, queries, rivals, truths), alone, atol=1e-4)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_each_source_knows_its_mass_and_its_best_words(network, prefix):
    tokens = [token for token in ALL_TOKENS if token.startswith(prefix)]
    for source in context_after(network).sources:
        weights = np.exp(source.log_weights(tokens))
        assert np.exp(source.log_weights((), [prefix])[0]) == pytest.approx(weights.sum(), rel=1e-4)
        assert set(source.best(prefix, len(tokens))) == {t for t, weight in zip(tokens, weights, strict=True) if weight}
        assert not weights.any() or tokens[weights.argmax()] in source.best(prefix, 8)


@pytest.mark.parametrize("prefix", ["", " b"])
def test_sampling_follows_the_distribution(prefix):
    network = tiny_network(beam=2)
    query, rng = Query(context_after(network), prefix), np.random.default_rng(0)
    probs, _ = distribution(network, query)
    draws = [draw_token(network, query, "\n", rng) for _ in range(400)]
    for token, prob in probs.items():
        assert draws.count(token) == pytest.approx(400 * prob, abs=2 + 4 * (400 * prob * (1 - prob)) ** 0.5)
