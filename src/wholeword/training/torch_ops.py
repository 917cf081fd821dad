"""The network's operations on torch, with gradients, for any device."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.nn import functional

from wholeword.counts.sorted_keys import run_starts
from wholeword.counts.tallies import Tallies
from wholeword.errors import WholewordError
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.ops import Array, Ops
from wholeword.text.alphabet import Alphabet, Ints
from wholeword.text.hashing import Hashes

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
        with threadpool_limits(1, user_api="blas"), warnings.catch_warnings():
            # cuDNN copies the LSTM's weights into one block at each step, which costs little at their size.
            warnings.filterwarnings("ignore", "RNN module weights")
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


class _SoftmaxOf(torch.autograd.Function):
    """logsumexp(queries @ columns + bias), with a single [queries, columns] array for both passes."""

    @staticmethod
    def forward(ctx: Any, queries: Array, columns: Array, bias: Array) -> tuple[Array, Array]:
        logits = torch.addmm(bias, queries, columns)
        top = logits.amax(-1)
        probs = torch.softmax(logits, -1, out=logits)
        ctx.save_for_backward(queries, columns, probs)
        ctx.mark_non_differentiable(probs)
        ctx.set_materialize_grads(False)
        return top.float() - probs.amax(-1).float().log(), probs

    @staticmethod
    def backward(ctx: Any, grad: Array, _: Array) -> tuple[Array, Array, Array]:
        queries, columns, probs = ctx.saved_tensors
        grad = grad.to(probs.dtype)[:, None]
        return grad * (probs @ columns.T), (grad * queries).T @ probs, (grad.T @ probs)[0]


class TorchOps(Ops):
    rows_at_once = 1 << 30

    def __init__(self, device: torch.device, dropout: float = 0.0, rng: np.random.Generator | None = None) -> None:
        self.device = device
        self.dropout_rate = dropout
        self._rng = rng or np.random.default_rng(0)  # leaves torch's global generator alone

    def array(self, values: np.ndarray) -> Array:
        return torch.from_numpy(values).to(self.device, non_blocking=self.device.type == "cuda")

    def numpy(self, x: Array) -> np.ndarray:
        return np.asarray(x.detach().float().cpu().numpy())

    def constant(self, x: Array) -> Array:
        return x.detach()

    def matrix(self, x: Array) -> Array:
        return x

    def recurrent_matrix(self, x: Array) -> Array:
        return x

    def operand(self, x: Array, work: int) -> Array:
        """In the precision for a product of so many multiplications."""
        return x

    def matmul(self, x: Array, matrix: Array) -> Array:
        return x @ matrix

    def exp(self, x: Array) -> Array:
        return torch.exp(x)

    def log(self, x: Array) -> Array:
        return torch.log(x)

    def tanh(self, x: Array) -> Array:
        return torch.tanh(x)

    def logaddexp(self, x: Array, y: Array) -> Array:
        return torch.logaddexp(x, y)

    def logsumexp(self, x: Array) -> Array:
        return _LogSumExp.apply(x)

    def softmax_of(self, queries: Array, columns: Array, bias: Array) -> tuple[Array, Array]:
        operands = (self.operand(x, len(queries) * columns.numel()) for x in (queries, columns, bias))
        log_totals, probs = _SoftmaxOf.apply(*operands)
        return log_totals, probs

    def attention(self, queries: Array, keys: Array, by_distance: Array, past: int, reaches: Ints) -> Array:
        distance = past + np.arange(len(reaches))[:, None] - np.arange(keys.shape[1])
        biases = functional.pad(by_distance, (1, 0), value=IMPOSSIBLE)
        bias = self.take(biases, distance * ((distance > 0) & (distance <= reaches[:, None])))
        return torch.baddbmm(bias, queries, keys.mT).flatten(0, 1)

    def logsumexp_matching(self, logits: Array, keys: Hashes, asked: Hashes) -> Array:
        is_other = (asked.reshape(len(keys), -1, 1) != keys[:, None]).reshape(logits.shape)
        return self.logsumexp(logits.masked_fill(self.array(is_other), IMPOSSIBLE))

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

    def sum_by(self, x: Array, groups: Ints, size: int) -> Array:
        return x.new_zeros(size).index_add(0, self.array(groups), x)

    def unit_scores(
        self, own: Array, by_row: Array, by_place: Array, queries: Array, rows: Ints, places: Ints
    ) -> Array:
        units = (own + self.take(by_row, rows) + self.take(by_place, places)).relu()
        return (units * self.take(queries, places)).sum(-1)

    def layer_norm(self, x: Array) -> Array:
        return functional.layer_norm(x, x.shape[-1:])

    def dropout(self, x: Array) -> Array:
        if not self.dropout_rate:
            return x
        return x * self._mask(x.shape)

    def _mask(self, shape: Sequence[int]) -> Array:
        generator = torch.Generator(self.device).manual_seed(int(self._rng.integers(2**63)))
        kept = torch.empty(shape, device=self.device).bernoulli_(1 - self.dropout_rate, generator=generator)
        return kept.div_(1 - self.dropout_rate)

    def lstm(self, inputs: Array, hidden: Array, cell: Array, weights: Sequence[Array]) -> tuple[Array, Array]:
        input_matrix, recurrent, bias = weights
        given = inputs, hidden[None], cell[None], input_matrix.T, recurrent.T, bias, torch.zeros_like(bias)
        work = inputs.shape[0] * inputs.shape[1] * recurrent.numel()
        inputs, hidden, cell, *own = (self.operand(x, work) for x in given)
        states, _, cells = torch.lstm(inputs, (hidden, cell), own, True, 1, 0.0, True, False, False)
        return states.float(), cells[0].float()

    def tree_lstm(self, nodes: np.ndarray, drive: Array, inputs: Array, recurrent: Array) -> Array:
        """Level by level, as a fresh trie has its nodes."""
        driven = self.take(drive, nodes["owner"].astype(int)) + self.take(inputs, nodes["symbol"].astype(int))
        hidden = cell = torch.zeros(1, len(recurrent), device=self.device)
        levels, above = [], -1
        for first, end in pairwise([*run_starts(nodes["depth"]).tolist(), len(nodes)]):
            parents = nodes["parent"][first:end].astype(int) - above
            write, keep, value, show = (driven[first:end] + self.take(hidden, parents) @ recurrent).chunk(4, -1)
            cell = keep.sigmoid() * self.take(cell, parents) + write.sigmoid() * value.tanh()
            levels.append(hidden := show.sigmoid() * cell.tanh())
            above = first
        return torch.cat(levels)

    def symbol_logits(
        self, outputs: Array, gates: Array, tallies: Tallies, biases: Array, nodes: np.ndarray, alphabet: Alphabet
    ) -> Array:
        rows, tables, entries = tallies.listed()
        cells = rows * gates.shape[1] + 2 * tables
        gated = sum(
            self.take(gates.flatten(), cells + side) * self.array(entries[name].copy())
            for side, name in enumerate(("first", "second"))
        )
        flat = outputs.flatten().index_add(0, self.array(rows * outputs.shape[1] + entries["symbol"]), gated)
        outputs = flat.view_as(outputs)
        capitals = outputs[:, alphabet.folded_size, None] * self.array(alphabet.capitals)
        return outputs[:, self.array(alphabet.folded)] + capitals + self.take(biases, nodes["rule"].astype(int))
