import gzip
import json
import logging
import textwrap

import pytest

import wholeword
from wholeword.io.files import read_documents
from wholeword.io.prose import ProseReader
from wholeword.io.word_lists import read_counts

PROSE = "We walked to the café at 9:15.\nIt rained, so we ran!\n"
FILES = {
    "page.htm": """<html><head><title>x</title><style>p.MsoNormal {margin: 0}</style></head><body><nav>Home</nav>
        <!--[if gte mso 9]><xml>Normal</xml><![endif]--><p class=MsoNormal>We <b>walk</b>ed to\nthe caf&eacute;&nbsp;at
        9:15.<o:p></o:p><br>It rained, so we ran!</p><script>var x</script><div hidden><p hidden>no</div></body></html>""",
    "notes.md": "---\ntitle: x\n---\n# We *walked* to the [café](http://x.example) at 9:15.\n\n```\ncode\n```\n- It rained,\n  so we ran!\n",
    "records.jsonl": "\n".join(json.dumps({"id": 1, "text": line}) for line in [*PROSE.splitlines(), None]),
    "film.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>We walked</i> to\nthe café\n\n2\n00:00:03,000 --> 00:00:04,000\n"
    "at 9:15.\n- [sighs] It rained, so we ran!\n",
    "talk.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\nWe walked to the café at 9:15.\n\n"
    "00:03.000 --> 00:04.000\n<v Ann>It rained, so we ran!\n",
    "android.txt": "31/12/2024, 09:15 - Messages and calls are end-to-end encrypted.\n"
    "31/12/2024, 09:15 - +44 7700 900123: We walked to the café at 9:15. @447700900456\n"
    "31/12/2024, 09:16 - Ann: <Media omitted>\n31/12/2024, 09:16 - Ann: This message was deleted\n"
    "31/12/2024, 09:17 - Ann: It rained, so we ran! <This message was edited>\n",
    "american.txt": "1/5/24, 9:15\u202fPM - Ann: We walked to the café at 9:15.\nIt rained, so we ran!\n",
    "_chat.txt": "[31.12.24, 09:15:01] Ann: \u200eNachrichten sind verschlüsselt.\n[31.12.24, 09:15:02] Ann: We walked to the "
    "café at 9:15.\n\u200e[31.12.24, 09:15:03] Bo: \u200eBild weggelassen\n[31.12.24, 09:15:04] Bo: It rained, so we ran!\n",
    "finnish.txt": "31.12.2024 klo 9.15 - Ann: We walked to the café at 9:15.\n31.12.2024 klo 9.16 - Bo: It rained, so we ran!\n",
    "chinese.txt": "2024/1/2 下午9:05 - Ann: We walked to the café at 9:15. 06.12.34.56.78\n2024/1/2 下午9:06 - Bo: It rained, so we ran!\n",
    "web.txt": "[21:05, 02/01/2024] Ann: We walked to the café at 9:15. 555-1234\n[21:05, 02/01/2024] Bo: My card.vcf (file attached)\n[21:06, 02/01/2024] Bo: It rained, so we ran!\n",
    "tags.md": "We walked <button> to the café <https://x.example/?a> at 9:15.\n\n\tIt rained, so we ran!\n",
    "rolling.vtt": "WEBVTT\n\nNOTE private\n\n3f2a/1-0\n00:01.000 --> 00:02.000\n \nWe walked<00:00:01.500><c> to the caf&eacute;</c>\n\n"
    "3f2a/2-0\n00:02.000 --> 00:03.000\nWe walked to the café\nat 9:15.\n\n00:03.000 --> 00:04.000\n(LAUGHS) ANN: It rained, so we ran!\n",
    "spanish.txt": "5/1/24, 9:15 p.\xa0m. - Ann: We walked to the café at 9:15.\n5/1/24, 9:16 p.\xa0m. - Bo: It rained, so we ran!\n",
}


def prose_of(path, **options):
    return "".join(ProseReader(**options)(*next(read_documents([path]))))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", ["plain", "windows", "packed"])
def test_a_file_is_read_as_its_prose(name, saved, tmp_path):
    data = FILES[name].replace("\n", "\r\n").encode("utf-16") if saved == "windows" else FILES[name].encode()
    path = tmp_path / (name.upper() + ".gz" if saved == "packed" else name)
    path.write_bytes(gzip.compress(data) if saved == "packed" else data)
    assert prose_of(path) == PROSE


