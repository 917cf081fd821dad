"""The ways in which one word is written: its cases, apostrophes and accents."""

import unicodedata
from functools import lru_cache
from itertools import combinations

from wholeword.text.tokenizer import MAX_LETTERS, normalise

_STROKES = str.maketrans("øłđħı", "oldhi")  # accents that Unicode does not take apart


def fold(text: str) -> str:
    """Erase the differences of case and apostrophe, one character for one. It is part of the model format."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("ς", "σ")


def key_of(token: str) -> str:
    """What a token shares with its other cases, with or without its space."""
    return fold(token.removeprefix(" "))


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


def other_forms(token: str, start: str) -> list[str]:
    """Those that begin with `start`, as the token does."""
    word = token.removeprefix(" ")
    if start[-1:].islower() and word.isascii() and word.isalpha() and word[1:].islower():
        return []  # the usual case, and ten times as fast
    return [form for form in forms_of(token) if form != token and form.startswith(start)]


def caseless(text: str) -> str:
    """A wider key, for what must miss no form: by way of capitals, so that ß meets SS and ı meets I."""
    return normalise(key_of(fold(text).upper()))


def runs_of(word: str) -> list[str]:
    """The keys of a word and of what its apostrophes set apart: "l'andouille" holds "andouille", "Kemal'e" "kemal"."""
    key = caseless(word)
    parts = [key] if key.endswith("n't") or len(key) > 2 * MAX_LETTERS else key.split("'")  # "don't" holds no "Don"
    return ["'".join(parts[first:end]) for first, end in combinations(range(len(parts) + 1), 2)]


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
