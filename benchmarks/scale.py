"""Train briefly on copies of a text, each with its letters permuted: python -m benchmarks.scale TEXT COPIES"""

import json
import random
import string
import sys
import tempfile
import time
from pathlib import Path

import wholeword
from experiments.store import Row

_MINUTES_A_COPY = 0.15  # enough to prepare, and to go through both stages


def measure(text: str, copies: int, folder: Path) -> Row:
    for copy in range(copies):
        letters = "".join(random.Random(copy).sample(string.ascii_lowercase, 26))
        (folder / f"{copy}.txt").write_text(
            text.translate(str.maketrans(string.ascii_letters, letters + letters.upper())), "utf-8"
        )
    began, steps = time.monotonic(), []
    minutes = 0.3 + _MINUTES_A_COPY * copies
    model = wholeword.train(folder, minutes=minutes, progress=lambda _: steps.append(time.monotonic()))
    model.save(folder / "model")
    return {
        "words": copies * len(text.split()),
        "distinct_tokens": model.info()["distinct_tokens"],
        "preparation_seconds": steps[0] - began,
        "steps": len(steps),
        "file_mb": (folder / "model").stat().st_size / 1e6,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(Path(sys.argv[1]).read_text("utf-8"), int(sys.argv[2]), Path(scratch))))
