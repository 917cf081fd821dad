import pytest

import wholeword
from wholeword.text.files import read_documents, read_text

TEXT = "Příliš žluťoučký kůň běžel přes louku a dívka se za ním dlouho dívala.\nVečer se vrátil domů.\n" * 3


@pytest.mark.parametrize("text", ["plain words\n" * 40_000 + TEXT, "a" + "ž" * 300_000, "é", "a+b-c +AGE- d"])
def test_utf8_is_not_misjudged_from_its_start(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert read_text(tmp_path / "a.txt") == text


def test_bytes_that_do_not_decode_are_an_error(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"plain words\n" * 40_000 + b"caf\xe9\n")
    with pytest.raises(wholeword.WholewordError, match="--encoding"):
        read_text(tmp_path / "a.txt")
    assert read_text(tmp_path / "a.txt", "cp1252").endswith("café\n")


def test_a_folder_gives_its_text_files_and_reports_the_rest(tmp_path, caplog):
    files = {"b.txt": b"second", "a/deep.md": b"first", ".git/config": b"hidden", "c.png": bytes(range(256)), "d": b""}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    assert ["".join(chunks) for chunks in read_documents([tmp_path])] == ["first", "second"]
    assert len(caplog.messages) == 2
    assert "c.png is not plain text" in caplog.text
