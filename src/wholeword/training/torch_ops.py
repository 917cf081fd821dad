"""The network's operations on torch, with gradients."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from wholeword.errors import WholewordError
from wholeword.network.ops import Array, Ops


def pick_device(name: str | None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(str(name))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise WholewordError(f"device {name!r} is not available here; use cpu, or leave it out") from error
    return device


class TorchOps(Ops):
    def __init__(self, device: torch.device, dropout: float = 0.0, seed: int = 0) -> None:
        self.device = device
        self.dropout_rate = dropout
        self._rng = np.random.default_rng(seed)  # leaves torch's global generator alone, and is faster

    def array(self, values: np.ndarray) -> Array:
        return torch.from_numpy(values).to(self.device)

    def numpy(self, x: Array) -> np.ndarray:
        return np.asarray(x.detach().cpu().numpy())

    def exp(self, x: Array) -> Array:
        return torch.exp(x)

    def log(self, x: Array) -> Array:
        return torch.log(x)

    def tanh(self, x: Array) -> Array:
        return torch.tanh(x)

    def sigmoid(self, x: Array) -> Array:
        return torch.sigmoid(x)

    def logaddexp(self, x: Array, y: Array) -> Array:
        return torch.logaddexp(x, y)

    def logsumexp(self, x: Array) -> Array:
        # The fused log_softmax is several times faster than torch.logsumexp, above all beside IMPOSSIBLE.
        top = x.detach().max(-1, keepdim=True).indices
        return (x.gather(-1, top) - x.log_softmax(-1).gather(-1, top))[..., 0]

    def log_softmax(self, x: Array) -> Array:
        return x.log_softmax(-1)

    def concat(self, arrays: Sequence[Array], axis: int = 0) -> Array:
        return torch.cat(list(arrays), axis)

    def take(self, x: Array, rows: np.ndarray) -> Array:
        return x.index_select(0, self.array(rows.ravel())).reshape(*rows.shape, *x.shape[1:])

    def sum_rows(self, table: Array, rows: np.ndarray) -> Array:
        filled = rows < len(table) - 1
        sizes = filled.sum(1)
        return functional.embedding_bag(
            self.array(rows[filled]), table, self.array(np.cumsum(sizes) - sizes), mode="sum"
        )

    def layer_norm(self, x: Array) -> Array:
        return functional.layer_norm(x, x.shape[-1:])

    def dropout(self, x: Array) -> Array:
        if not self.dropout_rate:
            return x
        kept = self._rng.random(x.shape, np.float32) >= self.dropout_rate
        return x * self.array(kept * np.float32(1 / (1 - self.dropout_rate)))

    def quarters(self, x: Array) -> Sequence[Array]:
        return list(x.chunk(4, -1))

    def lstm(self, inputs: Array, hidden: Array, cell: Array, weights: Sequence[Array]) -> tuple[Array, Array]:
        with_second_bias = [*weights, torch.zeros_like(weights[-1])]
        states, _, cells = torch.lstm(
            inputs, (hidden[None], cell[None]), with_second_bias, True, 1, 0.0, True, False, False
        )
        return states, cells[0]
