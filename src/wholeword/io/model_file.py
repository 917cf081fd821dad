"""The model file: one safetensors file, with its settings as JSON metadata. Loading it runs no code."""

import json
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from wholeword.errors import WholewordError
from wholeword.io.atomic import Access, try_writing, write_atomically
from wholeword.io.files import UNREADABLE, unpacked
from wholeword.io.model_format import FORMAT_VERSION, Tensors, decode, encode
from wholeword.network.network import Network

_METADATA_KEY = "wholeword"
_NGRAM_MODEL = re.compile(rb"\\data\\\s+ngram|^mmap lm ")
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    SafetensorError,
    zlib.error,
)

Record = dict[str, Any]  # how the model was trained


def check_writable(path: Path) -> None:
    """Refuse a place that cannot be written, or that holds anything but a model."""
    try:
        if path.exists() and (not path.is_file() or path.stat().st_size) and _metadata(path) is None:
            raise WholewordError(f"{path} exists and is not a wholeword model; choose another output path")
        try_writing(path.resolve().parent)
    except OSError as error:
        raise WholewordError(f"cannot write {path}: {error.strerror}; choose another output path") from error


def save(path: Path, network: Network, record: Record, eight_bit: bool = False, sources: Sequence[Access] = ()) -> None:
    check_writable(path)
    settings, tensors = encode(network, eight_bit)
    metadata = {"format_version": FORMAT_VERSION, "settings": settings, "training": record}
    metadata["checksum"] = _checksum(metadata, tensors)
    try:
        write_atomically(path, safetensors.numpy.save(tensors, {_METADATA_KEY: json.dumps(metadata)}), sources)
    except OSError as error:
        raise WholewordError(f"cannot write {path}: {error.strerror}; choose another output path") from error


def is_unfinished(path: Path) -> bool:
    """Whether this is a model that training left early."""
    try:
        return bool(load(path)[1].get("unfinished"))
    except WholewordError:
        return False


def load(path: Path) -> tuple[Network, Record, int]:
    """The last is the file's format version."""
    try:
        if not path.is_fifo():  # which would wait for a writer
            path.open("rb").close()
    except OSError as error:
        raise WholewordError(f"cannot read {path}: {error.strerror}; give a file made by 'wholeword train'") from error
    text = _metadata(path)
    if text is None and path.is_file() and _is_an_ngram_model(path):
        raise WholewordError(f"{path} is an ARPA or KenLM file; run 'wholeword train' on the text that it came from")
    if text is None:
        raise WholewordError(f"{path} is not a wholeword model, or is cut short; give a file made by 'wholeword train'")
    try:
        metadata = json.loads(text)
        version = metadata["format_version"]
        if version <= FORMAT_VERSION:
            tensors = safetensors.numpy.load_file(path)
            if "checksum" in metadata and metadata.pop("checksum") != _checksum(metadata, tensors):
                raise ValueError("the checksum differs")
            return decode(version, metadata["settings"], tensors), dict(metadata["training"]), version
    except _DAMAGE as error:
        raise WholewordError(f"{path} is damaged; copy it again, or train a new model") from error
    raise WholewordError(f"{path} has format {version}, and this release reads {FORMAT_VERSION}; upgrade wholeword")


def _is_an_ngram_model(path: Path) -> bool:
    with suppress(*UNREADABLE), unpacked(path) as file:
        return _NGRAM_MODEL.search(file.read(4096)) is not None
    return False


def _checksum(metadata: dict[str, Any], tensors: Tensors) -> int:
    checksum = zlib.crc32(json.dumps(metadata, sort_keys=True).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(
            np.ascontiguousarray(tensors[name]).data, zlib.crc32(f"{name} {tensors[name].dtype}".encode(), checksum)
        )
    return checksum


def _metadata(path: Path) -> str | None:
    if not path.is_file():
        return None
    try:
        with safe_open(path, "numpy") as file:
            metadata: dict[str, str] = file.metadata() or {}
    except SafetensorError:
        return None
    return metadata.get(_METADATA_KEY)
