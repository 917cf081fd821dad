"""Markdown tables, and pages that hold each between `<!-- NAME -->` and `<!-- end -->`."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

_TABLE = re.compile(r"<!-- ([\w-]+) -->\n.*?<!-- end -->", re.DOTALL)


def fill_tables(page: Path, table_named: Callable[[str], str]) -> None:
    def filled(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n\n{table_named(match[1])}\n\n<!-- end -->"

    page.write_text(_TABLE.sub(filled, page.read_text("utf-8")), "utf-8")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def percent(share: float) -> str:
    return f"{100 * share:.1f}"
