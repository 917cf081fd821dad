"""Every kind of file, however it was saved and whatever it holds."""

import bz2
import gzip
import io
import lzma
import os
import re
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from tests.processes import shell
from wholeword.io.files import read_documents, read_lines, read_text
from wholeword.io.nbest import read_nbest
from wholeword.io.tables import read_table
from wholeword.io.vectors import read_vectors
from wholeword.text.tokenizer import normalise

CZECH = "Příliš žluťoučký kůň běžel přes louku a dívka se za ním dlouho dívala. Večer se vrátil domů šťastný."
FINNISH = "Hyvää päivää, sanoi äiti ja lähti yöllä kävelemään järven jäälle. Tytöt söivät leipää pöydän ääressä."
RUSSIAN = "Вечером девочка долго смотрела в окно, а потом вышла во двор и позвала свою старую собаку домой."


def text_of(path):
    return normalise(read_text(path))


def vectors_of(path):
    return (found := read_vectors(path, 99)).words, found.values.tolist()


def table_of(path):
    return [list(map(normalise, row.cells)) for row in read_table(path, "word").rows]


def blocked_by(path):
    return list(map(wholeword.Blocklist(path).after(""), f"{CZECH} {FINNISH} {RUSSIAN}".split()))


# Each reader, with a file's first line and the form of a line for each word.
READERS = {
    text_of: ("", "{1}\n"),
    vectors_of: ("", "{1} {0} 0.5\n"),
    read_nbest: ("", "a-{0} {1}\n"),
    table_of: ("word;n\n", "{1};{0}\n"),
    blocked_by: ("", "{1}\n"),
}
WAYS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode("utf-16")),
    "bz2": lambda text: bz2.compress(text.encode()),
}


def content_for(reader, sentence):
    header, form = READERS[reader]
    return header + "".join(form.format(*pair) for pair in enumerate(sentence.split()))


def word_file():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<w:document>See you tomorrow</w:document>")
    return data.getvalue()


BINARIES = {
    "a PDF": b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\nBT (See you tomorrow) Tj ET\n%%EOF\n",
    "a Word file": word_file(),
    "an RTF file": rb"{\rtf1\ansi See you tomorrow\par}",
    "not plain text": bytes(range(256)) * 4,
}


@pytest.mark.parametrize("reader", READERS)
def test_the_same_result_however_it_was_saved(reader, tmp_path):
    path = tmp_path / "mé soubory 1.txt"
    for sentence, code_pages in (
        (CZECH, ["cp1250", "iso8859-2"]),
        (FINNISH, ["cp1252"]),
        (RUSSIAN, ["cp1251", "koi8-r"]),
    ):
        path.write_text(content := content_for(reader, sentence), "utf-8")
        expected = reader(path)
        for name, way in WAYS.items():
            path.write_bytes(way(content))
            assert reader(path) == expected, name
        for name in code_pages:
            path.write_bytes(content.encode(name))
            try:
                assert reader(path) == expected, name
            except wholeword.WholewordError as error:  # so few words may leave a doubt
                assert "--encoding" in str(error)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("kind", BINARIES)
def test_a_binary_is_refused_by_name(reader, kind, tmp_path):
    (tmp_path / "notes.txt").write_bytes(BINARIES[kind])
    with pytest.raises(wholeword.WholewordError, match=f"notes.txt is {kind}"):
        reader(tmp_path / "notes.txt")


def test_in_a_folder_binaries_are_skipped_and_reported(tmp_path, caplog):
    for name, data in (BINARIES | {"text": b"See you"}).items():
        (tmp_path / name).write_bytes(data)
    assert ["".join(chunks) for _, chunks in read_documents([tmp_path])] == ["See you"]
    assert len(caplog.messages) == len(BINARIES)


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, bz2.compress])
def test_an_archive_that_is_cut_short_is_refused(pack, text, tmp_path):
    (tmp_path / "cut").write_bytes(pack(text.encode())[:-20])
    with pytest.raises(wholeword.WholewordError, match="cannot read"):
        read_text(tmp_path / "cut")


def test_standard_input_paths_and_arguments_under_an_ascii_locale(model_path, tmp_path, output):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (path := tmp_path / "žlutý kůň.txt").write_text(CZECH, "utf-8")
    expected = output("score", model_path, path)
    assert shell("score", model_path, path, env=ascii_only).stdout == expected
    piped = shell("score", model_path, input=gzip.compress(CZECH.encode("utf-16")), env=ascii_only, encoding=None)
    assert piped.stdout.decode() == expected
    assert shell("predict", model_path, "Žo", env=ascii_only).stdout == output("predict", model_path, "Žo")


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from("\r\n"), min_size=1))
def test_any_text_comes_back_in_lines(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_bytes(b"See " + text.encode())
    lines = ("See " + text).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    assert list(read_lines(path)) == lines


PIECES = st.sampled_from([*'\n\t ,;"{}[]:', "word", "a-1", "1e999", "nan", "2", '"text"', '"id"', '{"hypotheses":'])


@pytest.mark.parametrize("reader", READERS)
@given(data=st.data())
def test_any_file_is_read_or_refused_in_one_line(reader, tmp_path_factory, data):
    start = data.draw(st.sampled_from([b"", b"\x1f\x8b", b"\xff\xfe", content_for(reader, "a b").encode()]))
    path = tmp_path_factory.getbasetemp() / "any file"
    path.write_bytes(start + data.draw(st.binary() | st.lists(PIECES).map("".join).map(str.encode)))
    try:
        reader(path)
    except wholeword.WholewordError as error:
        assert re.fullmatch(r"[^\n]+; [^\n]+", str(error))  # the cause, then the cure
