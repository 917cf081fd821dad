"""The array operations that the network is written in. These run on NumPy; training swaps in torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Array = Any  # a NumPy array or a torch tensor, as the Ops in use decide
Weights = Mapping[str, Array]

IMPOSSIBLE = -1e30  # stands for log 0 and, unlike -inf, leaves gradients finite


def log_or_impossible(shares: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(shares, out=np.full(shares.shape, IMPOSSIBLE), where=shares > 0), np.float32)


class Ops:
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

    def sigmoid(self, x: Array) -> Array:
        return 0.5 * np.tanh(0.5 * x) + 0.5

    def logaddexp(self, x: Array, y: Array) -> Array:
        return np.logaddexp(x, y)

    def logsumexp(self, x: Array) -> Array:
        """Over the last axis."""
        top = x.max(-1)
        return np.log(np.exp(x - top[..., None]).sum(-1)) + top

    def log_partition(self, queries: Array, rows: Array, bias: Array) -> Array:
        return self.logsumexp(queries @ rows.T + bias)

    def log_softmax(self, x: Array) -> Array:
        return x - self.logsumexp(x)[..., None]

    def concat(self, arrays: Sequence[Array], axis: int = 0) -> Array:
        return np.concatenate(arrays, axis)

    def take(self, x: Array, rows: np.ndarray) -> Array:
        return x[rows]

    def sum_rows(self, table: Array, rows: np.ndarray) -> Array:
        """[n, slots] rows of a table, summed to [n, width]. The table's last row counts as zero."""
        return (table[rows] * (rows < len(table) - 1)[..., None]).sum(1)

    def layer_norm(self, x: Array) -> Array:
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    def dropout(self, x: Array) -> Array:
        return x

    def quarters(self, x: Array) -> Sequence[Array]:
        width = x.shape[-1] // 4
        return [x[..., start : start + width] for start in range(0, 4 * width, width)]

    def lstm_cell(self, gates: Array, cell: Array) -> tuple[Array, Array]:
        write, keep, value, show = self.quarters(gates)
        cell = self.sigmoid(keep) * cell + self.sigmoid(write) * self.tanh(value)
        return self.sigmoid(show) * self.tanh(cell), cell

    def lstm(self, inputs: Array, hidden: Array, cell: Array, weights: Sequence[Array]) -> tuple[Array, Array]:
        """Run over [time, streams, width]. Gives every hidden state, and the last cell."""
        input_weight, hidden_weight, bias = weights
        driven = inputs.reshape(-1, inputs.shape[-1]) @ input_weight.T + bias
        states = []
        for gates in driven.reshape(*inputs.shape[:2], -1):
            hidden, cell = self.lstm_cell(gates + hidden @ hidden_weight.T, cell)
            states.append(hidden)
        return np.stack(states), cell


NUMPY = Ops()
