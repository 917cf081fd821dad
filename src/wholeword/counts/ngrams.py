"""The words that followed each phrase in the training text.

A phrase's ngrams form four *pools*: lexicon words and rare words, each weighed once or by its further count.
How the network shares weight among them amounts to a learned discount.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wholeword.counts.phrases import LONGEST, PHRASES, Hashes, hash_phrase, run_starts
from wholeword.text.alphabet import Ints

POOLS = 4 * len(PHRASES)

MOST_ENTRIES = (800_000, 400_000, 250_000, 250_000)  # for each length; the rarest ngrams go first
_FEWEST_TIMES = (1, 1, 2, 2)  # a long phrase that was seen once predicts little, and would quote the text
_WORD_BITS = np.uint64(32)
_WORD_MASK = np.uint64(2**32 - 1)
_PART_BITS = np.uint64(4)
_LENGTH_TAGS = np.arange(len(PHRASES), dtype=np.uint64) << np.uint64(62)


def _slots(phrases: Hashes, tags: Hashes = _LENGTH_TAGS) -> Hashes:
    """The high half of an entry: the phrase's length and 30 bits of its hash."""
    return phrases >> np.uint64(2) & ~_WORD_MASK | tags


class NGrams:
    """One sorted array of (phrase, word) entries, with a count for each view of the corpus."""

    def __init__(self, entries: Hashes, counts: NDArray[np.uint16], is_rare: NDArray[np.bool_]) -> None:
        """`counts` is [views, entries]. `is_rare` has a place for each word of the vocabulary."""
        if not len(entries):  # as from a long list of names, where nothing came twice; look-ups need one to miss
            entries, counts = np.zeros(1, np.uint64), np.zeros((len(counts), 1), np.uint16)
        self.entries = entries
        self.counts = counts
        self.is_rare = is_rare

    def view(self, view: int) -> "NGrams":
        kept = self.counts[view] > 0
        return NGrams(self.entries[kept], self.counts[view, kept][None], self.is_rare)

    def plus(self, weight: int, older: "NGrams", rows: Ints) -> "NGrams":
        """These times a weight, and in every view an older table whose words have now the given rows."""
        renamed = older.entries & ~_WORD_MASK | rows[older.entries.astype(np.uint32)].astype(np.uint64)
        entries = np.union1d(self.entries, renamed)
        counts = np.zeros((len(self.counts), len(entries)), np.int32)
        own = entries.searchsorted(self.entries)
        counts[:, own] = weight * self.counts.astype(np.int32)
        counts[:, entries.searchsorted(renamed)] += older.counts
        worth = counts.max(0)
        kept = np.sort(np.argsort(-worth, kind="stable")[: sum(MOST_ENTRIES)])
        return NGrams(entries[kept], counts[:, kept].clip(max=2**16 - 1).astype(np.uint16, order="C"), self.is_rare)

    def totals(self, phrases: Hashes, views: Ints) -> NDArray[np.float32]:
        """[n, POOLS]: the size of each pool, for `phrases` [n, PHRASES]."""
        slots, totals = self._pool_totals
        rows, found = _find(slots, _slots(phrases))
        return np.asarray(totals[views[:, None], rows] * found[..., None]).reshape(-1, POOLS)

    def amounts(self, phrases: Hashes, views: Ints, words: Ints) -> NDArray[np.float32]:
        """[n, POOLS]: what one word has in each pool. A word outside the vocabulary is −1."""
        rows, found = _find(self.entries, _slots(phrases) | words[:, None].astype(np.uint64) & _WORD_MASK)
        counts = self.counts[views[:, None], rows] * found
        return _pooled(counts, self.is_rare[words, None]).reshape(-1, POOLS)

    def spread(self, phrases: Hashes, view: int, unit_shares: np.ndarray) -> tuple[Ints, np.ndarray]:
        """Words, some more than once, and their shares, given the share of one unit of each pool."""
        slots = _slots(phrases)
        spans = zip(
            np.searchsorted(self.entries, slots), np.searchsorted(self.entries, slots | _WORD_MASK), strict=True
        )
        words, shares = [], []
        for (first, end), (once, again) in zip(spans, unit_shares.reshape(-1, 2, 2), strict=True):
            words.append((self.entries[first:end] & _WORD_MASK).view(np.int64))
            counts, kinds = self.counts[view, first:end], self.is_rare[words[-1]].view(np.int8)
            shares.append((once[kinds] + again[kinds] * (counts - np.float32(1))) * (counts > 0))
        return np.concatenate(words), np.concatenate(shares)

    @cached_property
    def _pool_totals(self) -> tuple[Hashes, NDArray[np.float32]]:
        """The distinct slots, and [views, slots, 4]."""
        firsts = run_starts(self.entries >> _WORD_BITS)
        is_rare = self.is_rare[self.entries.astype(np.uint32)]
        totals = np.empty((len(self.counts), len(firsts), 4), np.float32)
        for counts, view_totals in zip(self.counts, totals, strict=True):
            for kind, own in enumerate((counts * ~is_rare, counts * is_rare)):
                view_totals[:, kind] = np.add.reduceat(own > 0, firsts, dtype=np.int32)
                view_totals[:, 2 + kind] = np.add.reduceat(own, firsts, dtype=np.int32) - view_totals[:, kind]
        return self.entries[firsts] & ~_WORD_MASK, totals


