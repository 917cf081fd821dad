"""Probabilities given typed letters p, and the CRF over a beam's words for the models that have one.

    exp s(w)  = u(w) · exp r(w) for w in C(h, p), and u(w) for every other word
    Z         = tail + Σ_{w∈C} exp s(w),    tail = u(p…) − Σ_{w∈C} u(w)

u(p…), the weight of all words that begin with p, has a closed form, so Z is exact as long as C depends on h and p
alone. Normalised over the beam alone, s is the scorer's value and there is no tail.
"""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from wholeword.inference.dynamic_vocabulary import Context, Query, candidates
from wholeword.inference.evidence import evidence_for
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.network import Network
from wholeword.network.ops import Array, log_or_impossible
from wholeword.network.scorers import corrections, word_scores
from wholeword.network.speller import Spelled
from wholeword.text.alphabet import Ints
from wholeword.text.sorted_words import branches

_SMALLEST_TAIL = 1e-7  # what float32 can tell from zero, as a share of u(p…)


class Weighed(NamedTuple):
    """Columns are the words as they were given: C first, then the others."""

    log_probs: np.ndarray  # [words], given the prefix
    log_prefix: float  # u(p…), the chance that the token begins so
    log_terms: np.ndarray  # [NAMES, words]: of u(w)


def scores_of(
    network: Network, states: Array, owners: Ints, spelled: Spelled, log_base: Array, evidence: Array | None
) -> Array:
    """[words]: s(w) for some words of C, whose base weights are given their prefixes."""
    scores = word_scores(network.ops, network.weights, network.settings.scorer, spelled, states, owners)
    if network.settings.normaliser == "beam":
        return scores
    return log_base + corrections(network.ops, network.weights, scores, evidence)


def log_normalisers(network: Network, scores: Array, log_base: Array) -> Array:
    """[queries]: log Z. Both arrays are [queries, C], and IMPOSSIBLE where a query's C has ended."""
    ops, inside = network.ops, network.ops.logsumexp(scores)
    if network.settings.normaliser == "beam":
        return inside
    return ops.logaddexp(inside, ops.log((1 - ops.exp(log_base).sum(-1)).clip(min=_SMALLEST_TAIL)))


def weigh(network: Network, query: Query, rescored: Sequence[str], others: Sequence[str]) -> Weighed:
    """The probabilities of a query's C and of some other words, none of them in C."""
    log_terms = query.context.log_terms(query.prefix, [*rescored, *others], query.is_exact)
    log_u = np.logaddexp.reduce(log_terms)
    log_probs, log_prefix, size = log_u[:-1] - log_u[-1], float(log_u[-1]), len(rescored)
    if network.settings.normaliser == "beam":
        log_probs[size:] = IMPOSSIBLE
    if rescored:
        speller, log_base = query.context.spelled, log_probs[:size].astype(np.float32)
        evidence = None
        if "crf.evidence" in network.weights:
            evidence = evidence_for(network, query, rescored, log_terms[:, :size], log_prefix)
        owners = np.zeros(size, np.int64)
        log_probs[:size] = scores = scores_of(
            network, speller.states, owners, speller.follow(rescored), log_base, evidence
        )
        log_probs -= log_normalisers(network, scores[None], log_base[None])
    return Weighed(log_probs, log_prefix, log_terms[:, :-1])


def true_log_prob(network: Network, query: Query, word: str, rescored: list[str] | None = None) -> float:
    """s(w) − log Z, by default with the model's own C. Without a tail, the word joins the beam, counted once."""
    rescored = candidates(network.settings, query) if rescored is None else rescored
    words = rescored if word in rescored else [*rescored, word]
    size = len(words if network.settings.normaliser == "beam" else rescored)
    return float(weigh(network, query, words[:size], words[size:]).log_probs[words.index(word)])


def log_prefixes(context: Context, prefix: str, characters: Sequence[str]) -> np.ndarray:
    """log u(p…) for a prefix and each next character, and last for all other next characters together."""
    longer = [prefix + character for character in characters]
    log_ended, *log_longer, log_all = context.spelled.log_weights([prefix], [*longer, prefix])
    log_listed = np.array([*log_longer, log_ended]) - log_all
    other = max(1 - np.exp(np.minimum(log_listed, 0)).sum(), _SMALLEST_TAIL)
    totals, columns = np.zeros(len(characters) + 1), dict(zip(characters, count(), strict=False))
    spans: dict[int, list[tuple[str, tuple[int, int]]]] = {}  # several lists may be over the same words
    for words in context.lists:
        if id(words.words) not in spans:
            spans[id(words.words)] = list(branches(words.words, prefix))
        for character, span in spans[id(words.words)]:
            totals[columns[character]] += words.total_in(span)
    return np.asarray(np.logaddexp(log_or_impossible(totals), [*log_longer, log_all + np.log(other)]))
