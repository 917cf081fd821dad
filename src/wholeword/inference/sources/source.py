"""The shape of a source at one place in a text, and the kind that lists its words."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Protocol, Self

import numpy as np

from wholeword.network.kernels import IMPOSSIBLE
from wholeword.text.alphabet import Ints
from wholeword.text.frequencies import Frequencies
from wholeword.text.sorted_words import span_of
from wholeword.text.vocabulary import Vocabulary

Name = Literal["lexicon", "recent", "spelled", "pretrained"]  # as a suggestion shows it


class Source(Protocol):
    """Weights are shares of the base weight u, so over all the sources and all the words they add up to 1."""

    name: Name

    def log_weights(self, words: Sequence[str], prefixes: Sequence[str] = ()) -> list[float]:
        """The weight of each word, and then the mass of all the words under each prefix."""

    def best(self, prefix: str, count: int) -> list[str]:
        """The weightiest words that begin so."""


class WordList:
    """A source with a share for some of the `words`, which are sorted: for those at `ids`, which ascend."""

    def __init__(
        self, name: Name, words: Sequence[str], ids: Ints, shares: np.ndarray, index: Mapping[str, int] | None = None
    ) -> None:
        """`index` has each word's id. Without it, every word has a share."""
        self.name, self.words, self.ids, self.shares, self._index = name, words, ids, shares, index
        self._ids, self._shares = ids.data, shares.data  # which give Python's own numbers, and faster
        self._is_full = len(ids) == len(words)

    @classmethod
    def of(cls, name: Name, shares: Mapping[str, float]) -> Self:
        words = sorted(shares)
        own, index = (
            np.fromiter(map(shares.get, words), float, len(words)),
            dict(zip(words, range(len(words)), strict=True)),
        )
        return cls(name, words, np.arange(len(words)), own, index)

    @classmethod
    def of_training(cls, vocabulary: Vocabulary) -> Self:
        """Every training token, with its share of the training text."""
        return cls("lexicon", vocabulary.words, *vocabulary.frequencies, vocabulary.ids)

    @classmethod
    def of_listed(cls, listed: Frequencies) -> Self:
        return cls("spelled", listed.words, listed.ids, listed.values)

    def times(self, scale: float, words: Sequence[str], factors: np.ndarray) -> "WordList":
        """With every share scaled, and those of some distinct words by a factor each as well."""
        assert self._index is not None
        ids, shares = np.array([self._index.get(word, -1) for word in words], np.int64), self.shares * scale
        if len(shares):
            rows = self.ids.searchsorted(ids)
            found = (self.ids.take(rows, mode="clip") == ids).nonzero()
            shares[rows[found]] *= factors[found]
        return self.with_shares(shares)

    def with_shares(self, shares: np.ndarray) -> "WordList":
        return WordList(self.name, self.words, self.ids, shares, self._index)

    def log_weights(self, words: Sequence[str], prefixes: Sequence[str] = ()) -> list[float]:
        shares = *map(self.share, words), *map(self.total, prefixes)
        return [math.log(share) if share > 0 else IMPOSSIBLE for share in shares]

    def best(self, prefix: str, count: int) -> list[str]:
        first, end = self.span(prefix)
        rows: Iterable[int] = range(first, end)
        if count < end - first:
            rows = ((-self.shares[first:end]).argpartition(count)[:count] + first).tolist()
        return [self.words[self._ids[row]] for row in rows if self._shares[row] > 0]

    def share(self, word: str) -> float:
        if self._index is None:
            row = bisect_left(self.words, word)
            return self._shares[row] if row < len(self.words) and self.words[row] == word else 0.0
        if (at := self._index.get(word)) is None:
            return 0.0
        if self._is_full:
            return self._shares[at]
        row = bisect_left(self._ids, at)
        return self._shares[row] if row < len(self._ids) and self._ids[row] == at else 0.0

    def total(self, prefix: str) -> float:
        return self.total_in(span_of(self.words, prefix))

    def total_in(self, span: tuple[int, int]) -> float:
        """Of a span of `words`."""
        first, end = self._rows(*span)
        return sum(self._shares[first:end], 0.0) if end - first < 64 else float(self.shares[first:end].sum())

    def span(self, prefix: str) -> tuple[int, int]:
        """The rows of `ids` and `shares` whose words begin so."""
        return self._rows(*span_of(self.words, prefix))

    def _rows(self, first: int, end: int) -> tuple[int, int]:
        if first == end or self._is_full:
            return first, end
        return bisect_left(self._ids, first), bisect_left(self._ids, end)
