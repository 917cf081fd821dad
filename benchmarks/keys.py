"""Time each key of a passage, for wholeword and Presage in turn: python -m benchmarks.keys MODEL PRESAGE TEXT"""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np

import wholeword
from benchmarks.models.presage import predictor
from experiments.store import Row

_CONTEXT_WORDS = 10_000
_TYPED_WORDS = 200


def measure(model: wholeword.Model, presage: Path, text: str) -> Row:
    starts = [match.start() for match in re.finditer(r"\S+", text)]
    first = text.index("\n", starts[_CONTEXT_WORDS]) + 1
    context = text[:first]
    passage = text[first : starts[len(context.split()) + _TYPED_WORDS]]
    typists = {
        "fresh": (model.session().predict, ""),
        "long": (model.session().predict, context),
        "presage": (predictor(presage), ""),
    }
    for predict, before in typists.values():
        if not predict(before + "The"):
            raise RuntimeError("a predictor offers nothing")
    times = {name: [] for name in typists}
    for end in range(len(passage)):
        for name, (predict, before) in typists.items():
            typed, began = before + passage[:end], time.perf_counter()
            predict(typed)
            times[name].append(1000 * (time.perf_counter() - began))
    return {name: {"median_ms": np.median(ms), "p99_ms": np.percentile(ms, 99)} for name, ms in times.items()}


if __name__ == "__main__":
    print(json.dumps(measure(wholeword.load(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]).read_text("utf-8"))))
