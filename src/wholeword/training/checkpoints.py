"""All that training needs to go on, as one safetensors file with a snapshot from each process."""

import json
import logging
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from wholeword.errors import WholewordError
from wholeword.io.atomic import Access, remove_drafts, write_atomically
from wholeword.training.distributed import Processes
from wholeword.training.optimizer import Snapshot

SECONDS_BETWEEN = 30.0

_VERSION = 2
_TREE = "wholeword checkpoint"  # the tensor that holds everything but the arrays, as JSON
_log = logging.getLogger(__name__)


class Checkpoints:
    """`run` names the text and the options, which a resumed run must share."""

    def __init__(self, path: Path, run: dict[str, Any], processes: Processes, sources: tuple[Access, ...] = ()) -> None:
        self._path, self._run, self._processes = path, json.loads(json.dumps(run)), processes
        self._sources = sources
        self._written = -np.inf

    def begin(self, resume: bool) -> Snapshot | None:
        """This process's snapshot, if there is one to go on from."""
        data = self._processes.gather(self._read() if self._processes.rank == 0 else b"")[0]
        if not resume:
            if data and self._processes.rank == 0:
                self._path.replace(_earlier_of(self._path))
                _log.warning(
                    "starting afresh, as --resume was not given; the last run is in %s", _earlier_of(self._path)
                )
            return None
        if not data:
            _log.warning("there is no %s to resume from; starting at the beginning", self._path)
            return None
        try:
            saved = _unpack(data)
            parts = [part.tobytes() for part in saved["parts"]]
            if saved["version"] != _VERSION or saved["checksums"] != list(map(zlib.crc32, parts)):
                raise ValueError("the checksums differ")
            changes = [_change(name, saved["run"][name], now) for name, now in self._run.items()]
        except (ValueError, LookupError, SafetensorError) as error:
            raise WholewordError(f"{self._path} is damaged or from another release; train without --resume") from error
        if any(changes):
            raise WholewordError(f"cannot resume: {', '.join(filter(None, changes))}; undo that, or leave out --resume")
        return _unpack(parts[self._processes.rank])

    def is_due(self) -> bool:
        return bool(self._processes.most(time.monotonic() - self._written >= SECONDS_BETWEEN))

    def write(self, snapshot: Snapshot) -> None:
        parts = self._processes.gather(_pack(snapshot))
        self._written = time.monotonic()
        if self._processes.rank:
            return
        whole = {"version": _VERSION, "run": self._run, "checksums": list(map(zlib.crc32, parts))}
        data = _pack(whole | {"parts": [np.frombuffer(part, np.uint8) for part in parts]})
        try:
            write_atomically(self._path, data, self._sources)
        except OSError as error:
            _log.warning("cannot write %s: %s; training goes on without it", self._path, error.strerror)

    def _read(self) -> bytes:
        remove_drafts(self._path.resolve().parent)
        try:
            data = self._path.read_bytes() if self._path.exists() else b""
        except OSError as error:
            raise WholewordError(f"cannot read {self._path}: {error.strerror}; choose another output path") from error
        if data and _TREE.encode() not in data[: 1 << 16]:
            raise WholewordError(f"{self._path} exists and is not a checkpoint; move it, or choose another output path")
        return data


def _earlier_of(path: Path) -> Path:
    return path.with_name(path.name + ".old")


def remove(path: Path) -> None:
    """Once the finished model is saved."""
    path.unlink(missing_ok=True)
    _earlier_of(path).unlink(missing_ok=True)


def _change(name: str, before: object, now: object) -> str:
    if before == now:
        return ""
    if " " in name:  # a checksum, such as that of the training text
        return f"the {name} has changed"
    before, now = ("not given" if value in (None, []) else value for value in (before, now))
    return f"{name} was {before} and is now {now}"


def _pack(snapshot: Snapshot) -> bytes:
    tensors: dict[str, np.ndarray] = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        tensors[name := str(len(tensors))] = np.array(array, order="C")
        return {"$": name}

    tree = json.dumps(snapshot, default=set_aside)
    return safetensors.numpy.save(tensors | {_TREE: np.frombuffer(tree.encode(), np.uint8)})


def _unpack(data: bytes) -> Snapshot:
    tensors = safetensors.numpy.load(data)

    def fetch(node: dict[str, Any]) -> Any:
        return tensors[node["$"]].copy() if "$" in node else node

    return dict(json.loads(tensors[_TREE].tobytes(), object_hook=fetch))
