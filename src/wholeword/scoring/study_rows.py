"""A study's rows, and what the usual names of its columns mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from wholeword.errors import WholewordError
from wholeword.io.tables import Table
from wholeword.text.tokenizer import normalise

# Matched against a name in small letters, without its spaces and punctuation.
POSITIONS = re.compile(
    r"pos|position|zone|wnum|iaid|ianum|(word|token)(n|no|nr|num|number|pos|position|idx|index|order)"
)
REGIONS = re.compile(r"(region|segment)(no|nr|num|number|id|index)?")
READERS = re.compile(r"(reader|sub|subj|subject|participant|worker|pp)(no|nr|num|number|id)?|recordingsessionlabel")
CONDITIONS = re.compile(r"cond|condition")

_WHOLE_NUMBER = re.compile(r"(-?\d{1,15}|\d{1,3}(?:[\s,.'’]\d{3}){1,4})(?:[.,]00?)?")

Key = tuple[str, ...]


class Word(NamedTuple):
    """One place in a text, with its row for each reader."""

    text: str
    rows: list[int]


@dataclass(frozen=True)
class Study:
    table: Table
    words: dict[int, str]  # by row, for the rows that have one
    keys: list[Key]  # each row's group
    groups: list[int]  # the columns of a key
    others: list[int]  # the columns that are neither the word nor a group

    @classmethod
    def of(cls, table: Table, column: str, groups: Sequence[str]) -> "Study":
        place, places, tidy = table.column(column), list(map(table.column, groups)), cache(normalise)
        keys, key = [], ("",) * len(groups)
        for row in table.rows:  # an empty group cell, as under merged cells, goes on from the row above
            own = tuple(tidy(row.cell(group)) or above for group, above in zip(places, key, strict=True))
            keys.append(key := key if own == key else own)
        words = {number: word for number, row in enumerate(table.rows) if (word := tidy(row.cell(place)))}
        if not words:
            raise WholewordError(f"{table.name} has no words in its column {column!r}; name another with --column")
        others = [other for other, name in enumerate(table.header.cells) if name and other not in (place, *places)]
        return cls(table, words, keys, places, others)

    def cell(self, row: int, column: int) -> str:
        return self.table.rows[row].cell(column)

    def number(self, row: int, column: int) -> int | None:
        if len(cell := self.cell(row, column)) < 16 and cell.isdecimal():
            return int(cell)
        match = _WHOLE_NUMBER.fullmatch(cell)
        return int(re.sub(r"[^-\d]", "", match[1])) if match else None

    def is_called(self, column: int, names: re.Pattern[str]) -> bool:
        return bool(names.fullmatch(re.sub(r"[\W_]", "", self.table.header.cell(column).lower())))

    def option(self, option: str, column: int) -> str:
        name = self.table.header.cell(column)
        return f"{option} {name}" if re.fullmatch(r"[\w.]+", name) else f'{option} "{name}"'

    def fault(self, row: int, message: str) -> WholewordError:
        return WholewordError(f"{self.table.name}, line {self.table.rows[row].line}: {message}")
