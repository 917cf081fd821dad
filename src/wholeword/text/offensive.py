"""Slurs and obscenities: glin-profanity's lists, as amended in `offensive.toml`."""

import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files

import regex

from wholeword.text.case import caseless, runs_of


@cache
def offensive_in(language: str) -> Callable[[str], bool]:
    """A test of a word. English ones count in every language, since every word list has borrowed some."""
    from glin_profanity.data.dictionary import DictionaryLoader

    amendments = tomllib.loads(files(__package__).joinpath("offensive.toml").read_text("utf-8"))
    words, kept, patterns = set[str](), set[str](), []
    for own in (amendments["en"], amendments.get(language, {})):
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
        # Only English puts the word first: Turkish endings and French articles are no words of their own.
        return any(run in words or matches(run) for run in (runs_of(key) if "'" in key else [key]) if run not in kept)

    return is_offensive
