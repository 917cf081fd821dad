"""The prose in the files that people have: web pages, Markdown, JSON Lines, subtitles, chats and wrapped text."""

import html
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

import regex

from wholeword.errors import WholewordError
from wholeword.io.files import PathLike, lines_of, name_of
from wholeword.settings import Format

MAX_MARKUP = 100_000_000  # characters of a file that is parsed whole

_ENDINGS: dict[Format, tuple[str, ...]] = {
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown"),
    "jsonl": (".jsonl", ".ndjson"),
    "subtitles": (".srt", ".vtt", ".ass", ".ssa"),
}
_NAMES = {
    "html": "HTML",
    "markdown": "Markdown",
    "jsonl": "JSON Lines",
    "subtitles": "subtitles",
    "whatsapp": "a WhatsApp export",
    "wrapped": "text with its wrapped lines joined",
    "text": "plain text",
}
_NO_PROSE = "head,script,style,noscript,template,svg,math,nav,pre,rt,select,textarea,button,iframe"
_BLOCKS = (
    "p,div,br,hr,li,dt,dd,td,th,h1,h2,h3,h4,h5,h6,blockquote,section,article,aside,header,footer,main,figcaption,"
    "caption,address,summary,center,form,fieldset,legend"
)
_HIDDEN = '[hidden],[role=navigation],[style*="display:none"],[style*="display: none"]'
_BREAK = "\u2029"
# A date and a time, in either order and with a few words, in brackets or before a dash.
_STAMP = regex.compile(r"[\u200e\u200f]?(?:\[(?P<when>\d[^\]\n]{8,45})\]|(?P<when>\d[^\n]{8,45}?)\s[-–])\s")
_DATE = regex.compile(r"\d{1,4}\u200f?([./-]) ?\d{1,2}\u200f?\1 ?\d{1,4}")
_TIME = regex.compile(r"\d(?:[:.]| h )\d\d")
_AUTHOR = regex.compile(r"[^:\n]{1,60}:\s")
# What the app put there: an attachment or a notice after its direction mark or in angle brackets, and mentions.
_NOT_WRITTEN = regex.compile(
    r"\u200e.*|<[^<>]+>$|^(?:This message was deleted|You deleted this message|Missed \w+ call|null|location: \S+)$"
    r"|^[^/\n]{1,100}\.\w{3,4} \([^()]+\)$|@\u2068[^\u2069]*\u2069"
)
_PHONE = regex.compile(
    r"(?<![\w:.,-]|\d )(?:(?:[@+]+\d|\(?0)(?:[ ()./-]{0,2}\d){7,}|(?:\(?\d{3}\)?[ .-])?\d{3}[.-]\d{4}|\d{9,})"
)
_ADDRESS = regex.compile(r"https?://\S+")
_NOT_SPOKEN = regex.compile(r"(?m)\[[^\]]*\]|\([\p{Lu} ]+\)|♪|(?<=^[-–]? ?|\) )\p{Lu}{2,}:")
_ENDED = regex.compile(r"\p{Terminal_Punctuation}\W*$")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}")
_ITEM = regex.compile(r"\s*(?:[-*•>]|\d+[.)])\s")
_WIDTHS = range(55, 133)
_SLACK = 5  # characters by which a wrapper may fall short of the width


class ProseReader:
    """It counts the files that it has read in each format."""

    def __init__(self, format: Format | None = None, field: str = "text") -> None:
        self._format, self._field, self._read = format, field, Counter[str]()

    def __call__(self, path: PathLike, chunks: Iterator[str]) -> Iterable[str]:
        name, chunks = name_of(path), chain([start := next(chunks, "")], chunks)
        sample = [line.rstrip() for line in start[: 1 << 16].splitlines()]
        self._read[format := self._format or _format_of(name, sample)] += 1
        match format:
            case "html":
                lines = html_prose(_whole(chunks, name))
            case "markdown":
                lines = markdown_prose(_whole(chunks, name))
            case "subtitles":
                lines = subtitle_prose(_whole(chunks, name), name)
            case "jsonl":
                lines = _fields(lines_of(chunks, name), self._field, name)
            case "whatsapp":
                lines = _messages(lines_of(chunks, name), name)
            case "wrapped":
                lines = _unwrapped(lines_of(chunks, name), sample)
            case "text":
                return chunks
        return (line + "\n" for line in lines)

    def summary(self) -> str:
        counted = self._read.most_common()
        return ", ".join(f"{count:,} file{'s' * (count > 1)} as {_NAMES[format]}" for format, count in counted)


