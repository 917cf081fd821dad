"""The array operations that the network is written in. These run on NumPy; training swaps in torch."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from wholeword.counts.tallies import Tallies
from wholeword.network import kernels, lstm
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.runtime.kernels import aligned
from wholeword.text.alphabet import Alphabet, Ints
from wholeword.text.hashing import Hashes
from wholeword.text.trie import NODE

Array = Any  # a NumPy array or a torch tensor, as the Ops in use decide
Weights = Mapping[str, Array]

_FEW_ROWS = 48  # up to which BLAS spends longer on copying a matrix and waking its threads than on the product
_spaces = threading.local()


def log_or_impossible(shares: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(shares, out=np.full(shares.shape, IMPOSSIBLE), where=shares > 0), np.float32)


class Ops:
    rows_at_once = 256  # of the speller's output layer, whose arrays then stay in the cache

    def array(self, values: np.ndarray) -> Array:
        return values

    def numpy(self, x: Array) -> np.ndarray:
        return np.asarray(x)

    def constant(self, x: Array) -> Array:
        """The same, with no gradient through it."""
        return x

    def matrix(self, x: Array) -> Array:
        """The same, laid out for many products."""
        laid_out = aligned(*x.shape)
        laid_out[:] = x
        return laid_out

    def recurrent_matrix(self, x: Array) -> Array:
        """For `lstm`, which reads all of it for each word, and so is as fast as the processor's cache can give it."""
        return kernels.packed(self.matrix(x))

    def exp(self, x: Array) -> Array:
        return np.exp(x)

    def log(self, x: Array) -> Array:
        return np.log(x)

    def tanh(self, x: Array) -> Array:
        return np.tanh(x)

    def logaddexp(self, x: Array, y: Array) -> Array:
        return np.logaddexp(x, y)

    def matmul(self, x: Array, matrix: Array) -> Array:
        if x.ndim != 2 or len(x) > _FEW_ROWS or matrix.size < 1024:
            return x.dot(matrix) if x.ndim == 2 else x @ matrix
        out = np.zeros((len(x), matrix.shape[1]), np.float32)
        kernels.small_product(np.ascontiguousarray(x), matrix, out)
        return out

    def logsumexp(self, x: Array) -> Array:
        """[rows, columns] to [rows]"""
        kernels.logsumexp(np.ascontiguousarray(x), out := np.empty(len(x), np.float32))
        return out

    def log_softmax(self, x: Array) -> Array:
        return x - self.logsumexp(x)[:, None]

    def softmax_of(self, queries: Array, columns: Array, bias: Array) -> tuple[Array, Array]:
        """For queries @ columns + bias: each row's logsumexp, and its softmax, which has no gradient."""
        probs, log_totals = self.matmul(queries, columns), np.empty(len(queries), np.float32)
        kernels.softmax(probs, bias, log_totals)
        return log_totals, probs

    def attention(self, queries: Array, keys: Array, by_distance: Array, past: int, reaches: Ints) -> Array:
        """[streams · time, keys]: query · key + by_distance[distance − 1], for the keys within `reaches` [time].

        The first of `queries` [streams, time, width] comes after `past` of the `keys` [streams, keys, width].
        """
        logits = (queries @ keys.swapaxes(1, 2)).reshape(-1, keys.shape[1])
        kernels.add_by_distance(logits, by_distance, past, reaches)
        return logits

    def logsumexp_matching(self, logits: Array, keys: Hashes, asked: Hashes) -> Array:
        """Of `attention`'s logits, over the `keys` [streams, keys] that equal what each row asks."""
        kernels.logsumexp_matching(logits, keys, asked, out := np.empty(len(logits), np.float32))
        return out

    def concat(self, arrays: Sequence[Array], axis: int = 0) -> Array:
        return np.concatenate(arrays, axis)

    def take(self, x: Array, rows: np.ndarray) -> Array:
        return x.take(rows, 0)

    def sum_rows(self, table: Array, rows: np.ndarray) -> Array:
        """[n, slots] rows of a table, summed to [n, width]. The table's last row counts as zero."""
        kernels.sum_rows(table, rows, out := np.zeros((len(rows), table.shape[1]), np.float32))
        return out

    def sum_by(self, x: Array, groups: Ints, size: int) -> Array:
        return np.bincount(groups, x, size).astype(np.float32)

    def unit_scores(
        self, own: Array, by_row: Array, by_place: Array, queries: Array, rows: Ints, places: Ints
    ) -> Array:
        """[n]: queries[place] · relu(own + by_row[row] + by_place[place]). It overwrites `own` with the relu."""
        kernels.unit_scores(own, by_row, by_place, queries, rows, places, out := np.empty(len(own), np.float32))
        return out

    def layer_norm(self, x: Array) -> Array:
        kernels.layer_norm(x, out := np.empty_like(x))
        return out

    def dropout(self, x: Array) -> Array:
        return x

    def lstm(self, inputs: Array, hidden: Array, cell: Array, weights: Sequence[Array]) -> tuple[Array, Array]:
        """Run over [time, streams, width]. Gives every hidden state, and the last cell."""
        (time, streams, _), (input_matrix, recurrent, bias) = inputs.shape, weights
        nodes = np.zeros(size := (1 + time) * streams, NODE)  # each stream's first stands for its starting state
        nodes["parent"] = nodes["owner"] = np.arange(-streams, size - streams)
        states, cells = np.empty((2, size, len(recurrent)), np.float32)
        states[:streams], cells[:streams] = hidden, cell
        drive = self.matmul(inputs.reshape(time * streams, -1), input_matrix)
        lstm.forward(nodes, streams, size, drive, bias[None], recurrent, states, cells, *lstm_space(len(recurrent)))
        return states[streams:].reshape(time, streams, -1), cells[-streams:].copy()

    def tree_lstm(self, nodes: np.ndarray, drive: Array, inputs: Array, recurrent: Array) -> Array:
        """The hidden state of each node. See `lstm`."""
        hidden, cell = np.empty((2, len(nodes), len(recurrent)), np.float32)
        lstm.forward(nodes, 0, len(nodes), drive, inputs, recurrent, hidden, cell, *lstm_space(len(recurrent)))
        return hidden

    def symbol_logits(
        self, outputs: Array, gates: Array, tallies: Tallies, biases: Array, nodes: np.ndarray, alphabet: Alphabet
    ) -> Array:
        """[nodes, symbols]: a symbol's folded form with its gated tallies, the capital if it is one, and its bias.

        `outputs` begins with a column for each folded symbol and one for capitals. `biases` is [rules, symbols].
        """
        logits = np.empty((len(nodes), alphabet.size), np.float32)
        forms = alphabet.folded, alphabet.capitals, alphabet.folded_size
        kernels.symbol_logits(outputs, gates, *tallies[:4], *forms, biases, nodes, logits)
        return logits


def lstm_space(width: int) -> tuple[np.ndarray, np.ndarray]:
    """The last two arguments of `lstm.forward`. Each thread has its own."""
    spaces = vars(_spaces).setdefault("by_width", {})
    if width not in spaces:
        spaces[width] = aligned(lstm.BLOCK, 4 * width), aligned(2 * lstm.BLOCK, width)
    return cast(tuple[np.ndarray, np.ndarray], spaces[width])


NUMPY = Ops()
