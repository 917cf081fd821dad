"""Replace a file in one step, so that a full disk or a kill leaves the old one whole, and no copy beside it."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

if sys.platform != "win32":
    import fcntl

_DRAFTS = f".{'[0-9a-f]' * 8}-{'[0-9a-f]' * 32}.part"
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_SECONDS_UNLOCKED = 60  # a draft is made before it is locked, and Windows has no such lock


@dataclass(frozen=True)
class Access:
    """Who may use a file."""

    mode: int
    group: int


def access_to(*paths: Path) -> tuple[Access, ...]:
    """Of those that exist."""
    found = [path.stat() for path in paths if os.path.isfile(path)]
    return tuple(Access(status.st_mode & 0o777, status.st_gid) for status in found)


def write_atomically(path: Path, data: bytes, sources: Sequence[Access] = ()) -> None:
    """The file is open to nobody who is kept from the one that it replaces, or from one of its `sources`."""
    target = path.resolve()
    remove_drafts(target.parent)
    if sys.platform == "linux":
        with suppress(OSError):  # not every file system has files with no name
            _write(target, data, sources, is_named=False)
            return
    _write(target, data, sources, is_named=True)


def try_writing(folder: Path) -> None:
    """tempfile takes Windows's refusal for a name that is in use, and tries two billion others."""
    draft = _draft_in(folder)
    os.close(os.open(draft, _NEW_FILE, 0o600))
    draft.unlink()


def remove_drafts(folder: Path) -> None:
    """Those that a kill left behind. One that is still being written is locked."""
    for draft in filter(os.path.isfile, folder.glob(_DRAFTS)):
        with suppress(OSError):
            status = draft.stat()
            is_stale = time.time() - status.st_mtime > _SECONDS_UNLOCKED
            if sys.platform != "win32":
                with draft.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                is_stale = is_stale or status.st_size > 0
            if is_stale:
                draft.unlink()


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid4().hex[:8]}-{uuid4().hex}.part"


def _write(target: Path, data: bytes, sources: Sequence[Access], is_named: bool) -> None:
    draft, replaced = _draft_in(target.parent), access_to(target)
    limits, mode = [*replaced, *sources], replaced[0].mode if replaced else 0o666
    for source in sources:
        mode &= source.mode | 0o700
    # Only where a file's group has rights of its own does it matter which group that is.
    groups = [limit.group for limit in limits if limit.mode >> 3 & 7 != limit.mode & 7]
    place, flags = (draft, _NEW_FILE) if is_named else (target.parent, os.O_WRONLY | getattr(os, "O_TMPFILE", 0))
    try:
        with open(os.open(place, flags, mode & 0o700 if groups else mode), "wb") as file:
            if sys.platform != "win32":
                with suppress(OSError):
                    fcntl.flock(file, fcntl.LOCK_EX)
                if replaced or groups:
                    _share(file.fileno(), mode, groups)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            if not is_named:  # only with a folder's descriptor, unused here, does os.link follow the link
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
            if sys.platform == "win32":  # which renames no open file
                file.close()
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _share(file: int, mode: int, groups: Sequence[int]) -> None:
    if groups:
        with suppress(OSError):
            os.fchown(file, -1, groups[0])
    if set(groups) - {os.fstat(file).st_gid}:
        everyone = mode >> 3 & mode & 7
        mode = mode & 0o700 | everyone << 3 | everyone
    with suppress(PermissionError):  # as on FAT, which has no modes
        os.fchmod(file, mode)
