"""How a text is written: its case, its punctuation and its spacing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import regex

from wholeword.text.tokenizer import is_unspaced

_RARE = 0.002  # a share of tokens below which something is an accident
_SPACED = 0.25
_SENTENCE_MARK = regex.compile(r"\p{Terminal_Punctuation}")
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}…”%]+")


@dataclass(frozen=True)
class Conventions:
    has_small_letters: bool = True
    has_capitals: bool = True
    has_punctuation: bool = True
    spaces_every_script: bool = False  # as when Chinese has been cut into words

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> Self:
        """From the counts of a text's tokens."""
        small = capitals = marks = unspaced = spaced = 0
        for token, count in counts.items():
            small += count * (token != token.upper())
            capitals += count * (token != token.lower())
            if len(token) <= 4:
                marks += count * bool(_SENTENCE_MARK.search(token))
                unspaced += (own := count * is_unspaced(token))
                spaced += own * token.startswith(" ")
        rare = _RARE * sum(counts.values())
        return cls(small > rare, capitals > rare, marks > rare, spaced > _SPACED * unspaced)

    @property
    def has_both_cases(self) -> bool:
        return self.has_small_letters and self.has_capitals

    def runs_on(self, token: str) -> bool:
        """Whether this token is of a script in which no space need follow."""
        return not self.spaces_every_script and is_unspaced(token)

    def space_between(self, counts: Mapping[str, int], previous: str, word: str) -> str:
        """What the text of these counts would put between a token and a word that were given apart."""
        is_closing = _CLOSING.fullmatch(word) and counts.get(word[0], 0) >= counts.get(" " + word[0], 0)
        return "" if previous == "\n" or is_closing or (self.runs_on(previous) and self.runs_on(word)) else " "
