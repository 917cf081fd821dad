"""What a model remembers of its training words: their counts, the lexicon, the alphabet and the affixes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wholeword.counts.prefixes import PrefixCounts
from wholeword.text.alphabet import Alphabet, Ints
from wholeword.text.conventions import Conventions
from wholeword.text.tokenizer import fold, tokenize
from wholeword.text.typography import Typography
from wholeword.text.unigrams import Unigrams

_LEXICON_WEIGHT = 0.3  # the speller is mostly asked for words outside the lexicon
_MIN_LEXICON_COUNT = 3
_MIN_AFFIX_COUNT = 6
_MIN_CHARACTER_COUNT = 20
_SUFFIXES = (1, 2, 3, 4)
_PREFIXES = (2, 4, 6)
AFFIX_SLOTS = 2 + len(_SUFFIXES) + len(_PREFIXES)


def affixes_of(token: str) -> list[str]:
    """What the reader sees of a token: its shape, its folded form, its last letters and its first."""
    word = token.removeprefix(" ")
    case = "0" if word.isdigit() else "A" if word.isupper() else "Aa" if word[:1].isupper() else "a"
    folded = fold(word)
    affixes = [f"#{case}{len(token) - len(word)}", "=" + folded]
    affixes += [">" + folded[-length:] for length in _SUFFIXES if length < len(folded)]
    affixes += ["<" + folded[:length] for length in _PREFIXES if length < len(folded)]
    return affixes


@dataclass(frozen=True, eq=False)
class Vocabulary:
    counts: Mapping[str, int]  # every training token
    lexicon: Sequence[str]  # sorted, so that the words with one prefix are one slice
    affixes: Sequence[str]
    alphabet: Alphabet

    @classmethod
    def build(cls, counts: Mapping[str, int], lexicon_size: int, affix_count: int) -> Self:
        commonest = Counter(counts).most_common(lexicon_size)
        lexicon = [word for word, count in commonest if count >= _MIN_LEXICON_COUNT]
        lexicon = lexicon or [word for word, _ in commonest[:1]]
        seen: Counter[str] = Counter()
        for word, count in counts.items():
            for affix in affixes_of(word):
                seen[affix] += count
        affixes = [affix for affix, count in seen.most_common(affix_count) if count >= _MIN_AFFIX_COUNT]
        # In a short text a character is worth a symbol sooner.
        min_count = min(_MIN_CHARACTER_COUNT, 1 + sum(counts.values()) // 10_000)
        return cls(counts, sorted(lexicon), affixes, Alphabet.for_words(counts, min_count))

    def rows(self, tokens: Sequence[str]) -> Ints:
        """Each token's place in `words`, or −1."""
        return np.array([bisect_left(self.words, token) if token in self.counts else -1 for token in tokens], np.int64)

    def lexicon_rows(self, tokens: Sequence[str]) -> Ints:
        """Each token's place in the lexicon; for any other token, the place after the last."""
        return np.array([self._lexicon_index.get(token, len(self.lexicon)) for token in tokens], np.int64)

    def affix_rows(self, tokens: Sequence[str]) -> Ints:
        """[tokens, AFFIX_SLOTS]; the row after the last affix fills the empty slots."""
        return np.fromiter(chain.from_iterable(map(self._affix_row, tokens)), np.int64).reshape(-1, AFFIX_SLOTS)

    def has_seen(self, word: str) -> bool:
        """Whether the training text had this word, in any case."""
        return all(fold(token) in self.spellings for token in tokenize(self.typography.plain(word)))

    def is_common(self, word: str) -> bool:
        """Whether the lexicon has it, with or without a space."""
        return " " + word in self._lexicon_index or word in self._lexicon_index

    def space_between(self, previous: str, word: str) -> str:
        return self.conventions.space_between(self.counts, previous, word)

    def prefix_counts_for(self, views: NDArray[np.int64]) -> PrefixCounts:
        """Prefix counts from other counts of the same words, given as [views, words]."""
        return PrefixCounts(self.alphabet, self.words, np.sqrt(views) * np.where(self.is_rare, 1.0, _LEXICON_WEIGHT))

    @cached_property
    def words(self) -> list[str]:
        """Sorted, like the lexicon."""
        return sorted(self.counts)

    @cached_property
    def spellings(self) -> dict[str, tuple[str, ...]]:
        """For each folded word, the ways in which the training text wrote it."""
        found: dict[str, tuple[str, ...]] = {}
        for word in dict.fromkeys(token.removeprefix(" ") for token in self.counts):
            key = fold(word)
            found[key] = (*found.get(key, ()), word)
        return found

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.of(self.counts)

    @cached_property
    def typography(self) -> Typography:
        return Typography(self.counts)

    @cached_property
    def unigrams(self) -> Unigrams:
        return Unigrams(self.counts)

    @cached_property
    def characters(self) -> str:
        """All that the training text had, sorted; the alphabet has only the frequent ones."""
        return "".join(sorted(set("".join(self.words))))

    @cached_property
    def frequencies(self) -> tuple[Ints, np.ndarray]:
        """The places of `words`, and their shares of the training text."""
        return np.arange(len(self.words)), self._counts_in_order / self._counts_in_order.sum()

    @cached_property
    def rare_entropy(self) -> float:
        """In bits, of the training tokens outside the lexicon."""
        counts = self._counts_in_order[self.is_rare & (self._counts_in_order > 0)]
        return float(-(counts / counts.sum() * np.log2(counts / counts.sum())).sum())

    @cached_property
    def lexicon_places(self) -> Ints:
        return self.rows(self.lexicon)

    @cached_property
    def is_rare(self) -> NDArray[np.bool_]:
        """For each of `words`, whether it is outside the lexicon."""
        return ~np.bincount(self.lexicon_places, minlength=len(self.words)).astype(bool)

    @cached_property
    def prefix_counts(self) -> PrefixCounts:
        return self.prefix_counts_for(self._counts_in_order[None])

    @cached_property
    def lexicon_affix_rows(self) -> Ints:
        return self.affix_rows(self.lexicon)

    @cached_property
    def _counts_in_order(self) -> Ints:
        return np.array([self.counts[word] for word in self.words], np.int64)

    @cached_property
    def _lexicon_index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.lexicon)}

    @cached_property
    def _affix_index(self) -> dict[str, int]:
        return {affix: row for row, affix in enumerate(self.affixes)}

    @cached_property
    def _common_affix_rows(self) -> dict[str, list[int]]:
        """Of the lexicon words that have been read so far."""
        return {}

    def _affix_row(self, token: str) -> list[int]:
        if not (rows := self._common_affix_rows.get(token)):
            index = self._affix_index
            rows = [index[affix] for affix in affixes_of(token) if affix in index]
            rows += [len(index)] * (AFFIX_SLOTS - len(rows))
            if token in self._lexicon_index:
                self._common_affix_rows[token] = rows
        return rows
