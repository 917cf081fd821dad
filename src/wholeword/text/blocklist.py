"""Words that are never offered or generated."""

import os
from collections.abc import Callable, Iterable

from wholeword.errors import WholewordError
from wholeword.text.files import read_lines
from wholeword.text.tokens import cut_units, fold, normalise

Blocked = Iterable[str] | os.PathLike[str]
_MARGIN = 8  # characters before a phrase that show where it begins


def _key(text: str) -> tuple[str, ...]:
    units = (unit.strip() for unit in cut_units(normalise(fold(text).casefold())))
    return tuple(filter(None, units))


class Blocklist:
    """Make one and give it to many sessions; it never changes.

    An entry of several tokens, such as a Chinese word or a phrase, blocks its last token after the others.
    """

    def __init__(self, blocked: Blocked = (), encoding: str | None = None) -> None:
        """From words, or from the Path of a file with one on each line."""
        if isinstance(blocked, str):
            raise WholewordError(f"blocked is the string {blocked!r}; give a list of words, or a file as a Path")
        lines = read_lines(blocked, encoding, may_be_empty=True) if isinstance(blocked, os.PathLike) else blocked
        # A spreadsheet may have put quotes and separators around a word. Capitals are not always one for one: ı, I.
        entries = [normalise(line).strip().strip('",;') for line in lines]
        self._entries = {_key(form) for entry in entries for form in (entry, entry.upper())} - {()}
        self._lengths = {len(entry) for entry in self._entries}
        self._reach = 2 * max(map(len, entries), default=0) + _MARGIN

    def after(self, text: str) -> Callable[[str], bool]:
        """A test of whether a word may not come after this text."""
        before = _key(text[-self._reach :]) if self._lengths - {1} else ()

        def is_blocked(word: str) -> bool:
            if not self._entries:
                return False
            phrases = (before + _key(form) for form in {word, fold(word).removesuffix("'s")})
            return any(phrase[-length:] in self._entries for phrase in phrases for length in self._lengths)

        return is_blocked


def as_blocklist(blocked: Blocked | Blocklist) -> Blocklist:
    return blocked if isinstance(blocked, Blocklist) else Blocklist(blocked)
