"""Hyphenated words and e-mail addresses. They are several tokens each, and are offered whole."""

from collections.abc import Mapping
from functools import cached_property

import regex

from wholeword.text.case import fold
from wholeword.text.sorted_words import span_of

_PART = r"[\p{L}\p{N}\p{M}]{1,30}+"
COMPOUND = regex.compile(
    rf"(?<![\w.+-])(?:{_PART}(?:[._+-]{_PART}){{0,5}}@{_PART}(?:[.-]{_PART}){{1,5}}|(?=\d*\p{{L}}){_PART}(?:-{_PART}){{1,5}})"
)
MARKS = "-@._+"


class Compounds:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def starting(self, start: str) -> list[tuple[str, int]]:
        """Those that have this start, in any case, as some whole parts; with their counts."""
        keys, compounds = self._sorted
        span = range(*span_of(keys, key := fold(start)))
        return [
            (compounds[at], self._counts[compounds[at]]) for at in span if keys[at][len(key) : len(key) + 1] in MARKS
        ]

    @cached_property
    def _sorted(self) -> tuple[list[str], list[str]]:
        pairs = sorted(zip(map(fold, self._counts), self._counts, strict=True))
        return [key for key, _ in pairs], [compound for _, compound in pairs]
