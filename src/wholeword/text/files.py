"""The one text reader: files, folders and standard input, as chunks of text."""

import codecs
import gzip
import logging
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import chardet

from wholeword.errors import WholewordError

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"

_SAMPLE_BYTES = 1 << 18
_CHUNK_BYTES = 1 << 16
_log = logging.getLogger(__name__)


class NotTextError(WholewordError):
    """A file that is empty or binary. Inside a folder it is skipped."""


def read_chunks(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """Open a file and check its start at once; read the rest as it is asked for."""
    chunks = _chunks(path, encoding)
    next(chunks)
    return chunks


def read_text(path: PathLike, encoding: str | None = None) -> str:
    return "".join(read_chunks(path, encoding))


def read_documents(paths: Iterable[PathLike], encoding: str | None = None) -> Iterator[Iterator[str]]:
    """One document for each file. A folder gives its files in order of name, without the hidden ones."""
    for path in paths:
        if path == STANDARD_INPUT or not Path(path).is_dir():
            yield read_chunks(path, encoding)
            continue
        found = False
        for file in sorted(Path(path).rglob("*")):
            if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts):
                try:
                    yield read_chunks(file, encoding)
                    found = True
                except NotTextError as error:
                    _log.warning("skipped: %s", str(error).partition(";")[0])
        if not found:
            raise WholewordError(f"{path} holds no text files; give a folder that does")


def _open(path: PathLike) -> AbstractContextManager[IO[bytes] | BufferedIOBase]:
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if os.fspath(path).endswith(".gz") else open(path, "rb")


def _chunks(path: PathLike, encoding: str | None) -> Iterator[str]:
    """The first chunk is empty, and comes once the file is known to be text."""
    name = "standard input" if path == STANDARD_INPUT else os.fspath(path)
    try:
        with _open(path) as file:
            data = file.read(_SAMPLE_BYTES)
            if not data:
                raise NotTextError(f"{name} is empty; give it some text")
            encoding = encoding or chardet.detect(data, max_bytes=_SAMPLE_BYTES)["encoding"]
            if encoding is None:
                raise NotTextError(f"{name} is not plain text; save it as text, or name its --encoding")
            # A file that starts as ASCII most often goes on as UTF-8.
            encoding = "utf-8-sig" if codecs.lookup(encoding).name in ("ascii", "utf-8") else encoding
            decoder = codecs.getincrementaldecoder(encoding)()
            yield ""
            while data:
                yield decoder.decode(data)
                data = file.read(_CHUNK_BYTES)
            yield decoder.decode(b"", final=True)
    except LookupError as error:
        raise WholewordError(f"encoding {encoding!r} is unknown; give one such as utf-8 or cp1252") from error
    except UnicodeError as error:
        raise WholewordError(f"{name} is not all valid {encoding}; name its real --encoding") from error
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise WholewordError(f"cannot read {name}: {reason}; check the path and the file") from error
