"""What a large profile costs: python -m benchmarks.keyboard.large_profile MODEL LEARNED TYPED"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import wholeword
from experiments.store import Row

_KEYS = 3000


def seconds(call: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def measure(model: wholeword.Model, learned: str, typed: str, profile: Path) -> Row:
    """The two sessions take turns at each key. A mean, since a profile's work comes at a word's first key."""
    with model.session(profile) as session:
        session.learn(learned)
        session.predict("a")
    opening = median(seconds(lambda: model.session(profile, learning=False).predict("a")) for _ in range(5))
    empty, full = model.session(learning=False), model.session(profile, learning=False)
    keys = [[seconds(session.predict, typed[:end]) for session in (empty, full)] for end in range(_KEYS)]
    empty_ms, full_ms = (1000 * mean(times) for times in zip(*keys, strict=True))
    phrases = 1000 * mean(seconds(full.phrases, typed[:end]) for end in range(_KEYS // 3))
    sizes = {"words": len(learned.split()), "file_mb": profile.stat().st_size / 1e6}
    return sizes | {"open_seconds": opening, "empty_ms": empty_ms, "full_ms": full_ms, "phrases_ms": phrases}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        texts = (Path(name).read_text("utf-8") for name in sys.argv[2:])
        print(json.dumps(measure(wholeword.load(sys.argv[1]), *texts, Path(scratch) / "profile")))
