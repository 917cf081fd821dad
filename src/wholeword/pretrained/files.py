"""Where a pretrained model's files are: in a folder, or on the Hugging Face hub and in its cache."""

import logging
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from wholeword.errors import WholewordError, check_installed

_KINDS = ("*.safetensors", "*.json", "*.txt", "*.model")  # no pickles, and no code
_COMMIT = re.compile(r"[0-9a-f]{40}")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_log = logging.getLogger(__name__)


def check_can_load(name: str) -> None:
    for package in ("torch", "transformers"):
        check_installed(
            package, f"the pretrained model {name}", "run pip install '.[pretrained]' in wholeword's folder"
        )


def pinned(name: str) -> tuple[str, str]:
    """A folder's full path and its checksum, or a name on the hub and its latest commit."""
    check_can_load(name)
    if os.path.isdir(name):
        return os.path.abspath(name), _checksum(Path(name))
    if not _HUB_NAME.fullmatch(name):
        raise WholewordError(f"there is no folder {name}; give a model's folder, or its name on the hub")
    from huggingface_hub import model_info

    with suppress(Exception):  # with no network, the cache may still have it
        return name, str(model_info(name).sha)
    return name, _snapshot(name, "main").name


def folder_of(name: str, revision: str) -> Path:
    check_can_load(name)
    if _COMMIT.fullmatch(revision):
        return _snapshot(name, revision)
    if not os.path.isdir(name) or _checksum(Path(name)) != revision:
        raise WholewordError(
            f"the pretrained model in {name} is gone or has changed; put it back, or run "
            "'wholeword train --from MODEL --pretrained FOLDER -o MODEL'"
        )
    return Path(name)


def _snapshot(name: str, revision: str) -> Path:
    from huggingface_hub import snapshot_download

    def fetch(from_cache: bool) -> Path:
        kinds = {"allow_patterns": list(_KINDS), "ignore_patterns": ["*/*"]}
        return Path(snapshot_download(name, revision=revision, local_files_only=from_cache, **kinds))

    with suppress(Exception):
        if any((folder := fetch(True)).glob("*.safetensors")) and any(folder.glob("tokenizer*")):
            return folder
    _log.warning("fetching the pretrained model %a at revision %s from the Hugging Face hub", name, revision)
    try:
        return fetch(False)
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's
        raise WholewordError(
            f"cannot fetch the pretrained model {name!a} ({type(error).__name__}); check its name and the network, "
            "or give a folder to 'wholeword train --pretrained'"
        ) from error


def _checksum(folder: Path) -> str:
    checksum = 0
    try:
        for path in sorted(path for kind in _KINDS for path in folder.glob(kind) if path.is_file()):
            with path.open("rb") as file:
                while block := file.read(1 << 24):
                    checksum = zlib.crc32(block, checksum)
    except OSError as error:
        raise WholewordError(f"cannot read {error.filename}: {error.strerror}; check the folder") from error
    return f"crc32 {checksum:08x}"
