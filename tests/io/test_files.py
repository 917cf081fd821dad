import pytest

import wholeword
from wholeword.io.files import read_documents, read_text

TEXT = "Příliš žluťoučký kůň běžel přes louku a dívka se za ním dlouho dívala.\nVečer se vrátil domů.\n" * 3


@pytest.mark.parametrize("text", ["plain words\n" * 40_000 + TEXT, "a" + "ž" * 300_000, "é", "a+b-c +AGE- d"])
def test_utf8_is_not_misjudged_from_its_start(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert read_text(tmp_path / "a.txt") == text


def test_bytes_that_do_not_decode_are_an_error(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"plain words\n" * 40_000 + b"caf\xe9\n")
    with pytest.raises(wholeword.WholewordError, match=r"line 40001 .*--encoding"):
        read_text(tmp_path / "a.txt")
    assert read_text(tmp_path / "a.txt", "cp1252").endswith("café\n")


ENGLISH = "It was the best of times, and there’s nothing that the people of the town would rather have.\n"


@pytest.mark.parametrize("text", [TEXT, ENGLISH * 6], ids=["Czech", "English"])
@pytest.mark.parametrize("before", [0, 50, 2000])
def test_a_stray_byte_in_utf8_is_refused_by_its_line(tmp_path, text, before):
    (tmp_path / "a.txt").write_bytes(text.encode() * before + b"caf\xe9 \n" + text.encode() * 50)
    with pytest.raises(wholeword.WholewordError, match=f"line {6 * before + 1} .*--encoding"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize("text", ["Señor Müller paid £5\n", "Déjà vu à Noël\n"])
def test_a_code_page_is_not_guessed_from_a_few_words(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, "cp1252")
    with pytest.raises(wholeword.WholewordError, match=r"line 1 .*--encoding"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ENGLISH * 3, "cp1252"),
        ("今天晚上我们一起去吃饭，然后看电影。" * 3, "gbk"),
        ("こんにちは、世界。", "iso2022_jp"),
    ],
)
def test_a_code_page_that_is_clear_is_read(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_text(text, encoding)
    assert read_text(tmp_path / "a.txt") == text


def test_linked_folders_are_read_once_and_broken_links_reported(tmp_path, caplog):
    for name in ("corpus", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(name, "utf-8")
    for name, target in {"b": "elsewhere", "c": "elsewhere", "loop": "corpus", "broken": "gone"}.items():
        (tmp_path / "corpus" / name).symlink_to(tmp_path / target)
    assert ["".join(chunks) for _, chunks in read_documents([tmp_path / "corpus"])] == ["corpus", "elsewhere"]
    assert "broken" in caplog.text


def test_a_folder_gives_its_text_files_and_reports_the_rest(tmp_path, caplog):
    files = {"b.txt": b"second", "a/deep.md": b"first", ".git/config": b"hidden", "c.png": bytes(range(256)), "d": b""}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    assert ["".join(chunks) for _, chunks in read_documents([tmp_path])] == ["first", "second"]
    assert len(caplog.messages) == 2
    assert "c.png is not plain text" in caplog.text
