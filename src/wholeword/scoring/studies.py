"""Add surprisal to a table that has one word in each row."""

from collections.abc import Iterator, Sequence
from functools import cache

from wholeword.io.tables import Table
from wholeword.network.network import Network
from wholeword.scoring.study_texts import texts_of
from wholeword.scoring.surprisal import score_words

COLUMNS = ("bits", "unigram_bits", "seen")


def with_surprisal(
    network: Network,
    table: Table,
    column: str,
    groups: Sequence[str],
    position: str | None = None,
    more: Sequence[str] = (),
) -> Iterator[str]:
    """The table's lines, with the COLUMNS and any `more` of a Surprisal's fields."""
    names = [*COLUMNS, *dict.fromkeys(more)]
    point = "," if table.has_decimal_commas(table.column(column)) else "."

    @cache  # a study has each item once for each reader
    def scored(text: tuple[str, ...]) -> list[list[str]]:
        rows = score_words(network, text, "entropy" in more)
        return [[_cell(getattr(row, name), point) for name in names] for row in rows]

    added: list[list[str] | None] = [None] * len(table.rows)
    for text in texts_of(table, column, groups, position):
        for word, cells in zip(text, scored(tuple(word.text for word in text)), strict=True):
            for row in word.rows:
                added[row] = cells
    return table.lines_with(names, added)


def _cell(value: float | bool, point: str) -> str:
    return str(value).upper() if isinstance(value, bool) else f"{value:.4f}".replace(".", point)
