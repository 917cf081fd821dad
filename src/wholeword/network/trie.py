"""The tree of prefixes that some spellings share, so that the speller takes each step once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wholeword.text.alphabet import Ints


@dataclass(frozen=True)
class PrefixTree:
    """Nodes are numbered level by level. Each owner has a root of its own."""

    roots: Ints  # the owner of each root
    levels: list[tuple[Ints, Ints]]  # below the roots: each node's parent in the level above, and its last symbol
    owners: Ints  # [nodes]
    nodes: Ints  # [spellings, longest]: the node before each symbol; past a spelling's end, its last node


def prefix_tree(owners: Ints, symbols: Ints, lengths: Ints) -> PrefixTree:
    """`symbols` is [spellings, longest]."""
    present = np.arange(symbols.shape[1])[:, None] < lengths  # [longest, spellings]
    present[0] = True
    paths = np.where(present, np.concatenate([owners[None], symbols.T[:-1]]), -1)
    order = np.lexsort(paths[::-1])
    paths, opens = paths[:, order], present[:, order]

    # In sorted order, a spelling opens a node at every depth from where it leaves the one before.
    opens[:, 1:] &= np.logical_or.accumulate(paths[:, 1:] != paths[:, :-1])
    numbers = opens.cumsum().reshape(opens.shape) - 1
    depths, columns = opens.nonzero()
    bounds = np.concatenate([[0], numbers[:, -1] + 1])
    parents, last_symbols = numbers[depths - 1, columns] - bounds[depths - 1], paths[opens]
    nodes = np.empty_like(symbols)
    nodes[order] = np.maximum.accumulate(numbers * (paths >= 0)).T
    levels = [(parents[first:end], last_symbols[first:end]) for first, end in pairwise(bounds[1:].tolist())]
    return PrefixTree(last_symbols[: bounds[1]], levels, paths[0, columns], nodes)