def html_prose(page: str) -> Iterator[str]:
    """A line for each block of text."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page)
    tree.strip_tags(_NO_PROSE.split(","), recursive=True)
    for node in reversed(tree.css(_HIDDEN)):
        node.decompose()
    for node in tree.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    return filter(None, (" ".join(block.split()) for block in (tree.text() or "").split(_BREAK)))


def markdown_prose(page: str) -> Iterator[str]:
    from markdown_it import MarkdownIt

    page = regex.sub(r"\A(---|\+\+\+)\r?\n(?=(?:#.*\n)*[\w-]+ ?[:=])(?s:.*?)\n\1\r?\n", "", page)  # front matter
    for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page):
        if block.type == "html_block":
            yield from html_prose(block.content)
        # What is only indented may well be a paragraph.
        elif block.type == "inline" or (
            block.type == "code_block" and not regex.search(r"[={}_<>$]|\w\(|--", block.content)
        ):
            kinds = {"softbreak": " ", "hardbreak": " ", "html_inline": "", "image": ""}
            text = "".join(kinds.get(own.type, own.content) for own in block.children or [block])
            yield from filter(None, [" ".join(_ADDRESS.sub("", text).split())])


def subtitle_prose(text: str, name: str) -> Iterator[str]:
    """A line for each cue, but a sentence that runs over several is joined."""
    import pysubs2

    if text.startswith("WEBVTT"):  # pysubs2 would take its notes and its cues' names for speech
        blocks = (regex.search(r"(?s)[^\n]*-->.*", block) for block in regex.split(r"\r?\n\r?\n", text))
        text = "\n\n".join(["WEBVTT", *(regex.sub(r"\n ?\r?(?=\n)|<[\d:.]+>", "", own[0]) for own in blocks if own)])
    try:
        events = pysubs2.SSAFile.from_string(text).get_text_events()
    except Exception as error:  # pysubs2's own, and whatever a damaged cue leads to
        raise WholewordError(f"{name} is not SubRip, WebVTT or SubStation subtitles; name its --format") from error
    cues, shown = list[str](), set[str]()
    for event in events:
        lines = html.unescape(event.plaintext).splitlines()
        new, shown = "\n".join(line for line in lines if line not in shown), set(lines)  # captions that roll repeat
        turns = regex.split(r"(?m)^[-–](?!\d)\s*", _NOT_SPOKEN.sub("", new))
        cues += filter(None, (" ".join(turn.split()) for turn in turns))
    is_punctuated, line = 4 * sum(map(bool, map(_ENDED.search, cues))) > len(cues), ""
    for cue, following in pairwise([*cues, ""]):
        line += cue + " "
        if not (is_punctuated and following and (following[0].islower() or not _ENDED.search(cue))):
            yield line[:-1]
            line = ""


def _format_of(name: str, sample: list[str]) -> Format:
    ending = Path(regex.sub(r"\.(gz|xz|bz2)$", "", name.lower())).suffix
    if found := next((format for format, endings in _ENDINGS.items() if ending in endings), None):
        return found
    # An export's name is in the phone's language, and often changed. A diary has times too, but no senders.
    has_sender = [bool(_AUTHOR.match(line, end)) for line in sample if (end := _stamp_end(line))]
    if _stamp_end(next(filter(None, sample), "")) and 2 * sum(has_sender) > len(has_sender):
        return "whatsapp"
    return "wrapped" if _is_wrapped(sample) else "text"


def _whole(chunks: Iterable[str], name: str) -> str:
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        if (size := size + len(chunk)) > MAX_MARKUP:
            raise WholewordError(f"{name} has over {MAX_MARKUP:,} characters; split it, or save it as text")
    return "".join(parts)


def _fields(lines: Iterable[str], field: str, name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if line.strip() and (text := text_of_record(line, field, f"{name}, line {number}", "--field")[1]):
            yield text.rstrip("\n")


def text_of_record(line: str, field: str, where: str, option: str) -> tuple[dict[str, object], str | None]:
    """A line of JSON Lines, and its text."""
    try:
        record = json.loads(line, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise WholewordError(f"{where} is not JSON; give one record on each line") from error
    if not isinstance(record, dict) or not isinstance(text := record.get(field, 0), str | None):
        raise WholewordError(f"{where} has no text called {field!r}; name its field with {option}")
    return record, text


def _messages(lines: Iterable[str], name: str) -> Iterator[str]:
    """A line with a time and no author is the app's notice. A line with no time goes on with the one before."""
    is_written = None
    for line in filter(str.strip, lines):
        if end := _stamp_end(line):
            author = _AUTHOR.match(line, end)
            is_written, line = bool(author), line[author.end() :] if author else ""
        if is_written is None:
            raise WholewordError(f"{name} does not start as a WhatsApp export does; name another --format")
        if is_written and (text := " ".join(_PHONE.sub("", _ADDRESS.sub("", _NOT_WRITTEN.sub("", line))).split())):
            yield text


