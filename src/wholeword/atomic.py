"""Replace a file in one step, so that a full disk or a kill leaves the old one whole."""

import os
import zlib
from pathlib import Path
from uuid import uuid4


def write_atomically(path: Path, data: bytes) -> None:
    target = path.resolve()
    draft = target.with_name(_draft_name(target, uuid4().hex))
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those that a kill left behind."""
    target = path.resolve()
    for draft in target.parent.glob(_draft_name(target, "*")):
        draft.unlink(missing_ok=True)


def _draft_name(target: Path, middle: str) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-{middle}.part"
