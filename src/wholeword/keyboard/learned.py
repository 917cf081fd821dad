"""The words that a user taught a session, and their part in the dynamic vocabulary.

They take a share of the speller's weight, which is the network's own estimate that a rare word comes next. Half of
that share goes by how often each was typed, and half by how lately.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wholeword.decoding.context import Context, Source
from wholeword.keyboard.profile import Profile
from wholeword.text.tokens import fold, normalise

_SHARE = 0.15
_HALF_TRUST = 30  # words learned, at which they get half of the share
_FEW = 16  # up to which inserting words is faster than reading all again
_LEAST_SPACING = 0.05  # the least share of a word's weight for its form with a space, and for that without


class LearnedWords:
    """A sorted copy of a profile."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._table: np.ndarray  # [words, 2]: counts and times
        self.changes = 0
        self.refresh()

    def refresh(self) -> None:
        """Take in what other sessions wrote."""
        if self._profile.has_changed():
            self._reload()

    def counts(self) -> dict[str, int]:
        return dict(sorted(zip(self._words, self._table[:, 0].tolist(), strict=True), key=lambda pair: -pair[1]))

    def add(self, words: Sequence[str]) -> None:
        timed = [(word, time) for time, word in enumerate(words, int(self._table[:, 1].max(initial=0)) + 1)]
        self._profile.add(timed)
        if len(words) > _FEW:
            self._reload()
            return
        for word, time in timed:
            row = bisect_left(self._words, word)
            if self._words[row : row + 1] != [word]:
                self._words.insert(row, word)
                self._spaced.insert(row, " " + word)
                self._table = np.insert(self._table, row, 0, 0)
            self._table[row] = self._table[row, 0] + 1, time
        self.changes += 1

    def take_back(self, word: str) -> None:
        self._profile.take_back(word)
        self._reload()

    def forget(self, words: Sequence[str]) -> set[str]:
        """Forget each in every case, and with 's. Gives the forms that were known."""
        keys = {_key(normalise(word).strip()) for word in words}
        forms = {word for word in self._words if _key(word) in keys or _key(word).removesuffix("'s") in keys}
        self._profile.forget(forms)
        self._reload()
        return forms

    def mixed_into(self, context: Context) -> Context:
        if not self._words:
            return context
        counts, times = self._table.T
        share = _SHARE * counts.sum() / (counts.sum() + _HALF_TRUST)
        lateness = 1 / (times.max() - times + _HALF_TRUST)
        weights = (counts / counts.sum() + lateness / lateness.sum()) * (share / 2 * math.exp(context.log_escape))
        spaced = context.known_total(" ") / max(context.known_total(""), 1e-30)
        spaced = min(max(spaced, _LEAST_SPACING), 1 - _LEAST_SPACING)
        tokens = self._spaced + self._words  # a space sorts before every letter
        learned = Source(tokens, np.arange(len(tokens)), np.concatenate([spaced * weights, (1 - spaced) * weights]))
        return replace(context, recent=learned.plus(context.recent), log_escape=context.log_escape + math.log1p(-share))

    def _reload(self) -> None:
        entries = self._profile.entries()
        self._words = [word for word, _, _ in entries]
        self._spaced = [" " + word for word in self._words]
        self._table = np.array([entry[1:] for entry in entries], np.int64).reshape(-1, 2)
        self.changes += 1


def _key(word: str) -> str:
    return fold(fold(word).upper())  # by way of capitals, so that ß meets SS and ı meets I
