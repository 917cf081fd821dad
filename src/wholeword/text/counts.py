"""How often each symbol came next in the training words: after the whole prefix, and after its last letters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wholeword.text.alphabet import SPACE, SYMBOL_BITS, Alphabet, Cursor, Ints
from wholeword.text.phrases import HASH_FACTOR, Hashes, run_starts

ENDINGS = (2, 3, 5)  # lengths of the endings that are counted beside the whole prefix
TABLES = 1 + len(ENDINGS)

_SYMBOL_MASK = np.uint64(2**SYMBOL_BITS - 1)
_ENDING_MASKS = np.array([0, *(2 ** (SYMBOL_BITS * length) - 1 for length in ENDINGS)], np.uint64)
_PREFIX_MASKS = np.array([2**64 - 1] + [0] * len(ENDINGS), np.uint64)
_TABLE_TAGS = np.arange(TABLES, dtype=np.uint64) << np.uint64(62)
_WORDS_AT_ONCE = 4000  # keeps the work in the cache
_LONGEST_SPELLING = 256
_POWERS = np.cumprod(np.full(_LONGEST_SPELLING, HASH_FACTOR))  # F, F², …
_INVERSE_POWERS = np.cumprod(np.full(_LONGEST_SPELLING, pow(int(HASH_FACTOR), -1, 2**64), np.uint64)) * HASH_FACTOR


def context_keys(prefix_hashes: Hashes, endings: Hashes, tables: slice = slice(None)) -> Hashes:
    """[rows, tables]: the table's number in the top two bits, then a hash of its context."""
    keys = prefix_hashes[:, None] & _PREFIX_MASKS[tables] | endings[:, None] & _ENDING_MASKS[tables]
    keys *= HASH_FACTOR
    keys >>= np.uint64(2)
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


class PrefixCounts:
    """One sorted array of (context, next symbol) entries, with a weight for each view of the corpus.

    A model in use has one view. Training has one for each part of the corpus, which leaves that part out.
    """

    def __init__(self, alphabet: Alphabet, words: Sequence[str], weights: NDArray[np.floating]) -> None:
        """`weights` is [views, words]."""
        self._width = alphabet.folded_size
        self.weights = weights
        # An entry is sorted with its word's number in the low bits, which is several times faster than an argsort.
        self._spare_bits = np.uint64(len(words).bit_length())
        owner_mask = np.uint64(2 ** int(self._spare_bits) - 1)
        seen: list[list[Hashes]] = [[] for _ in range(TABLES)]
        for first in range(0, len(words), _WORDS_AT_ONCE):
            owners, symbols, hashes, endings = spelled_out(alphabet, words[first : first + _WORDS_AT_ONCE])
            low = symbols << self._spare_bits | (owners + first).view(np.uint64)
            for table, parts in enumerate(seen):
                parts.append(
                    self._slots(context_keys(hashes, endings, slice(table, table + 1))[:, 0]) << self._spare_bits | low
                )
        entries, counts = [], []
        while seen:
            table_seen = np.concatenate(seen.pop(0))
            table_seen.sort()
            owners = (table_seen & owner_mask).view(np.int64)
            table_seen >>= self._spare_bits
            firsts = run_starts(table_seen)
            entries.append(table_seen[firsts])
            counts.append(np.log1p([np.add.reduceat(view[owners], firsts) for view in weights], dtype=np.float32))
        self._entries, self._log_counts = np.concatenate(entries), np.hstack(counts)  # [entries], [views, entries]
        self._symbols = (self._entries & _SYMBOL_MASK).astype(np.int16)

    def evidence(self, cursor: Cursor, views: Ints) -> NDArray[np.float32]:
        """[rows, 2 · TABLES, folded symbols]: for each table, log(1 + count) and [count > 0] of every next symbol."""
        keys = self._slots(context_keys(cursor.prefix_hash, cursor.ending))
        asked, place = np.unique(keys | views[:, None].astype(np.uint64), return_inverse=True)
        first = np.searchsorted(self._entries, asked & ~_SYMBOL_MASK)
        sizes = np.searchsorted(self._entries, asked | _SYMBOL_MASK, side="right") - first
        rows = np.repeat(np.arange(len(asked)), sizes)
        entries = np.arange(len(rows)) + (first - np.cumsum(sizes) + sizes)[rows]
        log_counts = self._log_counts[(asked & _SYMBOL_MASK).astype(np.int64)[rows], entries]
        dense = np.zeros((len(asked), 2, self._width), np.float32)
        dense[rows, 0, self._symbols[entries]] = log_counts
        dense[:, 1] = dense[:, 0] > 0
        return dense[place].reshape(-1, 2 * TABLES, self._width)

    def _slots(self, keys: Hashes) -> Hashes:
        return keys >> self._spare_bits & ~_SYMBOL_MASK
