"""How often each symbol came next in the training words: after the whole prefix, and after its last letters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wholeword.text.alphabet import SYMBOL_BITS, Alphabet, Cursor, Ints, pad

ENDINGS = (2, 3, 5)  # lengths of the endings that are counted beside the whole prefix
TABLES = 1 + len(ENDINGS)

_SHIFT = np.uint64(SYMBOL_BITS)
_SYMBOL_MASK = np.uint64(2**SYMBOL_BITS - 1)
_ENDING_MASKS = np.array([2 ** (SYMBOL_BITS * length) - 1 for length in ENDINGS], np.uint64)
_ENDING_TAGS = np.array([length << 50 for length in ENDINGS], np.uint64)
_WORDS_AT_ONCE = 20_000  # bounds the padded array


def _keys(cursor: Cursor) -> NDArray[np.uint64]:
    """[rows, tables], with the low bits left free for the next symbol."""
    endings = (cursor.ending[:, None] & _ENDING_MASKS | _ENDING_TAGS) << _SHIFT
    return np.concatenate([cursor.prefix_hash[:, None] & ~_SYMBOL_MASK, endings], axis=1)


class PrefixCounts:
    """One sorted array of (context, next symbol) entries, with a weight for each view of the corpus.

    A model in use has one view. Training has one for each part of the corpus, which leaves that part out.
    """

    def __init__(self, alphabet: Alphabet, words: Sequence[str], weights: NDArray[np.floating]) -> None:
        """`weights` is [views, words]."""
        self._width = alphabet.folded_size
        self._weights = weights
        self._columns = {word: column for column, word in enumerate(words)}
        entries, owners = [], []
        for first in range(0, len(words), _WORDS_AT_ONCE):
            symbols, lengths = pad([alphabet.encode_word(w) for w in words[first : first + _WORDS_AT_ONCE]])
            rows = np.arange(len(lengths))
            cursor = Cursor.start(len(rows))
            for depth in range(symbols.shape[1]):
                going = np.flatnonzero(lengths[rows] > depth)
                rows, cursor = rows[going], cursor[going]
                column = symbols[rows, depth]
                entries.append((_keys(cursor) | alphabet.folded[column, None].astype(np.uint64)).ravel())
                owners.append(np.repeat((first + rows).astype(np.int32), TABLES))
                cursor = alphabet.advance(cursor, column)
        self._entries, place = np.unique(np.concatenate(entries), return_inverse=True)
        owner = np.concatenate(owners)
        self._symbols = (self._entries & _SYMBOL_MASK).astype(np.int16)
        self._log_counts = np.stack(  # [views, entries]
            [np.log1p(np.bincount(place, view[owner])).astype(np.float32) for view in weights]
        )

    def weight(self, word: str, view: int) -> float:
        return float(self._weights[view, self._columns[word]]) if word in self._columns else 0.0

    def evidence(self, cursor: Cursor, views: Ints) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For each table, log(1 + count) and [count > 0] of every next symbol; and the log of their sums.

        The shapes are [rows, 2 · tables, folded symbols] and [rows, 2 · tables].
        """
        asked, place = np.unique(_keys(cursor) | views[:, None].astype(np.uint64), return_inverse=True)
        first = np.searchsorted(self._entries, asked & ~_SYMBOL_MASK)
        sizes = np.searchsorted(self._entries, asked | _SYMBOL_MASK, side="right") - first
        rows = np.repeat(np.arange(len(asked)), sizes)
        entries = np.arange(len(rows)) + (first - np.cumsum(sizes) + sizes)[rows]
        log_counts = self._log_counts[(asked & _SYMBOL_MASK).astype(np.int64)[rows], entries]
        dense = np.zeros((len(asked), 2, self._width), np.float32)
        dense[rows, 0, self._symbols[entries]] = log_counts
        dense[:, 1] = dense[:, 0] > 0
        amounts = np.log1p(dense.reshape(-1, self._width) @ np.ones(self._width, np.float32)).reshape(-1, 2)
        return dense[place].reshape(-1, 2 * TABLES, self._width), amounts[place].reshape(-1, 2 * TABLES)
