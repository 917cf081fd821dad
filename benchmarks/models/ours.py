"""wholeword with default options, trained by its own command."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import wholeword


def train(text: Path, folder: Path, minutes: float, processes: int = 1, device: str = "cpu", **options: str) -> None:
    launcher = [sys.executable]
    if processes > 1:
        os.environ["OMP_NUM_THREADS"] = "1"
        launcher += [
            "-m",
            "torch.distributed.run",
            "--standalone",
            "--local-addr=127.0.0.1",
            f"--nproc-per-node={processes}",
        ]
    command = [*launcher, "-m", "wholeword", "train", text, "-o", folder / "model", "--minutes", str(minutes)]
    subprocess.run(
        [*command, "--device", device, *(f"--{name}={value}" for name, value in options.items())], check=True
    )


def load(folder: Path, **_: object) -> Callable[[str], float]:
    model = wholeword.load(folder / "model")
    return lambda text: sum(row.bits for row in model.score_stream([text]))
