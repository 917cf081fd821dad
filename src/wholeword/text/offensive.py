"""Slurs and obscenities: glin-profanity's lists, as amended in `offensive.toml`."""

import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files

import regex

from wholeword.text.case import caseless, runs_of


@cache
def offensive_in(language: str, is_sure: bool = True) -> Callable[[str], bool]:
    """A test of a word. Every language has borrowed the worst English ones; if it is in doubt, all count."""
    from glin_profanity.data.dictionary import DictionaryLoader

    amendments = tomllib.loads(files(__package__).joinpath("offensive.toml").read_text("utf-8"))
    words, kept, patterns = set[str](), set[str](), []
    english = amendments["en"] if language in ("en", "") or not is_sure else {}
    for own in (amendments["borrowed"], english, amendments.get(language, {})):
        words |= set(map(caseless, DictionaryLoader().get_words(own["list"]) if "list" in own else ()))
        kept |= set(map(caseless, own.get("kept", "").split()))
        patterns += own.get("also", "").split()
    words -= kept
    words |= {word + "s" for word in words if word.isascii() and len(word) > 2} - kept
    matches = regex.compile("|".join(patterns)).fullmatch

    def is_offensive(word: str) -> bool:
        key = caseless(word.strip())
        if key in kept:
            return False
        return any(run in words or matches(run) for run in (runs_of(key) if "'" in key else [key]) if run not in kept)

    return is_offensive
