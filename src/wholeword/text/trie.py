"""The prefixes that some spellings share, so that the speller takes each step once."""

from typing import NamedTuple

import numpy as np

from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import STAGES, Alphabet, Ints, Spelling, Spellings, folded_after

NODE = np.dtype(
    [
        ("parent", np.int32),  # which always comes earlier; −1 for a root
        ("symbol", np.int32),  # that led here from the parent
        ("owner", np.int32),  # its root
        ("depth", np.int32),
        ("child", np.int32),  # the latest, or 0
        ("sibling", np.int32),  # the parent's child before this one, or 0
        ("rule", np.int32),  # the row of the alphabet's `allowed` that holds here
        ("letters", np.int32),
        ("prefix_hash", np.uint64),  # of the folded symbols so far, without the leading space
        ("ending", np.uint64),  # the last of those symbols
    ]
)


class Paths(NamedTuple):
    """Each field is [spellings, longest]. Past its end, a spelling stays at its last node."""

    nodes: Ints  # before each symbol
    cells: Ints  # node · the alphabet's size + symbol
    present: np.ndarray  # 1 or 0


class Trie:
    """It only grows. The first nodes are the roots, one for each context."""

    def __init__(self, alphabet: Alphabet, roots: int, capacity: int = 0) -> None:
        self.alphabet, self.size = alphabet, roots
        self.nodes = np.zeros(max(roots, capacity), NODE)
        _plant(self.nodes, roots)

    def reserve(self, more: int) -> None:
        if self.size + more > len(self.nodes):
            nodes, self.nodes = self.nodes, np.zeros(max(self.size + more, 2 * len(self.nodes)), NODE)
            self.nodes.view(np.uint8)[: nodes.nbytes] = nodes.view(np.uint8)

    def add(self, owners: Ints, spellings: Spellings) -> Paths:
        """New nodes come level by level. A spelling's last symbol needs none."""
        self.reserve(len(spellings.symbols))
        shape, alphabet = (len(owners), max(1, spellings.longest)), self.alphabet
        paths = Paths(np.empty(shape, np.int64), np.empty(shape, np.int64), np.empty(shape, np.float32))
        self.size = _add(self.nodes, self.size, alphabet.moves, alphabet.max_letters, owners, *spellings[:2], *paths)
        return paths

    def spellings(self, nodes: np.ndarray) -> list[Spelling]:
        """From the root to each node."""
        rows = nodes.astype(np.int64)
        depths = self.nodes["depth"][rows].tolist()
        symbols = np.empty((len(nodes), max(depths, default=0)), np.int64)
        _trace(self.nodes, rows, symbols)
        return [tuple(row[:depth]) for row, depth in zip(symbols.tolist(), depths, strict=True)]


@inlined
def child_of(
    nodes: np.ndarray, size: int, moves: np.ndarray, max_letters: int, parent: int, symbol: int
) -> tuple[int, int]:
    """A node's child, which is added if need be, and the new number of nodes."""
    above = nodes[parent]
    child = above.child
    while child and nodes[child].symbol != symbol:
        child = nodes[child].sibling
    if child:
        return child, size
    node, move = nodes[size], moves[above.rule % STAGES, symbol]
    node.parent, node.symbol, node.owner, node.depth = parent, symbol, above.owner, above.depth + 1
    node.sibling, above.child = above.child, size
    node.letters = above.letters + move.letters
    node.rule = move.stage + STAGES * (node.letters >= max_letters)
    node.prefix_hash, node.ending = folded_after(above.prefix_hash, above.ending, move.code)
    return size, size + 1


@kernel
def _plant(nodes: np.ndarray, roots: int) -> None:
    for root in range(roots):
        nodes[root].parent, nodes[root].owner = -1, root


@kernel
def _add(
    nodes: np.ndarray,
    size: int,
    moves: np.ndarray,
    max_letters: int,
    owners: np.ndarray,
    symbols: np.ndarray,
    starts: np.ndarray,
    before: np.ndarray,
    cells: np.ndarray,
    present: np.ndarray,
) -> int:
    for depth in range(before.shape[1]):
        for row in range(len(owners)):
            at, node = starts[row] + depth, before[row, depth - 1] if depth else owners[row]
            is_present = at < starts[row + 1]
            if is_present and depth:
                node, size = child_of(nodes, size, moves, max_letters, node, symbols[at - 1])
            before[row, depth], present[row, depth] = node, is_present
            cells[row, depth] = node * moves.shape[1] + (symbols[at] if is_present else 0)
    return size


@kernel
def _trace(nodes: np.ndarray, ends: np.ndarray, symbols: np.ndarray) -> None:
    for row in range(len(ends)):
        node = nodes[ends[row]]
        while node.depth:
            symbols[row, node.depth - 1] = node.symbol
            node = nodes[node.parent]
