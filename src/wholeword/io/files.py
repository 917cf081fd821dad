"""The one text reader: files, folders and standard input, as chunks of text."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from wholeword.errors import WholewordError

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"
MAX_LINE = 10_000_000  # characters, in a file that is read line by line
UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError)

_SAMPLE_BYTES = 1 << 18
_CHUNK_BYTES = 1 << 16
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
}
_KINDS = {"pdf": "a PDF", "wordprocessing": "a Word file", "spreadsheet": "a workbook", "image/": "an image"}
_log = logging.getLogger(__name__)


class NotTextError(WholewordError):
    """A file that is empty or binary. Inside a folder it is skipped."""


def name_of(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def read_chunks(path: PathLike, encoding: str | None = None, may_be_empty: bool = False) -> Iterator[str]:
    """Open a file and check its start at once; read the rest as it is asked for."""
    chunks = _chunks(path, encoding, may_be_empty)
    next(chunks)
    return chunks


def read_text(path: PathLike, encoding: str | None = None) -> str:
    return "".join(read_chunks(path, encoding))


def read_lines(path: PathLike, encoding: str | None = None, may_be_empty: bool = False) -> Iterator[str]:
    """The lines without their ends, whichever kind those are."""
    return lines_of(read_chunks(path, encoding, may_be_empty), name_of(path))


def lines_of(chunks: Iterable[str], name: str) -> Iterator[str]:
    line_ends, held = io.IncrementalNewlineDecoder(None, translate=True), ""
    for chunk in chunks:
        *lines, held = (held + line_ends.decode(chunk)).split("\n")
        if len(held) > MAX_LINE:
            raise WholewordError(f"{name} has a line of over {MAX_LINE:,} characters; check the file")
        yield from lines
    if line_ends.decode("", final=True) or held:
        yield held


def read_documents(paths: Iterable[PathLike], encoding: str | None = None) -> Iterator[tuple[PathLike, Iterator[str]]]:
    """Each file and its text. A folder gives its files in order of name, without the hidden ones."""
    for path in paths:
        if path == STANDARD_INPUT or not os.path.isdir(path):
            yield path, read_chunks(path, encoding)
            continue
        found = False
        for file in _files_in(Path(path), set()):
            try:
                yield file, read_chunks(file, encoding)
                found = True
            except NotTextError as error:
                _log.warning("skipped: %s", str(error).rpartition(";")[0])
        if not found:
            raise WholewordError(f"{path} holds no text files; give a folder that does")


def _files_in(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Links are followed, but into each folder only once."""
    visited.add(folder.resolve())
    try:
        for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
            if path.is_file():
                yield path
            elif not path.is_dir():
                _log.warning("skipped: %s is a broken link, or no ordinary file", path)
            elif path.resolve() not in visited:
                yield from _files_in(path, visited)
    except OSError as error:
        raise WholewordError(f"cannot read {error.filename}: {error.strerror}; check the path and the file") from error


@contextmanager
def unpacked(path: PathLike) -> Iterator[Any]:
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
        start = file.peek(16)
        unpack = next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), None)
        yield stack.enter_context(unpack(file)) if unpack else file


def _encoding_of(name: str, sample: bytes, named: str | None) -> str:
    import chardet  # a twentieth of a second, which `predict` can do without

    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, prefer_superset=True)
    kind = next((kind for mark, kind in _KINDS.items() if mark in (found["mime_type"] or "")), None)
    kind = "an RTF file" if sample.startswith(b"{\\rtf") else kind
    encoding = named or found["encoding"]
    if kind or not encoding:
        raise NotTextError(f"{name} is {f'{kind}, ' if kind else ''}not plain text; save it as text")
    if named:
        b"a".decode(named, "ignore")  # a LookupError for codecs such as base64, which make no text
        return named
    # What is in doubt must be valid UTF-8, or is refused at the first line that is not.
    is_sure = found["confidence"] > chardet.MINIMUM_THRESHOLD and not _is_mostly_utf8(sample)
    return encoding if is_sure or encoding.lower().startswith(("utf-16", "utf-32", "iso-2022", "iso2022")) else "utf-8"


def _is_mostly_utf8(sample: bytes) -> bool:
    """One stray byte rules UTF-8 out for chardet, which is then sure of a code page from the ASCII letters alone."""
    valid = sample.decode("utf-8", "ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) >= len(sample) - len(valid.encode())


def _chunks(path: PathLike, encoding: str | None, may_be_empty: bool) -> Iterator[str]:
    """The first chunk is empty, and comes once the file is known to be text."""
    name, line = name_of(path), 1
    try:
        with unpacked(path) as file:
            data = file.read(_SAMPLE_BYTES)
            encoding = _encoding_of(name, data, encoding) if data else "utf-8"
            decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(data).removeprefix("\ufeff")
            if "\0" in text:
                raise NotTextError(f"{name} is not plain text in {encoding}; save it as text, or name its --encoding")
            if not (text or may_be_empty or decoder.getstate()[0]):
                raise NotTextError(f"{name} is empty; give it some text")
            yield ""
            yield text
            while data := file.read(_CHUNK_BYTES):
                line += text.count("\n") or text.count("\r")
                text = decoder.decode(data)
                if "\0" in text:
                    raise WholewordError(f"{name} starts as text but goes on as binary data; save it as text")
                yield text
            line += text.count("\n") or text.count("\r")
            yield decoder.decode(b"", final=True)
    except LookupError as error:
        raise WholewordError(f"encoding {encoding!r} is unknown; give one such as utf-8 or cp1252") from error
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line += before.count(b"\n") or before.count(b"\r")
        raise WholewordError(
            f"{name}, line {line} is not valid {encoding}; mend that line, or name the file's --encoding, "
            "such as cp1252 for Western European text from Windows"
        ) from error
    except UNREADABLE as error:
        reason = getattr(error, "strerror", None) or error
        raise WholewordError(f"cannot read {name}: {reason}; check the path and the file") from error
