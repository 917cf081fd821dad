"""Every predictor through one simulator: python -m benchmarks.keyboard.race MODEL PRESAGE KENLM TEXT"""

import json
import sys
import time
from pathlib import Path

import numpy as np

import wholeword
from benchmarks.keyboard.simulator import WORDS, Predict, line_alone
from benchmarks.models import presage, word_ngrams
from experiments.store import Row


def timed(predict: Predict, text: str, words: int = WORDS) -> Row:
    times = []

    def clocked(typed: str, k: int) -> list:
        began = time.perf_counter()
        found = predict(typed, k)
        times.append(1000 * (time.perf_counter() - began))
        return found

    measures = wholeword.measure(clocked, text, words)
    return measures | {"median_ms": np.median(times), "p99_ms": np.percentile(times, 99)}


def race(model: wholeword.Model, presage_folder: Path, kenlm_folder: Path, text: str) -> Row:
    typists = {
        "presage": presage.whole_words(presage.predictor(presage_folder, presage.SUGGESTIONS)),
        "kenlm": word_ngrams.predictor(kenlm_folder),
        "line": line_alone(model.session(learning=False).predict),
        "line_learning": line_alone(model.session().predict),
        "running": model.session().predict,
    }
    return {name: timed(predict, text) for name, predict in typists.items()}


if __name__ == "__main__":
    model, *folders, text = map(Path, sys.argv[1:])
    print(json.dumps(race(wholeword.load(model), *folders, text.read_text("utf-8"))))
