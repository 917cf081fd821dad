"""The ways in which one word is written: its cases, apostrophes and accents."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Self

import regex

from wholeword.text.sorted_words import span_of
from wholeword.text.tokenizer import APOSTROPHES, MAX_LETTERS, normalise

_STROKES = str.maketrans("øłđħı", "oldhi")  # accents that Unicode does not take apart
_GREEK_ACCENTS = regex.compile(r"(?<=\p{Greek}\p{M}*)[\u0300\u0301\u0313\u0314\u0342]")
_LAST_SIGMA = regex.compile(r"(?<=\p{L})σ$")
_SHORTEST_PART = 4  # letters; shorter ones are mostly articles and endings
_DOTLESS = 0.05  # for each word


def fold(text: str) -> str:
    """Erase the differences of case and apostrophe, one character for one. It is part of the model format."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("ς", "σ")


def key_of(token: str) -> str:
    """What a token shares with its other cases, with or without its space."""
    return fold(token.removeprefix(" "))


def caseless(text: str) -> str:
    """A wider key, for what must miss no form: by way of capitals, so that ß meets SS, ı meets I and ά meets Α."""
    return normalise(key_of(_PLAIN.upper(fold(text))))


def runs_of(word: str) -> list[str]:
    """The keys of a word and of what its apostrophes set apart: "l'andouille" holds "andouille", "Kemal'e" "kemal"."""
    key = caseless(word)
    parts = [key] if key.endswith("n't") or len(key) > 2 * MAX_LETTERS else key.split("'")  # "don't" holds no "Don"
    return ["'".join(parts[first:end]) for first, end in combinations(range(len(parts) + 1), 2)]


def parts_of(token: str) -> list[str]:
    """The words that an apostrophe sets apart, as tokens: " entreprise" of "l'entreprise", " Ankara" of "Ankara'da"."""
    if not ("'" in token or "’" in token) or fold(token).endswith("n't"):
        return []
    return [" " + part for part in regex.split("['’]", token.removeprefix(" ")) if len(part) >= _SHORTEST_PART]


@dataclass(frozen=True)
class Case:
    """Python has Unicode's special casing, but not its rules for Turkish, nor CLDR's for Greek."""

    is_turkic: bool = False
    characters: str = ""  # that words are mostly made of

    @classmethod
    def of(cls, language: str, words: Sequence[str], characters: str) -> Self:
        """With no language, from how many words have a dotless i."""
        if language:
            return cls(language in ("tr", "az"), characters)
        letters = "".join(words)
        return cls(letters.count("ı") + letters.count("İ") > _DOTLESS * len(words), characters)

    def upper(self, text: str) -> str:
        """Greek capitals have no accents."""
        text = (text.replace("i", "İ") if self.is_turkic else text).upper()
        return text if text.isascii() else normalise(_GREEK_ACCENTS.sub("", unicodedata.normalize("NFD", text)))

    def lower(self, text: str) -> str:
        return (text.replace("I", "ı") if self.is_turkic else text).replace("İ", "i").lower()

    def key(self, word: str) -> str:
        """What a word shares with all that look the same in capitals."""
        return fold(self.lower(self.upper(word)))

    def title(self, word: str) -> str:
        """Only its first letter changes."""
        return ("İ" if self.is_turkic and word[:1] == "i" else word[:1].title()) + word[1:]

    def variants(self, words: Sequence[str], space: str, typed: str) -> dict[str, bool]:
        """The starts of some sorted words that differ from the typed letters in case alone, or by an apostrophe.

        Each says whether its letters are just as they were typed.
        """
        found = {}
        paths = [(space, span_of(words, space), 0, True)]
        while paths:
            prefix, span, done, is_same = paths.pop()
            if done >= len(typed):
                found[prefix] = is_same
                continue
            for letter, length, keeps_case in self._letters(
                typed[done : done + 2], bool(done) and prefix[-1] not in APOSTROPHES
            ):
                if (own := span_of(words, prefix + letter, *span))[0] < own[1]:
                    paths.append((prefix + letter, own, done + length, is_same and keeps_case))
        return found

    @lru_cache(maxsize=1 << 14)  # noqa: B019, as there are few of these and they are small
    def _letters(self, typed: str, may_add_apostrophe: bool) -> list[tuple[str, int, bool]]:
        """What the first of two typed letters may stand for, how many of them that takes, and if it is the same."""
        first = typed[0]
        if first in APOSTROPHES:
            return [(own, 1, True) for own in APOSTROPHES]
        others = {self.lower(first), self.title(first), first.replace("ς", "σ"), first.replace("σ", "ς")}
        letters = {own: 1 for own in others if len(own) == 1}
        if first.isupper():
            capitals = ((own, self.upper(own)) for own in self.characters + "ßς")
            letters |= {own: len(large) for own, large in capitals if large[:2] in (first, typed) or large[:1] == typed}
        letters |= dict.fromkeys(APOSTROPHES, 0) if may_add_apostrophe else {}
        return [(own, length, own == first) for own, length in (letters | {first: 1}).items()]


def with_final_sigma(word: str) -> str:
    """The speller takes σ and ς for one letter."""
    return word if word.isascii() else _LAST_SIGMA.sub("ς", word.replace("ς", "σ"))


@lru_cache(maxsize=1 << 12)
def plain_letter(letter: str) -> str:
    """Without its case or accents."""
    parts = unicodedata.normalize("NFD", fold(letter))
    return parts[0].translate(_STROKES) if all(map(unicodedata.combining, parts[1:])) else letter


_PLAIN = Case()
