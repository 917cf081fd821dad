"""Rewrite a page's tables and the figures beside it."""

from pathlib import Path

from experiments.grid import Grid
from experiments.pages import fill_tables
from experiments.plots import PLOTS
from experiments.tables import TABLES


def write_report(grid: Grid, page: Path) -> None:
    fill_tables(page, lambda name: TABLES[name](grid))
    (page.parent / "figures").mkdir(exist_ok=True)
    for name, plot in PLOTS.items():
        plot(grid).savefig(page.parent / "figures" / f"{name}.png", dpi=110)
