"""Add surprisal to a table that has one word in each row."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

from wholeword.errors import WholewordError
from wholeword.network.network import Network
from wholeword.pipelines.tables import Table
from wholeword.surprisal import Surprisal, score_words

COLUMNS = ("bits", "unigram_bits", "seen")

_log = logging.getLogger(__name__)


def with_surprisal(
    network: Network, table: Table, column: str, groups: Sequence[str], position: str | None = None
) -> Iterator[str]:
    """The table's lines."""
    place = table.column(column)
    words, point = [row.cell(place) for row in table.rows], "," if table.has_decimal_commas(place) else "."

    @cache  # a study has each item once for each reader
    def scored(text: tuple[str, ...]) -> list[Surprisal]:
        if groups and _repeats_itself(text):
            _log.warning("%r… repeats itself; if those are several readers, add their column as a --group", text[:4])
        return score_words(network, text)

    added: list[list[str] | None] = [None] * len(words)
    for rows in _texts(table, words, groups):
        for row, found in zip(rows, scored(tuple(words[row] for row in rows)), strict=True):
            figures = (f"{bits:.4f}".replace(".", point) for bits in (found.bits, found.unigram_bits))
            added[row] = [*figures, "TRUE" if found.seen else "FALSE"]
    return table.lines_with(COLUMNS, added)


def _texts(table: Table, words: list[str], groups: Sequence[str]) -> Iterator[list[int]]:
    """The rows of each text. An empty group cell, as under merged cells, goes on from the row above."""
    places, keys = list(map(table.column, groups)), [("",) * len(groups)]
    for row in table.rows:
        keys.append(tuple(row.cell(place) or above for place, above in zip(places, keys[-1], strict=True)))
    runs_of: dict[tuple[str, ...], list[list[int]]] = {}
    for key, run in groupby((row for row, word in enumerate(words) if word), lambda row: keys[row + 1]):
        runs_of.setdefault(key, []).append(list(run))
    for key, runs in runs_of.items():
        if len({tuple(words[row] for row in run) for run in runs}) == 1:
            yield from runs  # the same text for another reader
        elif all(len(run) == 1 for run in runs):
            yield [row for (row,) in runs]  # sorted by position
        else:
            raise WholewordError(
                f"{table.name}, line {table.rows[runs[1][0]].line}: the group {' '.join(key)!r} comes again, and its "
                "words differ; keep each text's rows together, or add a --group that tells the texts apart"
            )


def _repeats_itself(words: Sequence[str]) -> bool:
    text = "".join(word + "\n" for word in words)
    is_periodic = (text + text).find(text, 1) < len(text)
    return len(words) >= 6 and (is_periodic or 2 * sum(a == b for a, b in pairwise(words)) >= len(words))
