"""How often each symbol came next in the training words: after the whole prefix, and after its last letters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wholeword.counts.phrases import HASH_FACTOR, Hashes, run_starts
from wholeword.text.alphabet import SPACE, SYMBOL_BITS, SYMBOL_MASK, Alphabet, Ints

ENDINGS = (2, 3, 5)  # lengths of the endings that are counted beside the whole prefix
TABLES = 1 + len(ENDINGS)

_SLOT_MASK = ~SYMBOL_MASK
_TWO_BITS = np.uint64(2)
_ENDING_MASKS = np.array([0, *(2 ** (SYMBOL_BITS * length) - 1 for length in ENDINGS)], np.uint64)
_PREFIX_MASKS = np.array([2**64 - 1] + [0] * len(ENDINGS), np.uint64)
_TABLE_TAGS = np.arange(TABLES, dtype=np.uint64) << np.uint64(62)
_WORDS_AT_ONCE = 4000  # keeps the work in the cache
_FEW_ROWS = 32  # up to which it does not pay to look for rows that ask the same
_LONGEST_SPELLING = 256
_POWERS = np.cumprod(np.full(_LONGEST_SPELLING, HASH_FACTOR))  # F, F², …
_INVERSE_POWERS = np.cumprod(np.full(_LONGEST_SPELLING, pow(int(HASH_FACTOR), -1, 2**64), np.uint64)) * HASH_FACTOR


def context_keys(prefix_hashes: Hashes, endings: Hashes, tables: slice = slice(None)) -> Hashes:
    """[rows, tables]: the table's number in the top two bits, then a hash of its context."""
    keys = prefix_hashes[:, None] & _PREFIX_MASKS[tables] | endings[:, None] & _ENDING_MASKS[tables]
    keys *= HASH_FACTOR
    keys >>= _TWO_BITS
    keys |= _TABLE_TAGS[tables]
    return keys


def spelled_out(alphabet: Alphabet, words: Sequence[str]) -> tuple[Ints, Hashes, Hashes, Hashes]:
    """For every symbol of some words: its word, its folded form, and a Cursor's hash and ending before it."""
    symbols, lengths = alphabet.encode_words(words)
    folded = alphabet.folded[symbols].astype(np.uint64)
    owners, firsts = np.repeat(np.arange(len(words)), lengths), np.cumsum(lengths) - lengths
    firsts = (firsts + (symbols[firsts] == SPACE))[owners]
    depths = np.maximum(np.arange(len(symbols)) - firsts, 0)

    # hash' = (hash + code) · F unrolls to F^depth · Σ code · F^−place, modulo 2⁶⁴.
    terms = folded * _INVERSE_POWERS[depths]
    sums = np.cumsum(terms) - terms
    prefix_hashes = (sums - sums[firsts]) * _POWERS[depths - 1] * (depths > 0)
    endings = np.zeros_like(folded)
    for back in range(1, ENDINGS[-1] + 1):
        endings[back:] |= (folded[:-back] << np.uint64(SYMBOL_BITS * (back - 1))) * (depths[back:] >= back)
    return owners, folded, prefix_hashes, endings


def _add_up(steps: Hashes, weights: np.ndarray, table: int, spare_bits: int) -> tuple[Hashes, Hashes, np.ndarray]:
    """Merge the steps that make the same entry of a table. Gives the entries, a step for each, and their weights.

    `steps` is [3, steps]: symbols, prefix hashes and endings. `weights` is [views, steps].
    """
    shift = np.uint64(spare_bits)
    entries = context_keys(steps[1], steps[2], slice(table, table + 1))[:, 0] >> shift & _SLOT_MASK | steps[0]
    # Sorting with each step's number in the spare bits is several times faster than an argsort.
    entries <<= shift
    entries |= np.arange(len(entries), dtype=np.uint64)
    entries.sort()
    order = (entries & np.uint64(2**spare_bits - 1)).view(np.int64)
    entries >>= shift
    firsts = run_starts(entries)
    return entries[firsts], steps.take(order[firsts], 1), np.add.reduceat(weights.take(order, 1), firsts, 1)


class PrefixCounts:
    """One sorted array of (context, next symbol) entries, with a weight for each view of the corpus.

    A model in use has one view. Training has one for each part of the corpus, which leaves that part out.
    """

    def __init__(self, alphabet: Alphabet, words: Sequence[str], weights: NDArray[np.floating]) -> None:
        """`weights` is [views, words]."""
        self._width = alphabet.folded_size
        self.weights = weights
        parts = []
        for first in range(0, len(words), _WORDS_AT_ONCE):
            owners, *steps = spelled_out(alphabet, words[first : first + _WORDS_AT_ONCE])
            seen = np.stack(steps), weights[:, first + owners].astype(np.float32)
            parts.append(_add_up(*seen, 0, len(owners).bit_length())[1:])
        steps_seen, sums = (np.concatenate(column, 1) for column in zip(*parts, strict=True))
        del parts

        # Whatever shares a longer context shares the shorter ones too, so each table is made from the one before.
        self._spare_bits = np.uint64(steps_seen.shape[1].bit_length())
        tables = {}
        for table in (0, *range(TABLES - 1, 0, -1)):
            entries, steps_seen, sums = _add_up(steps_seen, sums, table, int(self._spare_bits))
            tables[table] = entries, np.log1p(sums)
        in_order = zip(*(tables[table] for table in range(TABLES)), strict=True)
        self._entries, self._log_counts = map(np.hstack, in_order)  # [entries], [views, entries]
        self._symbols = (self._entries & SYMBOL_MASK).astype(np.int16)

    def evidence(self, keys: Hashes, views: Ints) -> NDArray[np.float32]:
        """[rows, 2 · TABLES, folded symbols]: for each table, log(1 + count) and [count > 0] of every next symbol."""
        asked = (self._slots(keys) | views[:, None].view(np.uint64)).ravel()
        if len(keys) <= _FEW_ROWS:
            return self._look_up(asked).reshape(len(keys), 2 * TABLES, self._width)
        asked, place = np.unique(asked, return_inverse=True)
        return self._look_up(asked).take(place, 0).reshape(len(keys), 2 * TABLES, self._width)

    def _look_up(self, asked: Hashes) -> NDArray[np.float32]:
        """[asked, 2 · folded symbols]. The low bits of each slot hold its view."""
        views = asked & SYMBOL_MASK
        ends = self._entries.searchsorted(asked | SYMBOL_MASK, "right")
        sizes = ends - self._entries.searchsorted(asked - views)
        entries = (ends - sizes.cumsum()).repeat(sizes)
        entries += np.arange(len(entries))
        dense = np.zeros(len(asked) * 2 * self._width, np.float32)
        cells = np.arange(0, len(dense), 2 * self._width).repeat(sizes) + self._symbols.take(entries)
        if len(self._log_counts) > 1:
            entries += (views.view(np.int64) * len(self._entries)).repeat(sizes)
        dense[cells] = log_counts = self._log_counts.take(entries)
        dense[self._width :][cells] = log_counts > 0
        return dense.reshape(len(asked), -1)

    def _slots(self, keys: Hashes) -> Hashes:
        return keys >> self._spare_bits & _SLOT_MASK
