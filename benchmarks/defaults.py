"""Train on each corpus with default options, as a user would, and measure the model on `valid`.

Results are added to benchmarks/results/defaults.jsonl as they come, and printed as the tables of docs/benchmarks.md.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import wholeword
from experiments.lab import passages
from experiments.store import Row, Store
from experiments.tables import percent, table
from wholeword.evaluation import guesses_at, places_in, play_text
from wholeword.measures import summarise
from wholeword.network.network import Network
from wholeword.text.files import read_text
from wholeword.text.tokens import fold, normalise

ROOT = Path(__file__).parent.parent
RUNS = {
    "fi-tdt": ("fi-tdt", []),
    "en-wiki": ("en-wiki", []),
    "en-chat": ("en-chat", []),
    "cs-novels": ("cs-novels", []),
    "cs-novels --without crf": ("cs-novels", ["--without", "crf"]),
}
_MINUTES = 5
_TYPED_WORDS = 4000
_LONG_WORDS = 2000


def train(text: Path, model: Path, options: list[str]) -> Row:
    command = [sys.executable, "-m", "wholeword", "train", text, "-o", model, "--minutes", str(_MINUTES), *options]
    began = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"training on {text} failed")
    return {
        "seconds": time.monotonic() - began,
        "peak_mb": usage.ru_maxrss / 1000,
        "file_mb": model.stat().st_size / 1e6,
    }


def typing(network: Network, text: str, beam: int) -> Row:
    return summarise(text, play_text(network, text, beam, None))


def long_unseen_words(network: Network, text: str) -> Row:
    """Unseen words of eight letters or more that are in the top 3 with three letters to go."""
    places = ((p, word) for p in places_in(network, text) if len(word := p.unit.strip()) >= 8)
    places = islice(((p, word) for p, word in places if not network.vocabulary.has_seen(word)), _LONG_WORDS)
    hits = []
    while block := list(islice(places, 100)):
        guesses = guesses_at(network, [(place, len(word) - 3, 3) for place, word in block], network.settings.beam)
        hits += [fold(word) in map(fold, offered) for offered, (_, word) in zip(guesses, block, strict=True)]
    return {"words": len(hits), "top3": sum(hits) / len(hits)}


def measure(path: Path, valid: Path) -> Row:
    model, text = wholeword.load(path), normalise(read_text(valid))
    network, sample = model.network, passages(text, _TYPED_WORDS)
    result = {
        "epochs": model.info()["epochs"],
        "bits_per_char": sum(row.bits for row in model.score_stream([text])) / len(text),
        "long_unseen": long_unseen_words(network, text),
        "whole": typing(network, sample, network.settings.beam),
    }
    if network.settings.has("crf"):
        before_crf = replace(network, settings=replace(network.settings, without=("crf",)))
        result["no_beam"] = typing(before_crf, sample, 0)
        result["beam"] = typing(before_crf, sample, network.settings.beam)
    return result


def print_tables(store: Store) -> None:
    runs = [store.one(run=name, stage="trained") | store.one(run=name, stage="measured") for name in RUNS]
    rows = {
        "bits per character": [f"{run['bits_per_char']:.3f}" for run in runs],
        "long unseen words in the top 3, %": [percent(run["long_unseen"]["top3"]) for run in runs],
        "epochs": [f"{run['epochs']:.1f}" for run in runs],
        "time, s": [f"{run['seconds']:.0f}" for run in runs],
        "peak memory, MB": [f"{run['peak_mb']:.0f}" for run in runs],
        "file, MB": [f"{run['file_mb']:.1f}" for run in runs],
    }
    print(table(["", *RUNS], [[name, *cells] for name, cells in rows.items()]), end="\n\n")
    stages = {"no_beam": "lexicon and recent words", "beam": "+ beam", "whole": "+ CRF stage"}

    def cell(run: Row, stage: str) -> str:
        return f"{percent(run[stage]['keystroke_savings'])} / {percent(run[stage]['reveal'])}" if stage in run else ""

    print(table(["", *RUNS], [[label, *(cell(run, stage) for run in runs)] for stage, label in stages.items()]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.defaults", description=__doc__)
    parser.add_argument("--corpora", type=Path, default=ROOT.parent / "shared" / "data" / "corpora")
    parser.add_argument("--results", type=Path, default=ROOT / "benchmarks" / "results" / "defaults.jsonl")
    options = parser.parse_args()
    store, models = Store(options.results), ROOT / "build" / "benchmarks"
    models.mkdir(parents=True, exist_ok=True)
    for name, (corpus, flags) in RUNS.items():
        if not store.rows(run=name, stage="trained"):
            result = train(options.corpora / corpus / "train.txt", models / f"{name}.ww", flags)
            store.add({"run": name, "stage": "trained"}, result)
    for name, (corpus, _) in RUNS.items():
        if not store.rows(run=name, stage="measured"):
            result = measure(models / f"{name}.ww", options.corpora / corpus / "valid.txt")
            store.add({"run": name, "stage": "measured"}, result)
    print_tables(store)


if __name__ == "__main__":
    main()
