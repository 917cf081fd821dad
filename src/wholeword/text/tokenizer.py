"""Cut text without loss.

A *unit* is a word of any length, another character with its marks, or one white-space character. One space
before it belongs to it. A *token* is a unit, or a piece of one that has more than MAX_LETTERS letters.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator

import regex

from wholeword.errors import WholewordError

MAX_LETTERS = 30
MAX_WORD = 100_000  # characters of one unit
APOSTROPHES = "'’"
_SLICE = 1 << 16  # characters cut at once
LOOKAHEAD = 2  # a cut is final once this many characters follow it: "haven" may become "haven't"

# Scripts written without spaces: each letter, with its marks, stands as a word.
_UNSPACED = r"[\p{Ideographic}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=SA}\p{sc=Tibetan}\p{sc=Yi}]"
_LETTER = rf"[\p{{M}}[[\p{{L}}\p{{N}}]--{_UNSPACED}]]"


def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERSION1)


_UNIT = _compile(rf" ?(?:{_LETTER}+(?:[{APOSTROPHES}]{_LETTER}+)*|\S\p{{M}}*)|\s")
_MORE = f"{{0,{MAX_LETTERS - 1}}}"
_TOKEN = _compile(rf" ?(?:{_LETTER}(?:[{APOSTROPHES}]?{_LETTER}){_MORE}|\S\p{{M}}{_MORE})|\s")
_GROWING = _compile(rf" ?{_LETTER}")
_WORD = _compile(r" ?\p{M}*[\p{L}\p{N}]")
_UNSPACED_TOKEN = _compile(rf" ?(?:{_UNSPACED}|[\p{{P}}&&[\p{{ea=W}}\p{{ea=F}}]])")
_BLANK = _compile(r"\s")


def normalise(text: str) -> str:
    """The form that the model reads and that bits are counted over: NFC, with \\n line ends."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def is_word(unit: str) -> bool:
    return unit.removeprefix(" ")[:1].isalpha() or _WORD.match(unit) is not None


def is_blank(unit: str) -> bool:
    return _BLANK.fullmatch(unit) is not None


def is_unspaced(token: str) -> bool:
    """Whether it starts with a letter or a mark of a script that is written without spaces."""
    return _UNSPACED_TOKEN.match(token) is not None


def check_word_length(word: str) -> None:
    if len(word) > MAX_WORD + word.startswith(" "):
        raise WholewordError(f"the word {word.lstrip()[:12]!r}… has over {MAX_WORD:,} letters; take it out of the text")


def can_grow(token: str) -> bool:
    """Whether further letters would join this token's word."""
    return _GROWING.match(token) is not None


def is_token(text: str) -> bool:
    return _TOKEN.fullmatch(text) is not None and normalise(text) == text


def units_of(text: str) -> list[str]:
    return _UNIT.findall(text)


def words_of(text: str) -> list[str]:
    """Without their spaces. Letters of a script that has no spaces stay together."""
    words, runs_on = list[str](), False
    for unit in units_of(text):
        if is_word(unit):
            words.append((words.pop() if runs_on and is_unspaced(unit) and unit[0] != " " else "") + unit.strip(" "))
        runs_on = is_word(unit) and is_unspaced(unit)
    return words


def pieces(unit: str) -> list[str]:
    return [unit] if len(unit) <= MAX_LETTERS else _TOKEN.findall(unit)


def tokenize(text: str) -> list[str]:
    units = units_of(text)
    return units if max(map(len, units), default=0) <= MAX_LETTERS else [own for unit in units for own in pieces(unit)]


def stream_units(chunks: Iterable[str]) -> Iterator[str]:
    """The units of the normalised text, wherever the chunks happen to end."""
    held: list[str] = []
    held_size = settled_size = 0
    for chunk in (whole[first : first + _SLICE] for whole in chunks for first in range(0, len(whole), _SLICE)):
        held.append(chunk)
        held_size += len(chunk)
        # Waiting for the held text to double keeps one endless word linear in time.
        if held_size < 2 * settled_size:
            continue
        text = "".join(held)
        waiting = text[-1] * text.endswith("\r")  # perhaps for its \n
        units = _checked_units(text.removesuffix(waiting))
        yield from units[:-LOOKAHEAD]
        held = [*units[-LOOKAHEAD:], waiting]
        held_size = settled_size = sum(map(len, held))
    yield from _checked_units("".join(held))


def _checked_units(text: str) -> list[str]:
    units = units_of(normalise(text))
    check_word_length(max(units, key=len, default=""))
    return units


def split_typed(text: str) -> tuple[list[str], str, str]:
    """Split text being typed into its finished tokens, the start of the next token, and the word so far.

    The last two differ by a leading space, and in a word too long for one token.
    """
    units = units_of(text)
    if len(units) > 1 and units[-1] in APOSTROPHES and can_grow(units[-2]):
        units[-2:] = [units[-2] + units[-1]]
    last = units.pop() if units and (units[-1] == " " or can_grow(units[-1])) else ""
    finished = [token for unit in units for token in pieces(unit)]
    *head, prefix = pieces(last) or [""]
    if head and prefix in APOSTROPHES:
        prefix = head.pop() + prefix
    if can_grow(prefix) and not _TOKEN.fullmatch(prefix + "a"):
        head, prefix = head + _TOKEN.findall(prefix), ""
    return finished + head, prefix, last.removeprefix(" ")


def shared_length(old: str, new: str) -> int:
    if new.startswith(old):
        return len(old)
    return bisect_left(range(len(old) + 1), True, key=lambda length: not new.startswith(old[:length])) - 1
