"""The words that followed each phrase in the training text.

A phrase's next words form four *pools*: lexicon words and rare words, each weighed once or by its further count.
How the network shares weight among them amounts to a learned discount.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wholeword.counts.cache import Scopes
from wholeword.counts.phrases import LONGEST, PHRASES, hash_phrases
from wholeword.counts.sorted_keys import bisect, directory_of, look_up, run_starts
from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import Hashes

POOLS = 4 * len(PHRASES)

MOST_ENTRIES = (800_000, 400_000, 250_000, 250_000)  # for each length; those worth least go first
LARGEST_SCALE = 3  # on those, for a long text
_DISCOUNT = 0.7  # of a count, for the chance that it will not come again
_FEWEST_TIMES = (1, 1, 2, 2)  # a long phrase that was seen once predicts little, and would quote the text
_WORD_BITS = np.uint64(32)
_WORD_MASK = np.uint64(2**32 - 1)
_PART_BITS = np.uint64(4)
_LENGTH_TAGS = np.arange(len(PHRASES), dtype=np.uint64) << np.uint64(62)


class NGrams:
    """One sorted array of entries, with a count for each view of the corpus.

    An entry's high half is its phrase's length and 30 bits of that phrase's hash. Its low half is the next word.
    """

    def __init__(self, entries: Hashes, counts: NDArray[np.uint16], is_rare: NDArray[np.bool_]) -> None:
        """`counts` is [views, entries]. `is_rare` has a place for each word of the vocabulary."""
        if not len(entries):  # as from a long list of names, where nothing came twice; look-ups need one to miss
            entries, counts = np.zeros(1, np.uint64), np.zeros((len(counts), 1), np.uint16)
        self.entries = np.ascontiguousarray(entries)
        self.counts = np.ascontiguousarray(counts)
        self.is_rare = is_rare

    def view(self, view: int) -> "NGrams":
        kept = self.counts[view] > 0
        return NGrams(self.entries[kept], self.counts[view, kept][None], self.is_rare)

    def renamed(self, rows: Ints, is_rare: NDArray[np.bool_]) -> "NGrams":
        """For a larger vocabulary, in which its words have these rows."""
        words = rows[self.entries.astype(np.uint32)].astype(np.uint64)
        return NGrams(self.entries & ~_WORD_MASK | words, self.counts, is_rare)

    def plus(self, weight: int, older: "NGrams", rows: Ints) -> "NGrams":
        """These times a weight, and in every view an older table whose words have now the given rows."""
        renamed = older.renamed(rows, self.is_rare).entries
        entries = np.union1d(self.entries, renamed)
        counts = np.zeros((len(self.counts), len(entries)), np.int32)
        own = entries.searchsorted(self.entries)
        counts[:, own] = weight * self.counts.astype(np.int32)
        counts[:, entries.searchsorted(renamed)] += older.counts
        worth = counts.max(0)
        kept = np.sort(
            np.argsort(-worth, kind="stable")[: max(sum(MOST_ENTRIES), len(self.entries), len(older.entries))]
        )
        return NGrams(entries[kept], counts[:, kept].clip(max=2**16 - 1).astype(np.uint16, order="C"), self.is_rare)

    def find(self, phrases: Hashes, scopes: Scopes) -> tuple[Ints, NDArray[np.float32]]:
        """For `phrases` [n, PHRASES]: their spans of the entries [n, PHRASES, 2], and each pool's size [n, POOLS]."""
        spans, totals = np.zeros((*phrases.shape, 2), np.int64), np.zeros((len(phrases), POOLS), np.float32)
        _find(*self._phrases, phrases, scopes.table, spans, totals)
        return spans, totals

    def amounts(self, spans: Ints, scopes: Scopes, words: Ints, count: int = 1) -> NDArray[np.float32]:
        """[n, POOLS]: what `count` words from each of `words` on have in each pool. Outside the vocabulary is −1."""
        amounts = np.zeros((len(words), POOLS), np.float32)
        _amounts(self.entries, self.counts, self.is_rare, spans, scopes.table, words, count, amounts)
        return amounts

    def spread(
        self, spans: Ints, view: int, unit_shares: np.ndarray, words: Ints, shares: np.ndarray
    ) -> tuple[Ints, np.ndarray]:
        """Ascending words and their shares, with those added that one place has from a unit of each pool."""
        most = len(words) + sum([end - first for first, end in spans.tolist()]) + 1
        all_words, all_shares = np.empty((3, most), np.int64), np.empty((3, most), np.float32)
        counted = self.entries, self.counts[view], self.is_rare
        row, size = _spread(*counted, spans, unit_shares, words, shares, all_words, all_shares)
        return all_words[row, :size].copy(), all_shares[row, :size].copy()

    @cached_property
    def _phrases(self) -> tuple[Hashes, np.ndarray, np.ndarray, NDArray[np.float32]]:
        """The distinct phrases, their directory, where their entries start, and their pools: [views, phrases, 4]."""
        starts = np.append(run_starts(self.entries.view(np.uint32)[1::2]), len(self.entries)).astype(np.int32)
        totals = np.zeros((len(self.counts), len(starts) - 1, 4), np.float32)
        _add_up(self.entries, self.counts, self.is_rare, starts, totals)
        phrases = self.entries[starts[:-1]]
        phrases &= ~_WORD_MASK
        return phrases, directory_of(phrases), starts, totals


