"""Korean syllables as the keys that type them on the usual two-set keyboard."""

import unicodedata
from functools import cache

_VOWELS = {"WA": "O-A", "WAE": "O-AE", "OE": "O-I", "WEO": "U-EO", "WE": "U-E", "WI": "U-I", "YI": "EU-I"}


def is_hangul(character: str) -> bool:
    return "가" <= character <= "힣" or "ㄱ" <= character <= "ㅣ"


@cache
def _keys(letter: str) -> tuple[str, ...]:
    names = (unicodedata.name(jamo).split()[-1] for jamo in unicodedata.normalize("NFD", letter))
    return tuple(key for name in names for key in _VOWELS.get(name, name).split("-"))


def keys_of(text: str) -> tuple[str, ...]:
    """By Unicode's names, which a consonant keeps at either end of a syllable. Any other character is its own key."""
    return tuple(key for character in text for key in (_keys(character) if is_hangul(character) else character))
