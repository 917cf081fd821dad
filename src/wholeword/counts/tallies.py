"""What the counts say of the next symbol, at each node of a trie. Each table gives two channels:

prefix counts   log(1 + count), and [count > 0]
the cache       log(1 + count) in all, and of those close by
"""

import math
from typing import NamedTuple

import numpy as np

from wholeword.counts.cache import DEPTH, SPELLING_TABLES, Index, Scopes, latest
from wholeword.counts.prefixes import TALLY, SpellingCounts, context_key
from wholeword.counts.sorted_keys import look_up
from wholeword.runtime.kernels import kernel
from wholeword.text.alphabet import SYMBOL_BITS

CACHE_CHANNELS = 2 * len(SPELLING_TABLES)

_NEAR = 200  # tokens, at which an occurrence counts half in the channel for near ones
_NOTHING = np.zeros(0, TALLY)


class Tallies(NamedTuple):
    spans: np.ndarray  # [nodes, tables, 2]: of `counted` for the prefix counts' tables, then of `cached`
    counted: np.ndarray  # of TALLY
    cached: np.ndarray
    counted_tables: int
    amounts: np.ndarray  # [nodes, channels]: log(1 + each channel's sum)

    def listed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Every tally of every span, with its node and its table."""
        firsts, ends = self.spans.reshape(-1, 2).T
        spans = np.repeat(np.arange(len(firsts)), ends - firsts)
        places = np.arange(len(spans)) + (ends - np.cumsum(ends - firsts))[spans]
        nodes, tables = np.divmod(spans, max(1, self.spans.shape[1]))
        is_counted, entries = tables < self.counted_tables, np.empty(len(spans), TALLY)
        entries[is_counted], entries[~is_counted] = self.counted[places[is_counted]], self.cached[places[~is_counted]]
        return nodes, tables, entries


def tally(nodes: np.ndarray, scopes: Scopes, counts: SpellingCounts | None, uses_cache: bool) -> Tallies:
    tables, done = (counts.tables if counts else 0) + len(SPELLING_TABLES) * uses_cache, 0
    spans, amounts = np.zeros((len(nodes), tables, 2), np.int64), np.zeros((len(nodes), 2 * tables), np.float32)
    for part, offset in zip(counts.parts, counts.offsets, strict=False) if counts else ():
        counted = part.keys, part.directory, part.firsts, part.sums, part.context_mask
        _tally_counted(nodes, scopes.table, *counted, offset, done, part.tables, spans, amounts)
        done += part.tables
    cached, found = np.empty(len(nodes) * len(SPELLING_TABLES) * DEPTH, TALLY), np.empty(DEPTH, np.int64)
    _tally_cached(nodes, scopes.table, scopes.cache.entries, found, done, spans, cached, amounts)
    return Tallies(spans, counts.tallies if counts else _NOTHING, cached, done, np.log1p(amounts, out=amounts))


@kernel
def _tally_counted(
    nodes: np.ndarray,
    scopes: np.ndarray,
    keys: np.ndarray,
    directory: np.ndarray,
    firsts: np.ndarray,
    sums: np.ndarray,
    context_mask: np.uint64,
    offset: int,
    done: int,
    tables: int,
    spans: np.ndarray,
    amounts: np.ndarray,
) -> None:
    """Some tables, after those that are `done`. Counts with one view serve every scope."""
    for row in range(len(nodes)):
        node = nodes[row]
        view = min(scopes[node.owner, 0], sums.shape[1] - 1)
        for table in range(tables):
            key = context_key(node.prefix_hash, node.ending, table) & context_mask
            at = look_up(keys, directory, key)
            if at < len(keys) and keys[at] == key:
                for side in range(2):
                    spans[row, done + table, side] = offset + view * firsts[-1] + firsts[at + side]
                    amounts[row, 2 * (done + table) + side] = sums[at, view, side]


@kernel
def _tally_cached(
    nodes: np.ndarray,
    scopes: np.ndarray,
    index: Index,
    found: np.ndarray,
    tables: int,
    spans: np.ndarray,
    cached: np.ndarray,
    amounts: np.ndarray,
) -> None:
    """The tables after the first `tables`."""
    size = 0
    for row in range(len(nodes)):
        node = nodes[row]
        for table in range(tables, spans.shape[1]):
            key, first = context_key(node.prefix_hash, node.ending, SPELLING_TABLES[table - tables]), size
            for rank in range(latest(index, key, scopes[node.owner], found)):
                at, symbol = first, found[rank] & (1 << SYMBOL_BITS) - 1
                while at < size and cached[at].symbol != symbol:
                    at += 1
                entry = cached[at]
                if at == size:
                    entry.symbol, entry.first, entry.second = symbol, 1, 1
                    size += 1
                entry.first += 1
                entry.second += np.float32(_NEAR) / np.float32(_NEAR + (found[rank] >> SYMBOL_BITS))
            for entry in cached[first:size]:
                entry.first, entry.second = math.log(entry.first), math.log(entry.second)
                amounts[row, 2 * table] += entry.first
                amounts[row, 2 * table + 1] += entry.second
            spans[row, table, 0], spans[row, table, 1] = first, size
