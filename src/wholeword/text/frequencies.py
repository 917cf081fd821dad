"""Word lists: how often words come in the language at large, or in the user's own lists."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wholeword.text.alphabet import Ints
from wholeword.text.case import key_of

_EM_STEPS = 30


@dataclass(frozen=True, eq=False)
class Frequencies:
    words: Sequence[str]  # sorted tokens, each folded and with a space
    centibels: NDArray[np.uint16]  # −100 · log₁₀ of each word's frequency

    @classmethod
    def of(cls, frequencies: Mapping[str, float]) -> Self:
        words = sorted(frequencies)
        levels = -100 * np.log10(np.fromiter(map(frequencies.__getitem__, words), float, len(words)))
        return cls(words, np.rint(levels).clip(0, 2000).astype(np.uint16))

    @cached_property
    def values(self) -> np.ndarray:
        return np.asarray(10 ** (self.centibels / -100))

    @cached_property
    def ids(self) -> Ints:
        return np.arange(len(self.words))

    @cached_property
    def sums(self) -> np.ndarray:
        """Of the frequencies before each word."""
        return np.concatenate([[0], self.values.cumsum()])

    def __contains__(self, token: str) -> bool:
        return self.row_of(token) >= 0

    def row_of(self, token: str) -> int:
        """Whatever its case and space; −1 if it is not listed."""
        row = bisect_left(self.words, key := " " + key_of(token))
        return row if row < len(self.words) and self.words[row] == key else -1

    def rows_of(self, tokens: Sequence[str]) -> Ints:
        return np.fromiter(map(self.row_of, tokens), np.int64, len(tokens))

    def frequency(self, token: str) -> float:
        return float(self.values[row]) if (row := self.row_of(token)) >= 0 else 0.0

    def weight_beside(self, counts: Mapping[str, int]) -> float:
        """The tokens that the lists count as: what predicts each token of a text best from its others, found by EM."""
        by_key = Counter[str]()
        for token, count in counts.items():
            by_key[key_of(token)] += count
        own, total = np.array(list(by_key.values())), by_key.total()
        listed, others, share = np.array(list(map(self.frequency, by_key))), (own - 1) / total, 0.5
        for _ in range(_EM_STEPS):
            share = float(own @ (share * listed / (share * listed + (1 - share) * others + 1e-30))) / total
        return max(total * share / (1 - min(share, 0.99)), 1.0)

    def commonest(self, count: int) -> dict[str, float]:
        rows = np.argsort(self.centibels, kind="stable")[:count]
        return dict(zip(map(self.words.__getitem__, rows.tolist()), self.values[rows].tolist(), strict=True))
