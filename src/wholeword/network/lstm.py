"""An LSTM over a tree, in which each node takes one step from its parent's state. A sequence is a tree too.

gates = drive[owner] + inputs[symbol] + hidden[parent] @ recurrent        write, keep, value and show
"""

import numpy as np

from wholeword.network.kernels import F, add_product, exp
from wholeword.runtime.kernels import inlined, kernel

BLOCK = 12  # nodes that step together: their gates fit in the nearest cache


@inlined
def _sigmoid(x: np.float32) -> np.float32:
    return F(1) / (F(1) + exp(min(-x, F(80))))


@inlined
def _tanh(x: np.float32) -> np.float32:
    return F(2) * _sigmoid(F(2) * x) - F(1)


@inlined
def _quarters(gates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    width = len(gates) // 4
    return gates[:width], gates[width : 2 * width], gates[2 * width : 3 * width], gates[3 * width :]


@kernel
def forward(
    nodes: np.ndarray,
    first: int,
    end: int,
    drive: np.ndarray,
    inputs: np.ndarray,
    recurrent: np.ndarray,
    hidden: np.ndarray,
    cell: np.ndarray,
    gates: np.ndarray,
    before: np.ndarray,
) -> None:
    """Fills some rows of `hidden` and `cell`. `gates` has a row for each node, to keep for `backward`, or else BLOCK.

    `before` is [2 · BLOCK, width], to work in.
    """
    while first < end:
        size = 0
        while size < BLOCK and first + size < end and nodes[first + size].parent < first:
            size += 1
        block, width = gates[first if len(gates) > BLOCK else 0 :], hidden.shape[1]
        for row in range(size):
            node = nodes[first + row]
            own, own_drive, own_input = block[row], drive[node.owner], inputs[node.symbol]
            for j in range(len(own)):
                own[j] = own_drive[j] + own_input[j]
            if node.parent < 0:
                before[row] = before[BLOCK + row] = 0
            else:
                for j in range(width):
                    before[row, j] = hidden[node.parent, j]
                for j in range(width):
                    before[BLOCK + row, j] = cell[node.parent, j]
        if nodes[first + size - 1].parent >= 0:  # the roots come first
            add_product(before, recurrent, block, size)
        for row in range(size):
            own, old_cell, new_cell, state = block[row], before[BLOCK + row], cell[first + row], hidden[first + row]
            write, keep, value, show = _quarters(own)
            for j in range(width):
                value[j] += value[j]
            for j in range(len(own)):
                own[j] = _sigmoid(own[j])
            for j in range(width):
                new_cell[j] = keep[j] * old_cell[j] + write[j] * (F(2) * value[j] - F(1))
            for j in range(width):
                state[j] = show[j] * _tanh(new_cell[j])
        first += size


@kernel
def backward(
    nodes: np.ndarray,
    transposed: np.ndarray,
    cell: np.ndarray,
    gates: np.ndarray,
    d_gates: np.ndarray,
    d_hidden: np.ndarray,
    d_cell: np.ndarray,
    d_drive: np.ndarray,
    d_inputs: np.ndarray,
    d_before: np.ndarray,
) -> None:
    """From the gradient in `d_hidden`, which it overwrites. The last four arrays start as zeros."""
    end, width = len(nodes), cell.shape[1]
    while end:
        first, latest_parent = end, -1
        while end - first < BLOCK and first > latest_parent + 1:
            first -= 1
            latest_parent = max(latest_parent, nodes[first].parent)
        for row in range(first, end):
            node, own, d_own, d_state = nodes[row], d_gates[row], d_cell[row], d_hidden[row]
            write, keep, value, show = _quarters(gates[row])
            d_write, d_keep, d_value, d_show = _quarters(own)
            for j in range(width):
                d_show[j] = _tanh(cell[row, j])
            for j in range(width):
                d_own[j] += d_state[j] * show[j] * (F(1) - d_show[j] * d_show[j])
            for j in range(width):
                d_show[j] *= d_state[j] * show[j] * (F(1) - show[j])
            for j in range(width):
                d_write[j] = d_own[j] * (F(2) * value[j] - F(1)) * write[j] * (F(1) - write[j])
            for j in range(width):
                d_value[j] = d_own[j] * write[j] * F(4) * value[j] * (F(1) - value[j])
            if node.parent < 0:
                d_keep[:] = 0
            else:
                for j in range(width):
                    d_keep[j] = d_own[j] * cell[node.parent, j] * keep[j] * (F(1) - keep[j])
                for j in range(width):
                    d_own[j] *= keep[j]
                _add_to(d_cell[node.parent], d_own)
            _add_to(d_drive[node.owner], own)
            _add_to(d_inputs[node.symbol], own)
        if latest_parent >= 0:
            add_product(d_gates[first:], transposed, d_before, end - first)
            for row in range(first, end):
                if nodes[row].parent >= 0:
                    _add_to(d_hidden[nodes[row].parent], d_before[row - first])
                d_before[row - first] = 0
        end = first


@inlined
def _add_to(sums: np.ndarray, more: np.ndarray) -> None:
    for j in range(len(sums)):
        sums[j] += more[j]
