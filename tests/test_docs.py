"""Run the examples of the README and the usage page, with a short training time."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from wholeword.cli.main import run

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_examples_run(page, text, unseen_text, vectors_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text(text[:4000], "utf-8")
    Path("letter.txt").write_text(unseen_text[:200], "utf-8")
    shutil.copy(vectors_path, "vectors.txt")
    source = re.sub(r"(minutes[ =])2", r"\g<1>0.05", (ROOT / page).read_text("utf-8"))
    commands = re.findall(r"^\$ wholeword (.*)", source, re.MULTILINE)
    programs = re.findall(r"```python\n(.*?)```", source, re.DOTALL)
    assert commands
    assert programs
    for command in commands:
        assert run(shlex.split(command, comments=True)) == 0, command
    for program in programs:
        exec(program, {})
