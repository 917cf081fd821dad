"""The ways in which one word is written: its cases, apostrophes and accents."""

import unicodedata
from functools import lru_cache

from wholeword.text.tokens import fold

_STROKES = str.maketrans("øłđħı", "oldhi")  # accents that Unicode does not take apart


@lru_cache(maxsize=1 << 14)
def forms_of(token: str) -> dict[str, bool]:
    """A token in its usual cases and with either apostrophe, itself first; and whether each keeps its case."""
    word = token.removeprefix(" ")
    space = token[: len(token) - len(word)]
    forms: dict[str, bool] = {}
    for cased in (word, *cases_of(word)):
        for form in (cased, cased.replace("'", "’"), cased.replace("’", "'")):
            if len(form) == len(word):
                forms.setdefault(space + form, cased == word)
    return forms


def cases_of(word: str) -> tuple[str, ...]:
    """Small letters, a capital first, and all capitals; then the same as Turkish pairs its i's."""
    cases = [(word.replace("İ", "i").lower(), word.upper())]
    if "İ" in word or "ı" in word:
        cases.append((word.replace("I", "ı").replace("İ", "i").lower(), word.replace("i", "İ").upper()))
    return tuple(form for small, large in cases for form in (small, large[:1] + small[1:], large))


@lru_cache(maxsize=1 << 12)
def plain_letter(letter: str) -> str:
    """Without its case or accents."""
    parts = unicodedata.normalize("NFD", fold(letter))
    return parts[0].translate(_STROKES) if all(map(unicodedata.combining, parts[1:])) else letter
