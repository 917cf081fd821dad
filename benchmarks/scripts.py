"""Corpora in other scripts, cut from Debian packages."""

import gettext
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from wholeword.text.tokenizer import normalise

PACKAGES = {"zh-fortunes": "fortunes-zh", "th-office": "libreoffice-l10n-th", "hi-office": "libreoffice-l10n-hi"}
LANGUAGES = {f"{code[:2]}-office": f"libreoffice-l10n-{code}" for code in ("fr", "tr", "ko", "el", "fa", "th", "zh-cn")}
_BLOCKS = 100  # of neighbouring entries; a tenth of them go to valid and a tenth to test
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def _entries(root: Path, is_latin: bool) -> Iterator[str]:
    """Fortunes without their terminal colours, and translated messages without their shortcut marks."""
    for path in sorted(root.glob("usr/share/games/fortunes/*.u8")):
        yield from _COLOURS.sub("", path.read_text("utf-8")).split("\n%\n")
    for path in sorted(root.rglob("*.mo")):
        with path.open("rb") as file:
            messages = gettext.GNUTranslations(file)._catalog
        messages = [message for key, message in messages.items() if key]  # the empty key has the header
        yield from (re.sub("[~_]", "", message) for message in messages if is_latin or not message.isascii())


def build(name: str, folder: Path) -> Path:
    if (folder / "test.txt").exists():
        return folder
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", (PACKAGES | LANGUAGES)[name]], cwd=scratch, check=True)
        subprocess.run(["dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), scratch], check=True)
        entries = list(
            dict.fromkeys(normalise(entry) + "\n" for entry in _entries(Path(scratch), name[:2] in ("fr", "tr")))
        )
    splits: dict[str, list[str]] = {"train": [], "valid": [], "test": []}
    for place, entry in enumerate(entries):
        splits[{4: "valid", 9: "test"}.get(place * _BLOCKS // len(entries) % 10, "train")].append(entry)
    folder.mkdir(parents=True, exist_ok=True)
    for split, texts in splits.items():
        (folder / f"{split}.txt").write_text("".join(texts), "utf-8")
    return folder
