"""Words that are never offered or generated."""

import os
from collections.abc import Callable, Iterable

from wholeword.errors import WholewordError
from wholeword.io.word_lists import read_entries
from wholeword.text.case import caseless, runs_of
from wholeword.text.tokenizer import normalise, units_of

Blocked = Iterable[str] | os.PathLike[str]
_MARGIN = 8  # characters before a phrase that show where it begins


def _key(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, units_of(caseless(text).replace("\ufe0f", "")))))


class Blocklist:
    """Make one and give it to many sessions; it never changes.

    An entry of several tokens, such as a Chinese word or a phrase, blocks its last token after the others.
    """

    def __init__(self, blocked: Blocked = (), encoding: str | None = None) -> None:
        """From words, or from the Path of a file with one on each line or in each row."""
        if isinstance(blocked, str):
            raise WholewordError(f"blocked is the string {blocked!r}; give a list of words, or a file as a Path")
        lines = read_entries(blocked, encoding) if isinstance(blocked, os.PathLike) else blocked
        entries = [normalise(line).strip() for line in lines]
        self._entries = set(map(_key, entries)) - {()}
        self._lengths = {len(entry) for entry in self._entries}
        self._reach = 2 * max(map(len, entries), default=0) + _MARGIN

    def after(self, text: str) -> Callable[[str], bool]:
        """A test of whether a word may not come after this text."""
        if not self._entries:
            return lambda _: False
        before = _key(text[-self._reach :]) if self._lengths - {1} else ()

        def is_blocked(word: str) -> bool:
            phrases = (before + _key(run) for run in runs_of(word.strip()))
            return any(phrase[-length:] in self._entries for phrase in phrases for length in self._lengths)

        return is_blocked


def as_blocklist(blocked: Blocked | Blocklist) -> Blocklist:
    return blocked if isinstance(blocked, Blocklist) else Blocklist(blocked)