def count_ngrams(
    parts: Sequence[np.ndarray], views: NDArray[np.bool_], keys: Hashes, is_rare: NDArray[np.bool_], scale: float = 1
) -> NGrams:
    """From up to 16 parts of a text, as word numbers. `views` [views, parts] says which parts each view counts."""
    entries, counts = [], []
    word_counts = np.sum([np.bincount(ids, minlength=len(keys)) for ids in parts], 0)
    frequencies = (word_counts / word_counts.sum()).astype(np.float32)
    for length, tag, most, fewest in zip(PHRASES, _LENGTH_TAGS, MOST_ENTRIES, _FEWEST_TIMES, strict=True):
        seen = np.concatenate([_occurrences(ids, part, keys, length, tag) for part, ids in enumerate(parts)])
        seen.sort()
        firsts, phrases = run_starts(seen >> _PART_BITS), run_starts(seen.view(np.uint32)[1::2])
        times = np.diff(firsts, append=len(seen)).astype(np.int32)
        firsts, times = firsts[times >= fewest], times[times >= fewest]
        expected = frequencies[seen[firsts].astype(np.uint32) >> np.uint32(_PART_BITS)]
        expected *= np.diff(phrases, append=len(seen))[phrases.searchsorted(firsts, "right") - 1]
        worth, most = _worth(times, expected), int(scale * most)
        bar = np.partition(worth, -most - 1)[-most - 1] if len(worth) > most else 0
        firsts, times, expected = (own[worth > bar] for own in (firsts, times, expected))

        by_part = np.zeros((len(firsts), len(parts)), np.float32)
        _count_parts(seen, firsts, times, by_part)
        # Each view must clear the bar by itself, or a kept entry would tell it of the part that it lacks.
        by_view = (by_part @ view for view in views.astype(np.float32))
        kept = ((own - (fewest - 1)) * (_worth(own, expected) > bar) for own in by_view)
        counts.append(np.stack([own.clip(0, 2**16 - 1).astype(np.uint16) for own in kept]))
        entries.append(seen[firsts] & ~_WORD_MASK | (seen[firsts] & _WORD_MASK) >> _PART_BITS)
    return NGrams(np.concatenate(entries), np.hstack(counts), is_rare)


