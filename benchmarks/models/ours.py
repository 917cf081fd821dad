"""wholeword with default options, trained by its own command."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import wholeword


def train(text: Path, folder: Path, minutes: float) -> None:
    command = [sys.executable, "-m", "wholeword", "train", text, "-o", folder / "model", "--minutes", str(minutes)]
    subprocess.run(command, check=True)


def load(folder: Path, minutes: float) -> Callable[[str], float]:
    model = wholeword.load(folder / "model")
    return lambda text: sum(row.bits for row in model.score_stream([text]))
