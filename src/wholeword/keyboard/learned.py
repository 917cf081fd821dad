"""The rare words that a user taught a session, and their part in the dynamic vocabulary.

They take a share of the speller's weight, which is the network's own estimate that a rare word comes next. Half of
that share goes by how often each was typed, and half by how lately.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.sources.source import WordList
from wholeword.keyboard.profile import Entry

_SHARE = 0.15
_HALF_TRUST = 30  # words learned, at which they get half of the share
_FEW = 16  # up to which inserting words is faster than sorting all again
_LEAST_SPACING = 0.05  # the least share of a word's weight for its form with a space, and for that without


class LearnedWords:
    def __init__(self, entries: Iterable[Entry], changes: Collection[Entry]) -> None:
        self._words: list[str]
        self._tokens: list[str]
        self._table: np.ndarray  # [words, 2]: counts and times
        self._shares: tuple[float, np.ndarray, np.ndarray] | None  # of them all, of each, and the tokens' rows
        self._hold(entries, changes)

    def __len__(self) -> int:
        return len(self._words)

    def __contains__(self, word: str) -> bool:
        row = bisect_left(self._words, word)
        return self._words[row : row + 1] == [word]

    @property
    def latest(self) -> int:
        return int(self._table[:, 1].max(initial=0))

    def counts(self) -> dict[str, int]:
        return dict(sorted(zip(self._words, self._table[:, 0].tolist(), strict=True), key=lambda pair: -pair[1]))

    def least_useful(self, count: int) -> list[str]:
        return [self._words[row] for row in self._weights().argsort()[:count].tolist()]

    def change(self, changes: Sequence[Entry]) -> None:
        if len(changes) > _FEW or any(count < 0 for _, count, _ in changes):
            self._hold(zip(self._words, *self._table.T.tolist(), strict=True), changes)
            return
        for word, count, time in changes:
            row = bisect_left(self._words, word)
            if word not in self:
                self._words.insert(row, word)
                self._table = np.insert(self._table, row, 0, 0)
                self._tokens = self._tokens.copy()  # a context may still hold the old ones
                self._tokens.insert(len(self._words) - 1 + row, word)
                self._tokens.insert(row, " " + word)
            self._table[row] = self._table[row, 0] + count, time
        self._shares = None

    def mixed_into(self, context: Context) -> Context:
        if not self._words:
            return context
        if self._shares is None:
            total = int(self._table[:, 0].sum())
            self._shares = (
                _SHARE * total / (total + _HALF_TRUST),
                self._weights().astype(np.float32),
                np.arange(len(self._tokens)),
            )
        (share, weights, ids), speller = self._shares, context.spelled
        spaced = context.known_total(" ") / max(context.known_total(""), 1e-30)
        spaced = min(max(spaced, _LEAST_SPACING), 1 - _LEAST_SPACING)
        scales = np.array([[spaced], [1 - spaced]], np.float32) * (share * math.exp(speller.log_share))
        lists = *context.lists, WordList("recent", self._tokens, ids, (scales * weights).ravel())
        kept = math.log1p(-share)
        return Context(
            lists, replace(speller, log_share=speller.log_share + kept), context.log_scale + kept, context.exact
        )

    def _weights(self) -> np.ndarray:
        counts, times = self._table.T
        lateness = 1 / (times.max() - times + _HALF_TRUST)
        return np.asarray((counts / counts.sum() + lateness / lateness.sum()) / 2)

    def _hold(self, entries: Iterable[Entry], changes: Collection[Entry]) -> None:
        """`entries` are sorted."""
        kept = list(entries)
        if changes:
            add_to(by_word := {entry[0]: entry for entry in kept}, changes)
            kept = sorted(entry for entry in by_word.values() if entry[1] > 0)
        self._words = [word for word, _, _ in kept]
        self._tokens = [" " + word for word in self._words] + self._words  # a space sorts before every letter
        self._table = np.array([[entry[column] for entry in kept] for column in (1, 2)], np.int64).T.copy()
        self._shares = None


def add_to(entries: dict[str, Entry], changes: Iterable[Entry]) -> None:
    for word, count, time in changes:
        _, old_count, old_time = entries.get(word, (word, 0, 0))
        entries[word] = word, old_count + count, max(old_time, time)
