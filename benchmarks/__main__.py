"""Run wholeword beside its peers, and rewrite the tables and the plot of docs/benchmarks.md."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks import languages, scale
from benchmarks.arena import LARGE, Arena
from benchmarks.keyboard import tables as keyboard
from benchmarks.knowledge import tables as knowledge
from benchmarks.plan import BRIEF, CORPORA, Plan
from benchmarks.report import TABLES, against_peers, plot
from benchmarks.speech import tables as speech
from benchmarks.speed import Speed
from experiments.pages import fill_tables
from experiments.store import Store

ROOT = Path(__file__).parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--corpora", type=Path, default=ROOT.parent / "shared" / "data" / "corpora")
    parser.add_argument("--quick", action="store_true", help="one minute on each corpus; leaves the docs alone")
    parser.add_argument("--resume", action="store_true", help="keep wholeword's results so far, as the peers' are kept")
    options = parser.parse_args()
    for name in [f"{corpus}/train.txt" for corpus in CORPORA] + [f"{LARGE}/train.txt.gz", "en-aac/train.txt"] * (
        not options.quick
    ):
        if not (options.corpora / name).is_file():
            parser.error(f"{options.corpora} has no {name}; see 'The corpora' in docs/benchmarks.md")
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for lmplz

    results, scratch = ROOT / "benchmarks" / "results", ROOT / "build" / "benchmarks"
    our_scratch = scratch / "quick" if options.quick else scratch
    ours = Store((our_scratch if options.quick else results) / "wholeword.jsonl")
    if not options.resume:
        ours.path.unlink(missing_ok=True)
    plan = Plan(
        Arena(options.corpora, Store(results / "peers.jsonl"), scratch), Arena(options.corpora, ours, our_scratch)
    )

    if options.quick:
        plan.run_quick()
        print(against_peers(plan, BRIEF, ("valid",)))
        plot(plan).savefig(our_scratch / "bits-by-time.png", dpi=110)
        return
    plan.run()
    scale.run(plan)
    Speed(plan).run()
    keyboard.run(plan)
    knowledge.run(plan)
    languages.run(plan)
    speech.run(plan)
    fill_tables(ROOT / "docs" / "benchmarks.md", lambda name: TABLES[name](plan))
    plot(plan).savefig(ROOT / "docs" / "figures" / "bits-by-time.png", dpi=110)
    print(TABLES["peers"](plan))


if __name__ == "__main__":
    main()