def _stamp_end(line: str) -> int:
    stamp = _STAMP.match(line)
    return stamp.end() if stamp and _DATE.search(stamp["when"]) and _TIME.search(_DATE.sub("", stamp["when"], 1)) else 0


def _width_of(sample: list[str]) -> int:
    """The longest line but for a few, such as those with an address."""
    lengths = sorted(len(line) for line in sample if line)
    return lengths[len(lengths) * 19 // 20] if lengths else 0


def _runs_on(line: str, following: str, width: int) -> bool:
    """Whether the next line's first word would not have fitted."""
    words = following.split(None, 1)
    return bool(line and words) and len(line) + 1 + len(words[0]) > width - _SLACK and not _ITEM.match(following)


def _is_wrapped(sample: list[str]) -> bool:
    """Most lines are full, and most of those stop inside a sentence. Transcripts have no sentences to stop inside."""
    width, pairs = _width_of(sample), [pair for pair in pairwise(sample) if all(pair)]
    full = [line for line, following in pairs if _runs_on(line, following, width)]
    broken = sum(not _ENDED.search(line) for line in full)
    has_sentences = 10 * len(_SENTENCE_END.findall("".join(sample))) > len(pairs)
    return width in _WIDTHS and has_sentences and 2 * len(full) > len(pairs) and 2 * broken > len(full) > 1


def _unwrapped(lines: Iterable[str], sample: list[str]) -> Iterator[str]:
    """A hyphen that ends a line stays if both halves are words elsewhere, and the whole is not."""
    parts, width = [], _width_of(sample)
    words = set(regex.findall(r"\p{L}+", regex.sub(r"\p{L}+-\n\s*\p{L}+", "", "\n".join(sample).lower())))
    for line, following in pairwise(map(str.rstrip, chain(lines, [""]))):
        parts.append(line.lstrip())
        if _runs_on(line, following, width):
            if halves := regex.search(r"(\p{L}+)-\n(\p{L}+)", f"{line[-40:]}\n{following.lstrip()[:40]}"):
                first, second = halves[1].lower(), halves[2]
                is_compound = not second.islower() or ({first, second} <= words and first + second not in words)
                parts[-1] = parts[-1] if is_compound else parts[-1][:-1]
            else:
                parts.append(" ")
        else:
            yield "".join(parts)
            parts = []
