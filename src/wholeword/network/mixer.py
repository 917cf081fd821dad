"""Share the weight of the next word among the network, the n-grams and the repeats:

u(w) = share₀ · network(w) + Σ_pools share · amount(w) / total + Σ_repeats share · [it was followed by w]

The shares come from the context and from how much each source has to go on.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wholeword.counts.cache import DEPTH, Scopes
from wholeword.counts.ngrams import POOLS, NGrams
from wholeword.counts.phrases import PHRASES, Hashes
from wholeword.network.ops import IMPOSSIBLE, Array, Ops, Weights
from wholeword.text.alphabet import Ints

REPEATS = len(PHRASES) * DEPTH
FACTS = 2 * POOLS + 4 * len(PHRASES)
_STATE_SCALE = 0.1


@dataclass(frozen=True)
class Matches:
    """Where the phrases before some places came earlier: in the training text, and in one memory."""

    scopes: Scopes
    phrases: Hashes  # [n, PHRASES]
    totals: np.ndarray  # [n, POOLS]
    distances: Ints  # [n, PHRASES, DEPTH] back to the word after each repeat; 0 for none
    repeated: Hashes  # [n, PHRASES, DEPTH]: those words

    @classmethod
    def find(cls, ngrams: NGrams | None, scopes: Scopes, phrases: Hashes) -> Self:
        totals = ngrams.totals(phrases, scopes.views) if ngrams else np.zeros((len(phrases), POOLS))
        distances, _ = scopes.latest(phrases)
        repeated = np.zeros(distances.shape, np.uint64)
        found = distances > 0
        repeated[found] = scopes.memories[0].hashes[(scopes.places[:, None, None] - distances)[found]]
        return cls(scopes, phrases, totals, distances, repeated)

    def __getitem__(self, rows: Ints) -> "Matches":
        return Matches(
            self.scopes[rows], self.phrases[rows], self.totals[rows], self.distances[rows], self.repeated[rows]
        )


def log_shares(ops: Ops, weights: Weights, states: Array, matches: Matches) -> Array:
    """[n, 1 + POOLS + REPEATS]: of the network, of each pool and of each repeat."""
    totals, found = matches.totals, matches.distances > 0
    log_distances = np.log(np.maximum(matches.distances, 1), dtype=np.float32) / 4 - 1
    agreeing = (found & (matches.repeated == matches.repeated[..., :1])).sum(-1)
    facts = [np.log1p(totals) / 3, totals > 0, found[..., 0], log_distances[..., 0] * found[..., 0]]
    facts += [np.log1p(found.sum(-1)), np.log1p(agreeing)]
    units = ops.array(np.hstack(facts, dtype=np.float32)) @ weights["mixer.facts"]
    units = ops.tanh(units + _STATE_SCALE * (states @ weights["mixer.state"]) + weights["mixer.unit_bias"])
    gates = units @ weights["mixer.output"] + weights["mixer.bias"]  # [n, POOLS + 2 · PHRASES]
    levels, slopes = gates[:, POOLS : -len(PHRASES), None], gates[:, -len(PHRASES) :, None]
    repeats = levels + slopes * ops.array(log_distances) + weights["mixer.ranks"].reshape(-1, DEPTH)
    logits = ops.concat([0 * gates[:, :1], gates[:, :POOLS], repeats.reshape(-1, REPEATS)], -1)
    is_empty = np.hstack([np.zeros((len(totals), 1), bool), totals == 0, ~found.reshape(-1, REPEATS)])
    return ops.log_softmax(logits + ops.array(is_empty * np.float32(IMPOSSIBLE)))
