"""Rewrite a page's tables, each between `<!-- NAME -->` and `<!-- end -->`, and the figures beside it."""

import re
from pathlib import Path

from experiments.grid import Grid
from experiments.plots import PLOTS
from experiments.tables import TABLES

_TABLE = re.compile(r"<!-- ([\w-]+) -->\n.*?<!-- end -->", re.DOTALL)


def write_report(grid: Grid, page: Path) -> None:
    def filled(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n\n{TABLES[match[1]](grid)}\n\n<!-- end -->"

    page.write_text(_TABLE.sub(filled, page.read_text("utf-8")), "utf-8")
    (page.parent / "figures").mkdir(exist_ok=True)
    for name, plot in PLOTS.items():
        plot(grid).savefig(page.parent / "figures" / f"{name}.png", dpi=110)
