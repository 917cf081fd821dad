"""Train or score one model in a process of its own, so that its time and peak memory are its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from experiments.store import Row

_LAUNCHER = Path(__file__).with_name("launcher.py")
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


@dataclass(frozen=True)
class Entrant:
    name: str
    module: str  # in benchmarks.models
    options: dict[str, Any] = field(default_factory=dict)
    cores: int = 1  # to train on

    def but(self, **options: Any) -> Self:
        return replace(self, options=self.options | options)

    def train(self, text: Path, folder: Path) -> Row:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        _, cost = run_measured(self._command("train", folder, text), self.cores)
        size = sum(path.stat().st_size for path in folder.iterdir() if not path.is_symlink())
        # A one-core job is charged processor time, so that two of them can run side by side.
        seconds = cost["seconds"] if self.cores > 1 else cost["core_seconds"]
        return {"seconds": seconds, "cores": self.cores, "peak_mb": cost["peak_mb"], "file_mb": size / 1e6}

    def score(self, text: Path, folder: Path, cores: int = 1) -> Row:
        output, cost = run_measured(self._command("score", folder, text), cores)
        found = json.loads(output.splitlines()[-1])
        speed = found["words"] / max(found["seconds" if cores > 1 else "core_seconds"], 0.01)
        return {"bits_per_char": found["bits_per_char"], "words_per_second": speed, "peak_mb": cost["peak_mb"]}

    def _command(self, verb: str, folder: Path, text: Path) -> list[str | Path]:
        return [sys.executable, "-m", "benchmarks.job", verb, self.module, folder, text, json.dumps(self.options)]


def run_measured(command: list[str | Path], cores: int) -> tuple[str, Row]:
    """A command's output, and what it and its children cost."""
    environment = os.environ | dict.fromkeys(THREAD_LIMITS, str(cores))
    launched = [sys.executable, "-I", _LAUNCHER, *command]
    output, _, cost = subprocess.check_output(launched, env=environment, encoding="utf-8").rpartition("\0")
    return output, json.loads(cost)


def _core_seconds() -> float:
    return sum(os.times()[:4])


def main(verb: str, module: str, folder: str, text: str, options: str) -> None:
    model = import_module(f"benchmarks.models.{module}")
    if verb == "train":
        model.train(Path(text), Path(folder), **json.loads(options))
        return
    content, score = Path(text).read_text("utf-8"), model.load(Path(folder), **json.loads(options))
    began, core_began = time.monotonic(), _core_seconds()
    bits = score(content)
    times = {"seconds": time.monotonic() - began, "core_seconds": _core_seconds() - core_began}
    print(json.dumps({"bits_per_char": bits / len(content), "words": len(content.split()), **times}))


if __name__ == "__main__":
    main(*sys.argv[1:])
