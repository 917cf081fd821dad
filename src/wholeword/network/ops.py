"""The array operations that the network is written in. These run on NumPy; training swaps in torch."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

Array = Any  # a NumPy array or a torch tensor, as the Ops in use decide
Weights = Mapping[str, Array]

IMPOSSIBLE = -1e30  # stands for log 0 and, unlike -inf, leaves gradients finite


def log_or_impossible(shares: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(shares, out=np.full(shares.shape, IMPOSSIBLE), where=shares > 0), np.float32)


class Ops:
    rows_at_once = 768  # of the speller's output layer, whose arrays then stay in the cache

    def array(self, values: np.ndarray) -> Array:
        return values

    def numpy(self, x: Array) -> np.ndarray:
        return np.asarray(x)

    def exp(self, x: Array) -> Array:
        return np.exp(x)

    def log(self, x: Array) -> Array:
        return np.log(x)

    def tanh(self, x: Array) -> Array:
        return np.tanh(x)

    def logaddexp(self, x: Array, y: Array) -> Array:
        return np.logaddexp(x, y)

    def logsumexp(self, x: Array) -> Array:
        """Over the last axis."""
        top = x.max(-1)
        shifted = x - top[..., None]
        return np.log(np.exp(shifted, out=shifted).sum(-1)) + top

    def log_partition(self, queries: Array, rows: Array, bias: Array) -> Array:
        return self.logsumexp(queries @ rows.T + bias)

    def log_softmax(self, x: Array) -> Array:
        return x - self.logsumexp(x)[..., None]

    def concat(self, arrays: Sequence[Array], axis: int = 0) -> Array:
        return np.concatenate(arrays, axis)

    def take(self, x: Array, rows: np.ndarray) -> Array:
        return x.take(rows, 0)

    def mix_columns(self, x: Array, matrix: Array, columns: np.ndarray) -> Array:
        """x @ matrix, where `matrix` has ones in the rows that `columns` name, and else only in its last row."""
        mixed = x.take(columns, 1)
        mixed += x[:, -1:] * matrix[-1]
        return mixed

    def sum_rows(self, table: Array, rows: np.ndarray) -> Array:
        """[n, slots] rows of a table, summed to [n, width]. The table's last row counts as zero."""
        return (table[rows] * (rows < len(table) - 1)[..., None]).sum(1)

    def layer_norm(self, x: Array) -> Array:
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    def dropout(self, x: Array) -> Array:
        return x

    def lstm_cell(self, gates: Array, cell: Array) -> tuple[Array, Array]:
        """The gates are write, keep, value and show. As σ(x) = (1 + tanh(x / 2)) / 2, one tanh serves all four."""
        width = gates.shape[-1] // 4
        scale, shift = _gate_transform(width)
        gates = gates * scale
        np.tanh(gates, out=gates)
        gates *= scale
        gates += shift
        cell = gates[..., width : 2 * width] * cell
        cell += gates[..., :width] * gates[..., 2 * width : 3 * width]
        return gates[..., 3 * width :] * np.tanh(cell), cell

    def lstm(self, inputs: Array, hidden: Array, cell: Array, weights: Sequence[Array]) -> tuple[Array, Array]:
        """Run over [time, streams, width]. Gives every hidden state, and the last cell."""
        input_weight, hidden_weight, bias = weights
        driven = inputs.reshape(-1, inputs.shape[-1]) @ input_weight.T + bias
        states, hidden_weight = [], hidden_weight.T
        for gates in driven.reshape(*inputs.shape[:2], -1):
            gates += hidden.dot(hidden_weight)
            hidden, cell = self.lstm_cell(gates, cell)
            states.append(hidden)
        return np.array(states), cell


@cache
def _gate_transform(width: int) -> tuple[np.ndarray, np.ndarray]:
    scale = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), width)
    return scale, 1 - scale


NUMPY = Ops()
