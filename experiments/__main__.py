"""Run whatever has no result yet, then write the tables and plots of docs/experiments.md."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from experiments.grid import Grid, run_on_one_core

ROOT = Path(__file__).parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="has corpora/, vectors/")
    parser.add_argument("--results", type=Path, default=ROOT / "experiments" / "results")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--only", nargs="+", metavar="START", help="run the jobs whose names start so; write no page")
    options = parser.parse_args()

    grid = Grid(options.data, options.results, ROOT / "build" / "experiments" / options.results.name)
    jobs = [job for start in options.only or [""] for name, job in grid.jobs().items() if name.startswith(start)]
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(run_on_one_core, jobs))
    if not options.only:
        from experiments.report import write_report

        write_report(grid, ROOT / "docs" / "experiments.md")


if __name__ == "__main__":
    main()
