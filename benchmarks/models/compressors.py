"""zpaq and PPMd. They learn as they read: a text's bits are size(train + text) − size(train)."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path


def _zpaq(data: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "text").write_bytes(data)
        command = ["zpaq", "add", "text.zpaq", "text", "-m5", "-t1"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return Path(folder, "text.zpaq").read_bytes()


def _ppmd(data: bytes, order: int) -> bytes:
    import pyppmd

    return pyppmd.compress(data, max_order=order, mem_size=1 << 30)


_COMPRESS = {"zpaq": _zpaq, "ppmd": _ppmd}


def train(text: Path, folder: Path, program: str, **options: int) -> None:
    (folder / "model").write_bytes(_COMPRESS[program](text.read_bytes(), **options))
    (folder / "training text").symlink_to(text.resolve())


def load(folder: Path, program: str, **options: int) -> Callable[[str], float]:
    known, size = (folder / "training text").read_bytes(), (folder / "model").stat().st_size
    return lambda text: 8 * (len(_COMPRESS[program](known + text.encode(), **options)) - size)
