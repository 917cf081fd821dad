"""`wholeword score`"""

import csv
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

import click

import wholeword
from wholeword.cli.common import as_text, encoding_option, model_argument, print_json
from wholeword.errors import WholewordError

if TYPE_CHECKING:
    from wholeword.scoring.bits import WordScore

_FORMULA_STARTS = ("=", "+", "-", "@")


@click.command()
@model_argument
@click.argument("file", required=False)
@click.option("--by-line", is_flag=True, help="Judge each line on its own.")
@click.option("--total", is_flag=True, help="Print only the sum of the bits; with --by-line, one for each line.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, with character offsets.")
@click.option(
    "--documents", metavar="FIELD", help="Add bits per character and perplexity to each record of JSON Lines."
)
@click.option(
    "--cache/--no-cache",
    default=None,
    help="Let what the text repeats become cheap.  [default: on, but off for --by-line and --documents]",
)
@click.option("--table", metavar="FILE", help="Add three columns to this CSV or TSV, which has a word in each row.")
@click.option("--column", metavar="NAME", help="The table's column of words.  [default: word]")
@click.option("--group", metavar="NAME", multiple=True, help="A column that tells the texts apart. Repeatable.")
@click.option("--position", metavar="NAME", help="The column that numbers each text's words. By default found by name.")
@click.option("--add", type=click.Choice(["entropy", "punctuation_bits"]), multiple=True, help="One more column.")
@encoding_option
def score(
    model: str,
    file: str | None,
    by_line: bool,
    total: bool,
    as_json: bool,
    documents: str | None,
    cache: bool | None,
    table: str | None,
    column: str | None,
    group: tuple[str, ...],
    position: str | None,
    add: tuple[str, ...],
    encoding: str | None,
) -> None:
    """Give each word's surprisal in bits, as TSV.

    Without FILE, or with -, the text comes from standard input.
    """
    from wholeword.io.files import name_of, read_chunks, read_lines
    from wholeword.io.tables import read_table
    from wholeword.scoring.documents import with_scores
    from wholeword.scoring.studies import with_surprisal

    if table and (file or by_line or total or as_json or documents):
        raise WholewordError("--table prints that table; leave out FILE, --by-line, --total, --json and --documents")
    if not table and (column or group or position or add):
        raise WholewordError("--column, --group, --position and --add are for a table; name it with --table")
    if documents and (by_line or total):
        raise WholewordError("--documents prints each record with its scores; leave out --by-line and --total")
    loaded = wholeword.load(model)
    if (source := table or file or "-") == "-" and sys.stdin.isatty():
        raise WholewordError("there is no text to score; name a file, or pipe text in")
    network = loaded.network if (not documents if cache is None else cache) else loaded.network.without_cache
    if table:
        column, groups = as_text(column or "word"), list(map(as_text, group))
        study = read_table(table, column, encoding)
        _print_lines(with_surprisal(network, study, column, groups, position and as_text(position), add))
    elif documents:
        _print_lines(with_scores(network, read_lines(source, encoding), as_text(documents), name_of(source)))
    else:
        chunks = read_chunks(source, encoding)
        rows = loaded.score_stream(_ended(chunks) if total and by_line else chunks, by_line, cache=cache)
        _print_rows(rows, by_line, total, as_json)


def _print_rows(rows: Iterable["WordScore"], by_line: bool, total: bool, as_json: bool) -> None:
    if total:
        _print_totals(rows, by_line, as_json)
    elif as_json:
        for row in rows:
            print_json(asdict(row))
    else:
        writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
        writer.writerow(["word", "bits", "line"])
        writer.writerows((visible(row.word), f"{row.bits:.4f}", row.line) for row in rows)


def visible(word: str) -> str:
    """A word as a cell that stays on one line, and that a spreadsheet takes for text."""
    if unicodedata.category(word[0]) in ("Cc", "Zl", "Zp", "Cs") or word.startswith("\ufeff"):
        return word.encode("unicode_escape").decode()
    return "'" + word if word.startswith(_FORMULA_STARTS) else word


def _print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(line)


def _print_totals(rows: Iterable["WordScore"], by_line: bool, as_json: bool) -> None:
    start = 0
    for line, own in groupby(rows, lambda row: row.line if by_line else 1):
        bits, end = 0.0, start
        for row in own:
            bits, end = bits + row.bits, row.end
        if as_json:
            print_json({"bits": bits, "line": line, "start": start, "end": end})
        else:
            print(f"{bits:.4f}")
        start = end


def _ended(chunks: Iterable[str]) -> Iterator[str]:
    """With a line end after the last line, so that its total compares with the others'."""
    last = "\n"
    for last in filter(None, chunks):
        yield last
    if not last.endswith(("\n", "\r")):
        yield "\n"
