"""Run the pages' examples, with a short training time, and follow their links."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from wholeword.cli.main import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=lambda page: page.name)
def test_examples_run(page, text, unseen_text, vectors_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text(text[:4000], "utf-8")
    Path("letter.txt").write_text(unseen_text[:200], "utf-8")
    monkeypatch.setattr("wholeword.training.word_lists._DRAWN_WORDS", 2000)
    shutil.copy(vectors_path, "vectors.txt")
    source = re.sub(r"minutes([ =])2", r"epochs\g<1>3", page.read_text("utf-8"))
    for name, content in re.findall(r"```\w+ (\S+)\n(.*?)```", source, re.DOTALL):
        Path(name).write_text(content, "utf-8")
    commands = re.findall(r"^\$ wholeword ([^>\n]*)", source, re.MULTILINE)
    assert commands
    for command in commands:
        assert run(shlex.split(command, comments=True)) == 0, command
    for program in re.findall(r"```python\n(.*?)```", source, re.DOTALL):
        exec(program, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
