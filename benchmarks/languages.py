"""Seven languages, in this tree, in the last release and in Presage."""

import json
import sys
from functools import partial
from pathlib import Path

from benchmarks.interfaces import ROOT, released_source
from benchmarks.job import run_measured
from benchmarks.peers import PRESAGE
from benchmarks.plan import Plan, side_by_side
from benchmarks.scripts import LANGUAGES
from experiments.pages import percent, table
from experiments.store import Row

_NAMES = dict(zip(LANGUAGES, ["French", "Turkish", "Korean", "Greek", "Persian", "Thai", "Chinese"], strict=True))
_TYPISTS = ("presage", "release", "ours")


def result(plan: Plan, typist: str, corpus: str) -> Row:
    arena, key = plan.ours if typist == "ours" else plan.peers, {"languages": typist, "corpus": corpus}
    if not arena.store.rows(**key):
        source = released_source(arena.scratch) if typist == "release" else ROOT / "src"
        arguments: list[str | Path] = [arena.text(corpus, split) for split in ("train", "test")]
        arguments += [arena.model_folder(PRESAGE, corpus)] if typist == "presage" else []
        command = ["env", f"PYTHONPATH={source}:{ROOT}", sys.executable, ROOT / "benchmarks" / "keyboard" / "typist.py"]
        arena.store.add(key, json.loads(run_measured([*command, *arguments], 1)[0]))
    return arena.store.one(**key)


def run(plan: Plan) -> None:
    for corpus in LANGUAGES:
        plan.ours.text(corpus, "test")  # made once, before the jobs ask for it together
    side_by_side(partial(result, plan, typist, corpus) for typist in _TYPISTS for corpus in LANGUAGES)


def table_of(plan: Plan) -> str:
    def row(corpus: str) -> list[str]:
        runs = [result(plan, typist, corpus) for typist in _TYPISTS]
        keys, bits = (
            (percent(own["keystroke_savings"]) for own in runs),
            (f"{own['bits_per_char']:.3f}" for own in runs[1:]),
        )
        return [_NAMES[corpus], *keys, *bits]

    return table(["", "keys saved: Presage", "0.1.0", "now", "bits: 0.1.0", "now"], map(row, LANGUAGES))
