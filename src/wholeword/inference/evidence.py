"""What can be known of a word only once it is whole. The full model's CRF score weighs these facts."""

from collections.abc import Sequence

import numpy as np

from wholeword.inference.dynamic_vocabulary import Query, standpoints_of
from wholeword.network.network import Network

_FAINT = 1e-9  # a share that counts as nothing
_SHORTEST_STEM = 5
_LONGEST_ENDING = 3


def evidence_for(
    network: Network,
    queries: Sequence[Query],
    words: Sequence[str],
    owners: np.ndarray,
    shares: np.ndarray,
    log_base: np.ndarray,
    log_prefix: np.ndarray,
) -> np.ndarray:
    """[words, EVIDENCE], scaled to about ±1. A row depends on its own word and query alone.

    For each word, `shares` has its lexicon and recent shares, `log_base` is log u(w) / u(p…), and `log_prefix` is
    log u(p…).
    """
    rows = []
    for word, owner in zip(words, owners.tolist(), strict=True):
        context, typed = queries[owner].context, len(queries[owner].prefix)
        # Recent words with the same stem: a name comes back with another ending.
        kin = context.recent.total(word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)])
        rows.append((kin, typed, len(word) - typed))
    kin_share, typed_length, rest_length = np.array(rows).T
    weight, places = np.zeros(len(words)), network.vocabulary.rows(words)
    if counts := network.speller.counts:
        weight = counts.weights[standpoints_of(queries).views[owners], places] * (places >= 0)
    return np.column_stack(
        [
            np.log1p(shares / _FAINT) / 8,
            np.log1p((kin_share - shares[:, 1]).clip(min=0) / _FAINT) / 8,
            log_base.clip(min=-30) / 4 + 1,
            log_prefix.clip(min=-30) / 4 + 1,
            np.log1p(weight),
            _fit(network, queries, words, owners) / 2,
            typed_length / 4,
            rest_length / 4,
        ]
    ).astype(np.float32)


def _fit(network: Network, queries: Sequence[Query], words: Sequence[str], owners: np.ndarray) -> np.ndarray:
    """query(h) · embed(w), the lexicon's own score, which any word has through its characters."""
    if not network.settings.has("lexicon"):
        return np.zeros(len(words))
    ops, reader = network.ops, network.reader
    states = ops.array(np.stack([query.context.state for query in queries]))
    log_totals = ops.numpy(reader.escape_logits(states)) - [query.context.log_escape for query in queries]
    logits = (ops.take(reader.lexicon_queries(states), owners) * reader.embed(words)).sum(-1)
    return np.asarray(ops.numpy(logits) - log_totals[owners])
