"""What can be known of a word only once it is whole. The full model's CRF score weighs these facts."""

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
    context, typed, tokens = query.context, len(query.prefix), network.vocabulary.tokens(words)
    facts, shares = np.zeros((EVIDENCE, len(words)), np.float32), np.exp(log_terms)

    # Recent words with the same stem: a name comes back with another ending.
    stems = [word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)] for word in words]
    kin = [[recent.total(stem) for stem in stems] for recent in context.named("recent")]
    shares[2] = np.maximum(sum(map(np.array, kin)) - shares[1], 0)
    facts[:3] = np.log1p(shares / _FAINT) / 8
    facts[3] = np.maximum(np.logaddexp.reduce(log_terms) - log_prefix, -30) / 4 + 1
    facts[4] = max(log_prefix, -30) / 4 + 1
    if counts := network.speller.counts:
        facts[5] = np.log1p(counts.weights[context.spelled.scope.table[0, 0]].take(tokens.ids) * (tokens.ids >= 0))
    if network.settings.has("lexicon"):
        # query(h) · embed(w), the lexicon's own score, which any word has through its characters.
        reader, speller = network.reader, context.spelled
        log_total = float(reader.escape_logits(speller.states)[0]) - speller.log_share
        facts[6] = (reader.embed(tokens).dot(reader.lexicon_queries(speller.states)[0]) - log_total) / 2
    facts[7] = typed / 4
    facts[8] = [(len(word) - typed) / 4 for word in words]
    return facts.T
