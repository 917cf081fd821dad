"""The network's operations on torch, with gradients."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.nn import functional

from wholeword.errors import WholewordError
from wholeword.network.ops import Array, Ops

_log = logging.getLogger(__name__)


def pick_device(name: str | None) -> torch.device:
    if name not in (None, "auto"):
        if not _works(str(name)):
            raise WholewordError(f"device {name!r} is not available here; use cpu, or leave it out")
        return torch.device(str(name))
    if torch.cuda.is_available():
        if _works("cuda"):
            return torch.device("cuda")
        _log.warning("torch sees a GPU but cannot compute on it; training on the CPU")
    return torch.device("cpu")


def _works(device: str) -> bool:
    """A GPU that is full, or too old for this build of torch, still counts as available."""
    try:
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).cpu()
    except (RuntimeError, AssertionError, ImportError):
        return False
    return True


@contextmanager
def tuned_for_training() -> Iterator[None]:
    """Flush denormals, which slow a CPU tenfold, and keep NumPy's threads from fighting torch's."""
    torch.set_flush_denormal(True)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_flush_denormal(False)


class _LogSumExp(torch.autograd.Function):
    """One fused softmax serves both passes: several times faster than torch.logsumexp on a CPU."""

    @staticmethod
    def forward(ctx: Any, x: Array) -> Array:
        probs = x.softmax(-1)
        ctx.save_for_backward(probs)
        return x.amax(-1) - probs.amax(-1).log()

    @staticmethod
    def backward(ctx: Any, grad: Array) -> Array:
        return grad[..., None] * ctx.saved_tensors[0]


class _LogPartition(torch.autograd.Function):
    """logsumexp(queries @ rows.T + bias), with a single [queries, rows] array for both passes."""

    @staticmethod
    def forward(ctx: Any, queries: Array, rows: Array, bias: Array) -> Array:
        logits = torch.addmm(bias, queries, rows.T)
        top = logits.amax(-1)
        probs = torch.softmax(logits, -1, out=logits)
        ctx.save_for_backward(queries, rows, probs)
        return top - probs.amax(-1).log()

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, Array, Array]:
        queries, rows, probs = ctx.saved_tensors
        return grad[:, None] * (probs @ rows), probs.T @ (grad[:, None] * queries), grad @ probs


class TorchOps(Ops):
    rows_at_once = 1 << 30

    def __init__(self, device: torch.device, dropout: float = 0.0, rng: np.random.Generator | None = None) -> None:
        self.device = device
        self.dropout_rate = dropout
        self._rng = rng or np.random.default_rng(0)  # leaves torch's global generator alone, and is faster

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

    def logaddexp(self, x: Array, y: Array) -> Array:
        return torch.logaddexp(x, y)

    def logsumexp(self, x: Array) -> Array:
        return _LogSumExp.apply(x)  # type: ignore[no-untyped-call]

    def log_partition(self, queries: Array, rows: Array, bias: Array) -> Array:
        return _LogPartition.apply(queries, rows, bias)  # type: ignore[no-untyped-call]

    def log_softmax(self, x: Array) -> Array:
        return x.log_softmax(-1)

    def concat(self, arrays: Sequence[Array], axis: int = 0) -> Array:
        return torch.cat(list(arrays), axis)

    def take(self, x: Array, rows: np.ndarray) -> Array:
        return x.index_select(0, self.array(rows.ravel())).reshape(*rows.shape, *x.shape[1:])

    def mix_columns(self, x: Array, matrix: Array, columns: np.ndarray) -> Array:
        return x @ matrix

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

    def lstm_cell(self, gates: Array, cell: Array) -> tuple[Array, Array]:
        write, keep, value, show = gates.chunk(4, -1)
        cell = keep.sigmoid() * cell + write.sigmoid() * value.tanh()
        return show.sigmoid() * cell.tanh(), cell

    def lstm(self, inputs: Array, hidden: Array, cell: Array, weights: Sequence[Array]) -> tuple[Array, Array]:
        with_second_bias = [*weights, torch.zeros_like(weights[-1])]
        states, _, cells = torch.lstm(
            inputs, (hidden[None], cell[None]), with_second_bias, True, 1, 0.0, True, False, False
        )
        return states, cells[0]
