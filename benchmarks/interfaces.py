"""Every interface on a tiny and a large input, in this tree and in the last release, taking turns."""

import compileall
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.job import THREAD_LIMITS
from experiments.pages import table
from experiments.store import Row

RELEASE = "b862602"
ROOT = Path(__file__).parent.parent


class Call(NamedTuple):
    label: str
    sizes: tuple[int, ...]  # words
    rounds: int = 3
    cores: int = 1


CALLS = {
    "key": Call("a key, after so many words", (10, 10_000), 7),
    "slow key": Call("its 99th percentile", (10, 10_000)),
    "fuzzy key": Call("a key with `fuzzy`", (10, 10_000)),
    "next_characters": Call("`next_characters`", (10, 10_000)),
    "predict": Call("`model.predict`", (10, 10_000)),
    "score": Call("`model.score`", (10, 10_000), 3),
    "score, 2 cores": Call("the same on two cores", (10, 10_000), 5, 2),
    "score by line": Call("the same `by_line`", (10, 5000)),
    "score_words": Call("`score_words`", (10, 1000)),
    "generate": Call("`generate`", (10, 300)),
    "evaluate": Call("`evaluate`", (10, 200)),
    "kenlm score": Call("KenLM's `score`, by sentence", (10, 2000)),
    "BaseScore": Call("`BaseScore`, word by word", (10, 500), 5),
    "ctc": Call("CTC decoding", (10, 80)),
    "http predict": Call("`POST /predict`", (10, 500)),
    "http score": Call("`POST /score`", (10, 5000)),
    "shell predict": Call("shell: `predict`", (10, 2000), 1),
    "shell score": Call("shell: `score`", (10, 10_000), 1),
    "shell table": Call("shell: `score --table`", (10, 2000), 1),
    "shell rescore": Call("shell: `rescore`, 5 hypotheses each", (10, 300), 1),
    "shell pipe": Call("shell: `pipe`, a request a word", (10, 300), 1),
    "shell train": Call("shell: `train`", (100, 3000), 1),
    "training": Call("training, 100,000 tokens of a long text", (0,), 1),
    "first run": Call("shell: the first `predict` after installing", (10,), 1),
}


def released_source(scratch: Path) -> Path:
    if not (folder := scratch / RELEASE).exists():
        folder.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder / "src"


def _released_model(source: Path, corpus: Path, scratch: Path) -> Path:
    """The release cannot read a newer file. A minute's training gives its model the full size."""
    if not (path := scratch / f"{RELEASE}.ww").exists():
        command = [sys.executable, "-P", "-m", "wholeword", "train", corpus / "train.txt", "-o", path, "--minutes", "1"]
        subprocess.run([*command, "--device", "cpu"], env=os.environ | {"PYTHONPATH": str(source)}, check=True)
    return path


def measure(names: list[str], model: Path, corpus: Path, audio: Path, scratch: Path) -> Iterator[Row]:
    """For each call and size, the median seconds of the release and of this tree."""
    sources = released_source(scratch), ROOT / "src"
    for source in sources:
        compileall.compile_dir(source, quiet=1)  # as an install does
    models = _released_model(sources[0], corpus, scratch), model
    for cores in sorted({CALLS[name].cores for name in names}):
        old, new = (_caller(*pair, [corpus, audio, scratch], cores) for pair in zip(sources, models, strict=True))
        with old as before, new as now:
            for name in (name for name in names if CALLS[name].cores == cores):
                call, own = CALLS[name], name.partition(",")[0]
                if call.rounds > 1:  # the first use builds tables
                    before(own, call.sizes[0], call.rounds), now(own, call.sizes[0], call.rounds)
                runs = [[(before(own, size, n), now(own, size, n)) for n in range(call.rounds)] for size in call.sizes]
                yield {"call": name, "seconds": [list(map(statistics.median, zip(*run, strict=True))) for run in runs]}


@contextmanager
def _caller(source: Path, model: Path, places: list[Path], cores: int) -> Iterator[Callable[..., float]]:
    environment = os.environ | dict.fromkeys(THREAD_LIMITS, str(cores)) | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-P", Path(__file__).with_name("calls.py"), model, *places]
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def call(*asked: object) -> float:
            print(json.dumps(asked), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call


def table_of(rows: list[Row]) -> str:
    def cells(size: int, before: float, now: float) -> list[str]:
        time = f"{now:.2f} s" if now >= 0.1 else f"{1000 * now:.1f} ms"
        return [f"{size:,}" if size else "", time, f"{before / now:.1f} ×"]

    lines = []
    for row in rows:
        call = CALLS[row["call"]]
        found = [cell for size, pair in zip(call.sizes, row["seconds"], strict=True) for cell in cells(size, *pair)]
        lines.append([call.label, *found, *[""] * (6 - len(found))])
    return table(["", *["words", "time", "speed-up"] * 2], lines)
