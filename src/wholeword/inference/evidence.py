"""What can be known of a word only once it is whole. The full model's CRF score weighs these facts."""

import math
from collections.abc import Sequence

import numpy as np

from wholeword.inference.dynamic_vocabulary import Query
from wholeword.network.network import Network
from wholeword.network.scorers import EVIDENCE

_FAINT = 1e-9  # a share that counts as nothing
_SHORTEST_STEM = 5
_LONGEST_ENDING = 3


def evidence_for(
    network: Network, query: Query, words: Sequence[str], log_terms: np.ndarray, log_prefix: float
) -> np.ndarray:
    """[words, EVIDENCE], scaled to about ±1, given the terms of each word's u(w), and log u(p…)."""
    speller, typed, tokens = query.context.spelled, len(query.prefix), network.vocabulary.tokens(words)
    weights = fits = [0.0] * len(words)
    if counts := network.speller.counts:
        weights = (counts.parts[0].weights[speller.scope.table[0, 0]].take(tokens.ids) * (tokens.ids >= 0)).tolist()
    if network.settings.has("lexicon"):
        # query(h) · embed(w), the lexicon's own score, which any word has through its characters.
        reader, context = network.reader, query.context
        fits = (reader.embed(tokens).dot(reader.lexicon_queries(speller.states)[0]) + context.log_scale).tolist()

    rows, recent_lists = [], list(query.context.named("recent"))
    for word, shares, weight, fit in zip(words, np.exp(log_terms.T - log_prefix).tolist(), weights, fits, strict=True):
        # Recent words with the same stem: a name comes back with another ending.
        stem = word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)]
        lexicon, recent = shares[0] * math.exp(log_prefix), shares[1] * math.exp(log_prefix)
        kin = max(sum([own.total(stem) for own in recent_lists]) - recent, 0)
        rows += [math.log1p(lexicon / _FAINT) / 8, math.log1p(recent / _FAINT) / 8, math.log1p(kin / _FAINT) / 8]
        rows += [math.log(max(sum(shares), math.exp(-30))) / 4 + 1, max(log_prefix, -30) / 4 + 1]
        rows += [math.log1p(weight), fit / 2, typed / 4, (len(word) - typed) / 4]
    return np.array(rows, np.float32).reshape(-1, EVIDENCE)
