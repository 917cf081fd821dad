"""Read a CSV or TSV table as a spreadsheet or a script saved it, and give it back with more columns."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from wholeword.errors import WholewordError
from wholeword.io.files import PathLike, name_of, read_lines
from wholeword.text.tokenizer import normalise

_DELIMITERS = "\t,;|"
_HEADER_SEARCH = 20  # rows, which may hold a title
_DECIMAL_COMMA, _DECIMAL_POINT = re.compile(r"-?\d+,\d+"), re.compile(r"-?\d+\.\d+")
_NUMBER = re.compile(r"\s*-?\d[\d.,]*\s*")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    raw: str  # with its quotes, which are written back as they were
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    title: list[str]  # the lines before the header
    header: Row
    rows: list[Row]

    def column(self, name: str) -> int:
        cells = self.header.cells
        found = _places(cells, name)
        if len(found := [place for place in found if cells[place] == name] or found) > 1:
            raise WholewordError(f"{self.name} has {len(found)} columns called {name!r}; rename the others")
        if not found:
            raise WholewordError(f"{self.name} has no column {name!r}; choose one of {', '.join(cells)[:200]}")
        return found[0]

    def has_decimal_commas(self, text_column: int) -> bool:
        if self.delimiter == ",":
            return False
        cells = [cell for row in self.rows for place, cell in enumerate(row.cells) if place != text_column]
        commas, points = (sum(map(bool, map(kind.fullmatch, cells))) for kind in (_DECIMAL_COMMA, _DECIMAL_POINT))
        return commas > points

    def lines_with(self, names: Sequence[str], added: Sequence[Sequence[str] | None]) -> Iterator[str]:
        """`added` has cells that need no quotes, or None, for each row. A name that is taken gets a number."""
        width, ending, number = max(len(row.cells) for row in [self.header, *self.rows]), "", 1
        while any(_places(self.header.cells, name + ending) for name in names):
            ending = f"_{(number := number + 1)}"
        yield from self.title
        for row, more in zip([self.header, *self.rows], [[name + ending for name in names], *added], strict=True):
            cells = [row.raw, *[""] * (width - len(row.cells)), *(more or [""] * len(names))]
            yield self.delimiter.join(cells) if row.raw else ""


def read_table(path: PathLike, column: str, encoding: str | None = None) -> Table:
    """The header is the first line that has `column`, and the delimiter is the one that shows it."""
    name, lines = name_of(path), list(read_lines(path, encoding))
    start, delimiter, header = _find_header(lines, column, name)
    width = len(header)

    def plain() -> Iterator[Row]:
        for number, line in enumerate(lines[start:], start + 1):
            yield Row(number, line, line.split(delimiter) if width > 1 else [line])

    def is_regular() -> bool:
        return all(len(row.cells) == width for row in plain() if row.raw.strip())

    try:
        rows = list(_quoted_rows(lines, start, delimiter, name))
    except WholewordError:
        if any(len(row.cells) > width for row in plain()) or not (is_regular() or delimiter == "\t"):
            raise
        rows = list(plain())
    # A script may leave quotation marks bare. Read as quotes, two of them would swallow the rows between.
    long_rows, place = [row for row in rows if "\n" in row.raw], _places(header, column)[0]
    may_be_bare = long_rows and '"' not in rows[0].raw and is_regular()
    if may_be_bare and all(_is_several_rows(row, place, delimiter, name) for row in long_rows):
        rows = list(plain())
    if width == 1:  # so a comma is part of a word, and will need quotes
        rows = [_single_cell(row, delimiter) for row in rows]
    if long := next((row for row in rows if any(row.cells[len(rows[0].cells) :])), None):
        raise WholewordError(f"{name}, line {long.line} has more cells than the header; quote any with {delimiter!r}")
    return Table(name, delimiter, lines[:start], rows[0], rows[1:])


def _is_several_rows(row: Row, word_column: int, delimiter: str, name: str) -> bool:
    """For a quoted cell whose lines each have as many delimiters as a row. Real rows have their numbers in line."""
    lines = [line.split(delimiter) for line in row.raw.split("\n") if line.strip()]
    numbers = [[bool(_NUMBER.fullmatch(cell)) for cell in cells] for cells in zip(*lines, strict=False)]
    if any(map(any, numbers)) and len(numbers) > 1:
        return any(map(all, numbers))
    if "\n" not in row.cell(word_column):
        return False
    if delimiter == "\t":
        return True
    raise WholewordError(
        f"{name}, line {row.line} starts either a cell of several lines or a quotation of several rows; "
        "put the cell on one line, or save the table from a spreadsheet with all text quoted"
    )


def _single_cell(row: Row, delimiter: str) -> Row:
    cell = delimiter.join(row.cells)
    return Row(row.line, '"' + cell.replace('"', '""') + '"' if delimiter in cell else row.raw, [cell])


def _places(cells: Sequence[str], name: str) -> list[int]:
    def key(text: str) -> str:
        return normalise(text).strip().strip('"').casefold()

    return [place for place, cell in enumerate(cells) if key(cell) == key(name)]


def _find_header(lines: list[str], column: str, name: str) -> tuple[int, str, list[str]]:
    found = []
    for delimiter in ("," if ".csv" in name.lower() else "\t") + _DELIMITERS:  # the first is for a single column
        reader, start, fullest = csv.reader((line + "\n" for line in lines), delimiter=delimiter), 0, 0
        with suppress(csv.Error):
            for _, cells in zip(range(_HEADER_SEARCH), reader, strict=False):
                # After a row as full as this one, it would be a row whose word happens to be the column's name.
                own = sum(bool(cell.strip()) for cell in cells)
                if _places(cells, column) and own > fullest:
                    found.append((start, delimiter, cells))
                start, fullest = reader.line_num, max(fullest, own)
    if found:
        return min(found, key=lambda header: header[0])
    first = next((line for line in lines if line.strip()), "")
    raise WholewordError(f"{name} has no column {column!r}, and starts {first[:100]!r}; name one with --column")


def _quoted_rows(lines: list[str], start: int, delimiter: str, name: str) -> Iterator[Row]:
    reader, first = csv.reader((line + "\n" for line in lines[start:]), delimiter=delimiter, strict=True), start
    try:
        for cells in reader:
            yield Row(first + 1, "\n".join(lines[first : start + reader.line_num]), cells)
            first = start + reader.line_num
    except csv.Error as error:
        raise WholewordError(f"{name}, line {first + 1} has a stray quote or a huge cell; save it as CSV") from error
