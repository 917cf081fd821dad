"""Add surprisal to a table that has one word in each row."""

from collections.abc import Iterator, Sequence
from functools import cache

from wholeword.network.network import Network
from wholeword.pipelines.tables import Table
from wholeword.pipelines.texts import texts_of
from wholeword.surprisal import Surprisal, score_words

COLUMNS = ("bits", "unigram_bits", "seen")


def with_surprisal(
    network: Network, table: Table, column: str, groups: Sequence[str], position: str | None = None
) -> Iterator[str]:
    """The table's lines."""
    point = "," if table.has_decimal_commas(table.column(column)) else "."

    @cache  # a study has each item once for each reader
    def scored(text: tuple[str, ...]) -> list[Surprisal]:
        return score_words(network, text)

    added: list[list[str] | None] = [None] * len(table.rows)
    for text in texts_of(table, column, groups, position):
        for word, found in zip(text, scored(tuple(word.text for word in text)), strict=True):
            figures = (f"{bits:.4f}".replace(".", point) for bits in (found.bits, found.unigram_bits))
            cells = [*figures, "TRUE" if found.seen else "FALSE"]
            for row in word.rows:
                added[row] = cells
    return table.lines_with(COLUMNS, added)
