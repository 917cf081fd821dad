"""The words that a user taught a session, and their part in the dynamic vocabulary.

They take a share of the speller's weight, which is the network's own estimate that a rare word comes next. Half of
that share goes by how often each was typed, and half by how lately.
"""

import logging
import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from wholeword.errors import WholewordError
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.sources.source import WordList
from wholeword.keyboard.profile import Entry, Profile
from wholeword.text.case import caseless, runs_of

_SHARE = 0.15
_HALF_TRUST = 30  # words learned, at which they get half of the share
_FEW = 16  # up to which inserting words is faster than sorting all again
_LEAST_SPACING = 0.05  # the least share of a word's weight for its form with a space, and for that without
_log = logging.getLogger(__name__)


class LearnedWords:
    """A sorted copy of a profile. What the profile cannot take for now, as on a full disk, waits in memory."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._table: np.ndarray  # [words, 2]: counts and times
        self._unsaved: dict[str, Entry] = {}
        self.save_error: str | None = None
        self.changes = 0
        profile.has_changed()
        self._reload()

    def __contains__(self, word: str) -> bool:
        row = bisect_left(self._words, word)
        return self._words[row : row + 1] == [word]

    def refresh(self) -> None:
        """Take in what other sessions wrote."""
        with self._reported():
            if self._profile.has_changed():
                self._reload()

    def counts(self) -> dict[str, int]:
        return dict(sorted(zip(self._words, self._table[:, 0].tolist(), strict=True), key=lambda pair: -pair[1]))

    def add(self, words: Sequence[str]) -> None:
        self._change([(word, 1, time) for time, word in enumerate(words, int(self._table[:, 1].max(initial=0)) + 1)])

    def take_back(self, word: str) -> None:
        if word in self:
            self._change([(word, -1, 0)])

    def save(self) -> None:
        if self._unsaved:
            with self._reported():
                self._profile.change(self._unsaved.values())
                self._unsaved, self.save_error = {}, None

    def forget(self, words: Collection[str]) -> list[str]:
        """Forget every word that is or holds one of these, in any case. Gives those that were known."""
        keys = set(map(caseless, words))
        forms = [word for word in self._words if not keys.isdisjoint(runs_of(word))]
        self._profile.forget(forms)
        self._unsaved = {word: entry for word, entry in self._unsaved.items() if keys.isdisjoint(runs_of(word))}
        self._reload()
        return forms

    def mixed_into(self, context: Context) -> Context:
        if not self._words:
            return context
        speller, (counts, times) = context.spelled, self._table.T
        share = _SHARE * counts.sum() / (counts.sum() + _HALF_TRUST)
        lateness = 1 / (times.max() - times + _HALF_TRUST)
        weights = (counts / counts.sum() + lateness / lateness.sum()) * (share / 2 * math.exp(speller.log_share))
        spaced = context.known_total(" ") / max(context.known_total(""), 1e-30)
        spaced = min(max(spaced, _LEAST_SPACING), 1 - _LEAST_SPACING)
        tokens = self._spaced + self._words  # a space sorts before every letter
        shares = np.concatenate([spaced * weights, (1 - spaced) * weights])
        lists = *context.lists, WordList("recent", tokens, np.arange(len(tokens)), shares)
        kept = math.log1p(-share)
        return Context(
            lists, replace(speller, log_share=speller.log_share + kept), context.log_scale + kept, context.exact
        )

    def _change(self, changes: list[Entry]) -> None:
        _add_to(self._unsaved, changes)
        if len(changes) > _FEW or any(count < 0 for _, count, _ in changes):
            self._hold(zip(self._words, *self._table.T.tolist(), strict=True), changes)
        else:
            for word, count, time in changes:
                row = bisect_left(self._words, word)
                if word not in self:
                    self._words.insert(row, word)
                    self._spaced.insert(row, " " + word)
                    self._table = np.insert(self._table, row, 0, 0)
                self._table[row] = self._table[row, 0] + count, time
            self.changes += 1
        self.save()

    def _reload(self) -> None:
        self._hold(self._profile.entries(), self._unsaved.values())

    def _hold(self, entries: Iterable[Entry], changes: Iterable[Entry]) -> None:
        _add_to(by_word := {entry[0]: entry for entry in entries}, changes)
        kept = sorted(entry for entry in by_word.values() if entry[1] > 0)
        self._words = [word for word, _, _ in kept]
        self._spaced = [" " + word for word in self._words]
        self._table = np.array([entry[1:] for entry in kept], np.int64).reshape(-1, 2)
        self.changes += 1

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except WholewordError as error:
            if self.save_error is None:
                _log.warning("learning is not being saved: %s", error)
            self.save_error = str(error)


def _add_to(entries: dict[str, Entry], changes: Iterable[Entry]) -> None:
    for word, count, time in changes:
        _, old_count, old_time = entries.get(word, (word, 0, 0))
        entries[word] = word, old_count + count, max(old_time, time)