def count_ngrams(
    parts: Sequence[np.ndarray], views: NDArray[np.bool_], folded: Hashes, is_rare: NDArray[np.bool_]
) -> NGrams:
    """From up to 16 parts of a text, as word numbers. `views` [views, parts] says which parts each view counts."""
    entries, counts = [], []
    for length, tag, most, fewest in zip(PHRASES, _LENGTH_TAGS, MOST_ENTRIES, _FEWEST_TIMES, strict=True):
        seen = np.concatenate([_occurrences(ids, part, folded, length, tag) for part, ids in enumerate(parts)])
        seen.sort()
        firsts = run_starts(seen >> _PART_BITS)
        times = np.diff(firsts, append=len(seen))
        if len(times) > most:
            fewest = max(fewest, int(np.partition(times, -most - 1)[-most - 1]) + 1)
        kept = times >= fewest
        cells = np.repeat(np.arange(kept.sum()) * len(parts), times[kept])
        cells += (seen[np.repeat(kept, times)] % np.uint64(2**_PART_BITS)).view(np.int64)
        by_part = np.bincount(cells, minlength=kept.sum() * len(parts)).reshape(-1, len(parts)).astype(np.float32)
        # Each view is cut at the same count, so that a kept entry tells it nothing about the part that it lacks.
        counts.append((views.astype(np.float32) @ by_part.T - (fewest - 1)).clip(0, 2**16 - 1).astype(np.uint16))
        chosen = seen[firsts[kept]]
        entries.append(chosen & ~_WORD_MASK | (chosen & _WORD_MASK) >> _PART_BITS)
    return NGrams(np.concatenate(entries), np.hstack(counts), is_rare)


def _occurrences(ids: np.ndarray, part: int, folded: Hashes, length: int, tag: Hashes) -> Hashes:
    phrases = hash_phrase(np.concatenate([np.zeros(LONGEST, np.uint64), folded[ids]]), length)
    return _slots(phrases, tag) | ids.astype(np.uint64) << _PART_BITS | np.uint64(part)


def _pooled(counts: np.ndarray, is_rare: np.ndarray) -> NDArray[np.float32]:
    once = counts > 0
    again = counts - once
    return np.stack([once & ~is_rare, once & is_rare, again * ~is_rare, again * is_rare], -1, dtype=np.float32)


def _find(table: Hashes, asked: Hashes) -> tuple[Ints, NDArray[np.bool_]]:
    rows = np.minimum(np.searchsorted(table, asked), len(table) - 1)
    return rows, table[rows] == asked
