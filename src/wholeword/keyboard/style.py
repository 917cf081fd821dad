"""Spell suggestions as the text before the cursor spells things."""

import unicodedata
from collections.abc import Callable

import regex

from wholeword.text.tokenizer import APOSTROPHES, normalise

_STYLE_REACH = 2000  # characters before the cursor that set the style of accents and apostrophes
_DECOMPOSED = 4  # the most code points that one character may have been typed as
_LONGEST = 200  # letters of a word whose typed form is searched for
_LAST_APOSTROPHE = regex.compile(rf"(?r)\p{{L}}([{APOSTROPHES}])(?=\p{{L}}|$)")


def as_typed(text: str, word: str) -> str:
    """The normalised `word` so far, as the raw `text` ends with it."""
    lengths = range(1, _DECOMPOSED * len(word) + 1) if len(word) <= _LONGEST else ()
    return word if text.endswith(word) else next((text[-n:] for n in lengths if normalise(text[-n:]) == word), word)


def style_of(text: str, word: str) -> Callable[[str], str]:
    """A function that respells the suggestions for the normalised `word`, at the end of the raw `text`."""
    tail, typed = text[-_STYLE_REACH - _DECOMPOSED * len(word) :], as_typed(text, word)
    is_decomposed = not unicodedata.is_normalized("NFC", tail) and unicodedata.is_normalized("NFD", typed)

    def respell(suggestion: str) -> str:
        start, rest = (typed, suggestion[len(word) :]) if suggestion.startswith(word) else ("", suggestion)
        if any(map(rest.count, APOSTROPHES)) and (apostrophe := _LAST_APOSTROPHE.search(tail)):
            rest = regex.sub(f"[{APOSTROPHES}]", apostrophe[1], rest)
        return start + (unicodedata.normalize("NFD", rest) if is_decomposed else rest)

    return respell