def _worth(times: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """About the nats that an entry saves on new text, against its word's frequency alone."""
    times = times.astype(np.float32)
    return np.asarray((times - np.float32(_DISCOUNT)) * np.log1p(times / expected))


@kernel
def _count_parts(seen: np.ndarray, firsts: np.ndarray, times: np.ndarray, by_part: np.ndarray) -> None:
    for entry in range(len(firsts)):
        for occurrence in seen[firsts[entry] : firsts[entry] + times[entry]]:
            by_part[entry, occurrence % np.uint64(1 << _PART_BITS)] += 1


def _occurrences(ids: np.ndarray, part: int, keys: Hashes, length: int, tag: Hashes) -> Hashes:
    phrases = hash_phrases(np.pad(keys[ids], (LONGEST, 0)), np.full(len(ids), LONGEST), [length])[:, 0]
    return phrases >> np.uint64(2) & ~_WORD_MASK | tag | ids.astype(np.uint64) << _PART_BITS | np.uint64(part)


@inlined
def count_of(entries: np.ndarray, counts: np.ndarray, span: np.ndarray, word: np.uint64) -> int:
    """Of a word, in one phrase's span of the entries."""
    if span[0] == span[1]:
        return 0
    key = entries[span[0]] & ~_WORD_MASK | word
    at = bisect(entries, span[0], span[1], key)
    return int(counts[at]) if at < span[1] and entries[at] == key else 0


@inlined
def share_of(unit_shares: np.ndarray, count: int, is_rare: bool) -> np.float32:
    """`unit_shares` begins with those of the phrase's four pools."""
    once, again = unit_shares[int(is_rare)], unit_shares[2 + is_rare]
    return np.float32((once + again * np.float32(count - 1)) * np.float32(count > 0))


@inlined
def _add_to_pools(pools: np.ndarray, count: int, is_rare: bool) -> None:
    if count:
        pools[int(is_rare)] += 1
        pools[2 + is_rare] += count - 1


@kernel
def _add_up(
    entries: np.ndarray, counts: np.ndarray, is_rare: np.ndarray, starts: np.ndarray, totals: np.ndarray
) -> None:
    for view in range(len(counts)):
        for phrase in range(len(starts) - 1):
            for at in range(starts[phrase], starts[phrase + 1]):
                _add_to_pools(totals[view, phrase], counts[view, at], is_rare[entries[at] & _WORD_MASK])


@kernel
def _find(
    known: np.ndarray,
    directory: np.ndarray,
    starts: np.ndarray,
    known_totals: np.ndarray,
    phrases: np.ndarray,
    scopes: np.ndarray,
    spans: np.ndarray,
    totals: np.ndarray,
) -> None:
    for row in range(len(phrases)):
        for order in range(len(PHRASES)):
            key = phrases[row, order] >> np.uint64(2) & ~_WORD_MASK | _LENGTH_TAGS[order]
            at = look_up(known, directory, key)
            if at < len(known) and known[at] == key:
                spans[row, order, 0], spans[row, order, 1] = starts[at], starts[at + 1]
                for pool in range(4):
                    totals[row, 4 * order + pool] = known_totals[scopes[row, 0], at, pool]


@kernel
def _amounts(
    entries: np.ndarray,
    counts: np.ndarray,
    is_rare: np.ndarray,
    spans: np.ndarray,
    scopes: np.ndarray,
    words: np.ndarray,
    count: int,
    amounts: np.ndarray,
) -> None:
    for row in range(len(words)):
        for order in range(len(PHRASES)):
            first, end = spans[row, order, 0], spans[row, order, 1]
            if first < end and words[row] >= 0:
                key = entries[first] & ~_WORD_MASK | np.uint64(words[row])
                at, pools, own = bisect(entries, first, end, key), amounts[row, 4 * order :], counts[scopes[row, 0]]
                while at < end and entries[at] < key + np.uint64(count):
                    _add_to_pools(pools, own[at], is_rare[entries[at] & _WORD_MASK])
                    at += 1


@kernel
def _spread(
    entries: np.ndarray,
    counts: np.ndarray,
    is_rare: np.ndarray,
    spans: np.ndarray,
    unit_shares: np.ndarray,
    words: np.ndarray,
    shares: np.ndarray,
    all_words: np.ndarray,
    all_shares: np.ndarray,
) -> tuple[int, int]:
    """Merges the spans and then the words into the first two rows in turn. Gives the last row, and its length."""
    row = size = 0
    more, more_shares = all_words[2], all_shares[2]
    for order in range(len(PHRASES) - 1, -2, -1):  # the longest phrase has the fewest words
        count = len(words) if order < 0 else spans[order, 1] - spans[order, 0]
        for at in range(count):
            if order < 0:
                more[at], more_shares[at] = words[at], shares[at]
            else:
                own, times = entries[spans[order, 0] + at] & _WORD_MASK, counts[spans[order, 0] + at]
                more[at], more_shares[at] = own, share_of(unit_shares[4 * order :], times, is_rare[own])
        old, old_shares, new, new_shares = all_words[row], all_shares[row], all_words[1 - row], all_shares[1 - row]
        old[size] = more[count] = len(is_rare)
        old_shares[size] = more_shares[count] = 0
        left = right = size = 0
        while old[left] < len(is_rare) or right < count:
            word = min(old[left], more[right])
            is_old, is_more = old[left] == word, more[right] == word
            new[size] = word
            new_shares[size] = old_shares[left] * np.float32(is_old) + more_shares[right] * np.float32(is_more)
            left, right, size = left + is_old, right + is_more, size + 1
        row = 1 - row
    return row, size