@pytest.mark.parametrize("width", [60, 72, 100])
def test_wrapped_lines_are_joined(width, text, tmp_path):
    lines = text.splitlines()
    paragraphs = [" ".join(lines[first : first + 12]) for first in range(0, 240, 12)]
    (tmp_path / "a.txt").write_text(
        wrapped := "".join(textwrap.fill(own, width) + "\n\n" for own in paragraphs), "utf-8"
    )
    assert prose_of(tmp_path / "a.txt") == "".join(own + "\n\n" for own in paragraphs)
    assert prose_of(tmp_path / "a.txt", format="text") == wrapped


def test_lines_that_stand_alone_are_left(text, tmp_path):
    long = "".join(f"{line} {line}"[:69] + ".\n" for line in text.splitlines())
    for own in (
        text,
        long,
        long.replace(".", "").replace("!", ""),
        "12/01/2024 was a Friday.\n",
        "12/03/2024 09:30 - Woke up late.\n13/03/2024 09:30 - Slept.\n",
    ):
        (tmp_path / "a.txt").write_text(own, "utf-8")
        assert prose_of(tmp_path / "a.txt") == own


@pytest.mark.parametrize(
    ("format", "message"), [("jsonl", "line 1 is not JSON"), ("subtitles", "SubRip"), ("whatsapp", "does not start")]
)
def test_a_file_in_another_format_is_refused(format, message, tmp_path):
    (tmp_path / "a.txt").write_text(PROSE, "utf-8")
    with pytest.raises(wholeword.WholewordError, match=message):
        prose_of(tmp_path / "a.txt", format=format)


def test_training_reads_a_mixed_folder_and_says_how(tmp_path, caplog):
    for name in ("page.htm", "android.txt", "_chat.txt"):
        (tmp_path / name).write_text(FILES[name], "utf-8")
    (tmp_path / "a.jsonl").write_text(json.dumps({"body": PROSE}), "utf-8")
    with pytest.raises(wholeword.WholewordError, match="--field"):
        wholeword.train(tmp_path, epochs=1)
    with caplog.at_level(logging.INFO, "wholeword"):
        model = wholeword.train(tmp_path, field="body", epochs=1, device="cpu")
    assert caplog.messages == ["read 2 files as a WhatsApp export, 1 file as JSON Lines, 1 file as HTML: 76 tokens"]
    assert set("".join(model.network.vocabulary.words)) == set(PROSE)


@pytest.mark.parametrize(
    "content",
    [
        "Quixley\t1200\nNew York\t30\nNA\t1\n",
        'rank,Word,Frequency\n1,Quixley,"1,200"\n2,New York,30\n3,NA,1\n4,none,0\n',
        "word;count\r\nQuixley;1.200\r\nNew York;30\r\nNA;1\r\n",
        "   1200 Quixley\n     30 New York\n      1 NA\n",
        "Name,Country,Count\nQuixley,UK,1200\nNew York,US,30\nNA,US,1\n",
        "word count\nQuixley 1200\nNew York 30\nNA 1\n",
        "# mine\nQuixley 0.12\nNew York 0.003\n\nNA 1e-4\n",
    ],
)
def test_a_word_list_with_counts(content, tmp_path):
    (tmp_path / "words").write_text(content, "utf-8")
    assert read_counts(tmp_path / "words") == {"Quixley": 1200, "New York": 30, "NA": 1}


@pytest.mark.parametrize(("content", "message"), [("\n", "no words"), ("a\t-3\nb\t2\n", "as a count")])
def test_a_bad_word_list_is_refused(content, message, tmp_path):
    (tmp_path / "words").write_text(content, "utf-8")
    with pytest.raises(wholeword.WholewordError, match=message):
        read_counts(tmp_path / "words")


def test_a_chat_keeps_its_years_dates_and_sums(tmp_path):
    (tmp_path / "a.txt").write_text("1/5/24, 9:15 PM - Ann: " + (said := "1 250 000 in 1939-1945, on 2024-03-15\n"))
    assert prose_of(tmp_path / "a.txt") == said


def test_a_hyphen_at_a_line_end_stays_only_in_a_compound(tmp_path):
    (tmp_path / "a.txt").write_text("It is known well, this hospi-\ntal, and it is a very well-\nknown one.\n")
    assert (
        prose_of(tmp_path / "a.txt", format="wrapped")
        == "It is known well, this hospital, and it is a very well-known one.\n"
    )


@pytest.mark.parametrize(
    "content", ["Smith, John\nYes, please\n", "Smith,John,5550100\nYes,please,5550101\n", "Smith\nJohn\nYes, please\n"]
)
def test_a_word_list_loses_no_text_of_a_row(content, tmp_path):
    (tmp_path / "words").write_text(content, "utf-8")
    assert read_counts(tmp_path / "words") == dict.fromkeys(["Smith", "John", "Yes", "please"], 1)
