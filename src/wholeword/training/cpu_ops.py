"""Training on a CPU: inference's kernels with gradients, and large products in bfloat16 where that is fast."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.autograd import Function
from torch.nn import functional

from wholeword.counts.tallies import Tallies
from wholeword.network import lstm
from wholeword.network.ops import NUMPY, Array, lstm_space
from wholeword.runtime.kernels import aligned, kernel
from wholeword.text.alphabet import Alphabet, Ints
from wholeword.training.torch_ops import TorchOps

_ROWS = 256  # a product's rows are padded to a multiple, since each new shape is compiled
_SMALLEST_PRODUCT = 1 << 22  # multiplications, below which the casts cost more than they save


def ops_for(device: torch.device, dropout: float = 0.0, rng: np.random.Generator | None = None) -> TorchOps:
    return (CpuOps if device.type == "cpu" else TorchOps)(device, dropout, rng)


class CpuOps(TorchOps):
    def operand(self, x: Array, work: int) -> Array:
        return _operand(x, work)

    def matmul(self, x: Array, matrix: Array) -> Array:
        return _Product.apply(x, matrix) if _is_narrowed(len(x) * matrix.numel()) else x @ matrix

    def _mask(self, shape: Sequence[int]) -> Array:
        """NumPy draws faster than torch."""
        kept = self._rng.random(shape, np.float32) >= self.dropout_rate
        return self.array(kept * np.float32(1 / (1 - self.dropout_rate)))

    def sum_rows(self, table: Array, rows: np.ndarray) -> Array:
        return _SumRows.apply(table, rows)

    def unit_scores(
        self, own: Array, by_row: Array, by_place: Array, queries: Array, rows: Ints, places: Ints
    ) -> Array:
        return _UnitScores.apply(own, by_row, by_place, queries, rows, places)

    def tree_lstm(self, nodes: np.ndarray, drive: Array, inputs: Array, recurrent: Array) -> Array:
        return _TreeLstm.apply(nodes, drive, inputs, recurrent)

    def symbol_logits(
        self, outputs: Array, gates: Array, tallies: Tallies, biases: Array, nodes: np.ndarray, alphabet: Alphabet
    ) -> Array:
        return _SymbolLogits.apply(outputs, gates, biases, tallies, nodes, alphabet)


@cache
def _has_bfloat16() -> bool:
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def _is_narrowed(work: int) -> bool:
    return work >= _SMALLEST_PRODUCT and _has_bfloat16()


def _operand(x: Array, work: int) -> Array:
    return x.bfloat16() if _is_narrowed(work) else x


def _padded(x: Array, work: int) -> Array:
    x = _operand(x, work)
    return functional.pad(x, (0, 0, 0, -len(x) % _ROWS)) if _is_narrowed(work) and len(x) % _ROWS else x


def _numpy(x: Array) -> np.ndarray:
    return np.ascontiguousarray(x.detach().numpy())


class _Product(Function):
    @staticmethod
    def forward(ctx: Any, x: Array, matrix: Array) -> Array:
        ctx.work = len(x) * matrix.numel()
        ctx.operands = _padded(x, ctx.work), _operand(matrix, ctx.work)
        return torch.mm(*ctx.operands)[: len(x)].float()

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, Array]:
        (x, matrix), padded = ctx.operands, _padded(grad, ctx.work)
        return (padded @ matrix.T)[: len(grad)].float() if ctx.needs_input_grad[0] else None, (x.T @ padded).float()


class _SumRows(Function):
    @staticmethod
    def forward(ctx: Any, table: Array, rows: np.ndarray) -> Array:
        ctx.rows, ctx.shape = rows, table.shape
        return torch.from_numpy(NUMPY.sum_rows(_numpy(table), rows))

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, None]:
        _spread_rows(_numpy(grad), ctx.rows, d_table := np.zeros(ctx.shape, np.float32))
        return torch.from_numpy(d_table), None


class _UnitScores(Function):
    @staticmethod
    def forward(
        ctx: Any, own: Array, by_row: Array, by_place: Array, queries: Array, rows: Ints, places: Ints
    ) -> Array:
        ctx.arrays = *map(_numpy, (own, by_row, by_place, queries)), rows, places
        return torch.from_numpy(NUMPY.unit_scores(*ctx.arrays))

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, ...]:
        units, by_row, by_place, queries, rows, places = ctx.arrays
        found = np.empty_like(units), *map(np.zeros_like, (by_row, by_place, queries))
        _unit_gradients(_numpy(grad), units, queries, rows, places, *found)
        return *map(torch.from_numpy, found), None, None


class _TreeLstm(Function):
    @staticmethod
    def forward(ctx: Any, nodes: np.ndarray, drive: Array, inputs: Array, recurrent: Array) -> Array:
        width, weights = len(recurrent), (_numpy(drive), _numpy(inputs), _numpy(recurrent))
        (states, cells), gates = aligned(2, len(nodes), width), aligned(max(len(nodes), lstm.BLOCK + 1), 4 * width)
        lstm.forward(nodes, 0, len(nodes), *weights, states, cells, gates, lstm_space(width)[1])
        ctx.arrays = nodes, *weights, states, cells, gates
        return torch.from_numpy(states)

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, ...]:
        nodes, drive, inputs, recurrent, states, cells, gates = ctx.arrays
        d_hidden, d_gates = _numpy(grad).copy(), aligned(len(nodes), gates.shape[1])
        d_cell, d_drive, d_inputs, d_before = map(np.zeros_like, (cells, drive, inputs, lstm_space(len(recurrent))[1]))
        lstm.backward(
            nodes, NUMPY.matrix(recurrent.T), cells, gates, d_gates, d_hidden, d_cell, d_drive, d_inputs, d_before
        )
        roots, work = len(drive), (len(nodes) - len(drive)) * recurrent.size
        before, after = (torch.from_numpy(x) for x in (states[nodes["parent"][roots:]], d_gates[roots:]))
        d_recurrent = (_padded(before, work).T @ _padded(after, work)).float()
        return None, torch.from_numpy(d_drive), torch.from_numpy(d_inputs), d_recurrent


class _SymbolLogits(Function):
    @staticmethod
    def forward(
        ctx: Any, outputs: Array, gates: Array, biases: Array, tallies: Tallies, nodes: np.ndarray, alphabet: Alphabet
    ) -> Array:
        ctx.given, ctx.shapes = (tallies, nodes, alphabet), (outputs.shape, gates.shape, biases.shape)
        return torch.from_numpy(
            NUMPY.symbol_logits(_numpy(outputs).copy(), _numpy(gates), tallies, _numpy(biases), nodes, alphabet)
        )

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, ...]:
        (tallies, nodes, alphabet), found = ctx.given, [np.zeros(shape, np.float32) for shape in ctx.shapes]
        forms = alphabet.folded, alphabet.capitals, alphabet.folded_size
        tallied = tallies.spans, tallies.counted, tallies.cached, tallies.counted_tables
        _fold_gradient(_numpy(grad), *tallied, *forms, nodes, *found)
        return *map(torch.from_numpy, found), None, None, None


@kernel
def _spread_rows(grad: np.ndarray, rows: np.ndarray, d_table: np.ndarray) -> None:
    for row in range(len(rows)):
        for source in rows[row]:
            if source < len(d_table) - 1:
                for j in range(grad.shape[1]):
                    d_table[source, j] += grad[row, j]


@kernel
def _unit_gradients(
    grad: np.ndarray,
    units: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    d_own: np.ndarray,
    d_by_row: np.ndarray,
    d_by_place: np.ndarray,
    d_queries: np.ndarray,
) -> None:
    """Back through `kernels.unit_scores`."""
    for at in range(len(grad)):
        own, query, d_units, d_query, d = units[at], queries[places[at]], d_own[at], d_queries[places[at]], grad[at]
        first, second = d_by_row[rows[at]], d_by_place[places[at]]
        for j in range(len(own)):
            d_units[j] = d * query[j] * np.float32(own[j] > 0)
            d_query[j] += d * own[j]
        for j in range(len(own)):
            first[j] += d_units[j]
            second[j] += d_units[j]


@kernel
def _fold_gradient(
    grad: np.ndarray,
    spans: np.ndarray,
    counted: np.ndarray,
    cached: np.ndarray,
    counted_tables: int,
    folded: np.ndarray,
    capitals: np.ndarray,
    capital_column: int,
    nodes: np.ndarray,
    d_outputs: np.ndarray,
    d_gates: np.ndarray,
    d_biases: np.ndarray,
) -> None:
    """Back through `kernels.symbol_logits`."""
    for row in range(len(grad)):
        own, d_own, d_bias, d_capital = grad[row], d_outputs[row], d_biases[nodes[row].rule], np.float32(0)
        for j in range(len(own)):
            d_bias[j] += own[j]
            d_capital += own[j] * capitals[j]
        for j in range(len(own)):
            d_own[np.uint64(folded[j])] += own[j]
        d_own[capital_column] = d_capital
        for table in range(spans.shape[1]):
            entries, first, second = (
                counted if table < counted_tables else cached,
                np.float32(0),
                np.float32(0),
            )
            for entry in entries[spans[row, table, 0] : spans[row, table, 1]]:
                first, second = first + d_own[entry.symbol] * entry.first, second + d_own[entry.symbol] * entry.second
            d_gates[row, 2 * table], d_gates[row, 2 * table + 1] = first, second
