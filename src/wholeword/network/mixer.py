"""Share the weight of the next word among the network, the n-grams and the cache's repeats:

u(w) = share₀ · network(w) + Σ_pools share · amount(w) / total + Σ_repeats share · [it was followed by w]

The shares come from the context and from how much each source has to go on.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from wholeword.counts.cache import DEPTH, Scopes
from wholeword.counts.ngrams import POOLS, NGrams
from wholeword.counts.phrases import PHRASES
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.ops import Array, Ops, Weights
from wholeword.runtime.kernels import kernel
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import Hashes

ORDERS = len(PHRASES)
REPEATS = ORDERS * DEPTH
FACTS = 2 * POOLS + 4 * ORDERS
_STATE_SCALE = 0.1


class Matches(NamedTuple):
    """Where the phrases before some places came earlier: in the training text, and in the cache."""

    spans: Ints  # [places, PHRASES, 2]: of the n-grams
    totals: np.ndarray  # [places, POOLS]
    distances: Ints  # [places, PHRASES, DEPTH] back to the word after each repeat; 0 for none
    repeated: Hashes  # [places, PHRASES, DEPTH]: those words

    @classmethod
    def find(cls, ngrams: NGrams | None, scopes: Scopes, phrases: Hashes) -> Self:
        if ngrams:
            return cls(*ngrams.find(phrases, scopes), *scopes.repeats(phrases))
        nothing = np.zeros((len(phrases), ORDERS, 2), np.int64), np.zeros((len(phrases), POOLS), np.float32)
        return cls(*nothing, *scopes.repeats(phrases))


def log_shares(ops: Ops, weights: Weights, states: Array, matches: Matches) -> Array:
    """[places, 1 + POOLS + REPEATS]: of the network, of each pool and of each repeat."""
    size = len(states)
    facts, log_distances = np.empty((size, FACTS), np.float32), np.empty((size, ORDERS, DEPTH), np.float32)
    masks = np.zeros((size, 1 + POOLS + REPEATS), np.float32)
    _describe(matches.totals, matches.distances, matches.repeated, facts, log_distances, masks)
    units = ops.matmul(ops.array(facts), weights["mixer.facts"]) + weights["mixer.unit_bias"]
    units = ops.tanh(units + _STATE_SCALE * ops.matmul(states, weights["mixer.state"]))
    gates = ops.matmul(units, weights["mixer.output"]) + weights["mixer.bias"]  # [places, POOLS + 2 · PHRASES]
    levels, slopes = gates[:, POOLS:-ORDERS, None], gates[:, -ORDERS:, None]
    repeats = levels + slopes * ops.array(log_distances) + weights["mixer.ranks"].reshape(-1, DEPTH)
    logits = ops.concat([ops.array(masks[:, :1]), gates[:, :POOLS], repeats.reshape(-1, REPEATS)], -1)
    return ops.log_softmax(logits + ops.array(masks))


@kernel
def _describe(
    totals: np.ndarray,
    distances: np.ndarray,
    repeated: np.ndarray,
    facts: np.ndarray,
    log_distances: np.ndarray,
    masks: np.ndarray,
) -> None:
    """What the mixer sees, scaled to about ±1, and IMPOSSIBLE for each pool and repeat that is empty."""
    for row in range(len(totals)):
        for pool in range(POOLS):
            total = totals[row, pool]
            facts[row, pool], facts[row, POOLS + pool] = math.log(1 + total) / 3, total > 0
            masks[row, 1 + pool] = IMPOSSIBLE * (total == 0)
        for order in range(ORDERS):
            found = agreeing = 0
            for rank in range(DEPTH):
                distance = distances[row, order, rank]
                log_distances[row, order, rank] = math.log(np.float32(distance)) / 4 - 1 if distance else -1
                masks[row, 1 + POOLS + order * DEPTH + rank] = IMPOSSIBLE * (distance == 0)
                found += distance > 0
                agreeing += distance > 0 and repeated[row, order, rank] == repeated[row, order, 0]
            at = 2 * POOLS + order
            facts[row, at], facts[row, at + ORDERS] = found > 0, log_distances[row, order, 0] * (found > 0)
            facts[row, at + 2 * ORDERS], facts[row, at + 3 * ORDERS] = math.log(1 + found), math.log(1 + agreeing)
