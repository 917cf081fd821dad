"""Words that are never offered or generated."""

import csv
import os
import re
from collections.abc import Callable, Iterable

from wholeword.errors import WholewordError
from wholeword.io.files import name_of, read_lines
from wholeword.text.case import caseless, runs_of
from wholeword.text.tokenizer import normalise, units_of

Blocked = Iterable[str] | os.PathLike[str]
_MARGIN = 8  # characters before a phrase that show where it begins
_HEADERS = {"word", "words", "term", "terms", "phrase", "blocked"}
_REMARK = re.compile(r"\s#\s.*|^#\s.*")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e-?\d+)?%?")
_COUNTED = re.compile(rf"(.*\S)\s+{_NUMBER.pattern}")


def _key(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, units_of(caseless(text)))))


class Blocklist:
    """Make one and give it to many sessions; it never changes.

    An entry of several tokens, such as a Chinese word or a phrase, blocks its last token after the others.
    """

    def __init__(self, blocked: Blocked = (), encoding: str | None = None) -> None:
        """From words, or from the Path of a file with one on each line or in each row."""
        if isinstance(blocked, str):
            raise WholewordError(f"blocked is the string {blocked!r}; give a list of words, or a file as a Path")
        lines = _read(blocked, encoding) if isinstance(blocked, os.PathLike) else blocked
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


def _read(path: os.PathLike[str], encoding: str | None) -> list[str]:
    """Of a table, the column of words: the one so named, or else the first that is not numbers."""
    lines = [_REMARK.sub("", line) for line in read_lines(path, encoding, may_be_empty=True)]
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in lines))
    try:
        rows = {
            number: [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            for number, line in enumerate(lines, 1)
            if line.strip(delimiter + ' "')
        }
    except csv.Error as error:
        raise WholewordError(f"{name_of(path)} has a huge line; give one word on each") from error
    for number, row in rows.items():
        named = [place for place, cell in enumerate(row) if cell.lower() in _HEADERS]
        if any(row[1:]):
            if named:  # what comes before it is a title
                return ["".join(cells[named[0] : named[0] + 1]) for line, cells in rows.items() if line > number]
            break

    is_table = delimiter == "\t" or (len(rows) > 1 and len(set(map(len, rows.values()))) == 1)
    entries = []
    for number, row in rows.items():
        cells = [cell for cell in row if cell and not _NUMBER.fullmatch(cell)] or row[:1]
        if len(cells) > 1 and not is_table:
            raise WholewordError(
                f"{name_of(path)}, line {number} may be several words or a word and a note; give one on each line, "
                "or a header with a column called word"
            )
        entries.append(cells[0])
    # A number after every entry is a count, as in a frequency list.
    counted = [match[1] for entry in entries if (match := _COUNTED.fullmatch(entry))]
    return entries + counted * (len(counted) == len(entries))
