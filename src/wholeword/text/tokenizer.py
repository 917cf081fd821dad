"""Cut text without loss.

A *unit* is a word of any length, another character with its marks, or one white-space character. One space
before it belongs to it. A *token* is a unit, or a piece of one that has more than MAX_LETTERS letters.

A model has the `Tokenizer` that it was trained with. The functions at the end are those of the one for new models.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from wholeword.errors import WholewordError

MAX_LETTERS = 30
MAX_WORD = 100_000  # characters of one unit
APOSTROPHES = "'’"
_SLICE = 1 << 16  # characters cut at once
LOOKAHEAD = 2  # a cut is final once this many characters follow it: "haven" may become "haven't"

# Scripts written without spaces: each letter, with its marks, stands as a word.
UNSPACED = r"[\p{Ideographic}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=SA}\p{sc=Tibetan}\p{sc=Yi}]"
_LETTER = rf"[\p{{M}}[[\p{{L}}\p{{N}}]--{UNSPACED}]]"
_HEBREW = r"\p{Word_Break=Hebrew_Letter}"
_FLAG, _PICTURE = r"\p{Regional_Indicator}", r"\p{Extended_Pictographic}"
_EXTENDS = r"[\p{M}\p{Grapheme_Cluster_Break=Extend}\u200d]"


def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERSION1)


_GROWING = _compile(rf" ?{_LETTER}")
_WORD = _compile(r" ?\p{M}*[\p{L}\p{N}]")
_UNSPACED_TOKEN = _compile(rf" ?(?:{UNSPACED}|[\p{{P}}&&[\p{{ea=W}}\p{{ea=F}}]])")
_TAKES_MARKS = _compile(r" ?[\p{L}&&[\p{Line_Break=SA}\p{sc=Tibetan}]]")
_EMOJI = _compile(rf" ?(?:\p{{Emoji_Presentation}}|{_PICTURE}[\ufe0f\p{{Emoji_Modifier}}])")
_BLANK = _compile(r"\s")


@dataclass(frozen=True)
class Tokenizer:
    """Its fields are stored in the model file. The defaults follow UAX #29, but for stops and colons."""

    joiners: str = APOSTROPHES + "·‧՟״\u00ad"  # which join two letters into one word
    extenders: str = "\u200c\u200d׳"  # which go on with a word, as a letter does, but begin none
    hebrew_quote: bool = True  # whether " joins two Hebrew letters
    emoji: bool = True  # whether a flag, a skin tone and a joined sequence are one sign

    def units(self, text: str) -> list[str]:
        return self._unit.findall(text)

    def pieces(self, unit: str) -> list[str]:
        return [unit] if len(unit) <= MAX_LETTERS else self._token.findall(unit)

    def tokenize(self, text: str) -> list[str]:
        units = self.units(text)
        if max(map(len, units), default=0) <= MAX_LETTERS:
            return units
        return [token for unit in units for token in self.pieces(unit)]

    def is_token(self, text: str) -> bool:
        return self._token.fullmatch(text) is not None and normalise(text) == text

    def may_join(self, word: str, character: str) -> bool:
        """Whether this character after this word would be inside it, if another letter came."""
        is_quote = self.hebrew_quote and character == '"' and regex.match(_HEBREW, word[-1:]) is not None
        return len(character) == 1 and (character in self.joiners or is_quote) and can_grow(word)

    def may_extend_sign(self, character: str) -> bool:
        pattern = f"{_EXTENDS}|{_FLAG}|{_PICTURE}" if self.emoji else r"\p{M}"
        return regex.match(pattern, character) is not None

    def stream_units(self, chunks: Iterable[str]) -> Iterator[str]:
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
            units = self._checked_units(text.removesuffix(waiting))
            yield from units[:-LOOKAHEAD]
            held = [*units[-LOOKAHEAD:], waiting]
            held_size = settled_size = sum(map(len, held))
        yield from self._checked_units("".join(held))

    def split_typed(self, text: str) -> tuple[list[str], str, str]:
        """Split text being typed into its finished tokens, the start of the next token, and the word so far.

        The last two differ by a leading space, and in a word too long for one token.
        """
        units = self.units(text)
        if len(units) > 1 and self.may_join(units[-2], units[-1]):
            units[-2:] = [units[-2] + units[-1]]
        is_open = units and (units[-1] == " " or can_grow(units[-1]) or _TAKES_MARKS.match(units[-1]))
        last = units.pop() if is_open else ""
        finished = [token for unit in units for token in self.pieces(unit)]
        *head, prefix = self.pieces(last) or [""]
        if head and self.may_join(head[-1], prefix):
            prefix = head.pop() + prefix
        if can_grow(prefix) and not self._token.fullmatch(prefix + "א"):
            head, prefix = head + self._token.findall(prefix), ""
        return finished + head, prefix, last.removeprefix(" ")

    def _checked_units(self, text: str) -> list[str]:
        units = self.units(normalise(text))
        check_word_length(max(units, key=len, default=""))
        return units

    @cached_property
    def _unit(self) -> regex.Pattern[str]:
        inner, joiner, sign, more = self._parts()
        return _compile(rf" ?(?:{_LETTER}{inner}*(?:{joiner}{_LETTER}{inner}*)*|{sign}{more}*)|\s")

    @cached_property
    def _token(self) -> regex.Pattern[str]:
        (inner, joiner, sign, more), most = self._parts(), f"{{0,{MAX_LETTERS - 1}}}"
        more = more + most if not self.emoji else f"{more}{{0,{MAX_LETTERS - 2}}}"  # a flag is two
        return _compile(rf" ?(?:{_LETTER}(?:{inner}|{joiner}{_LETTER}){most}|{sign}{more})|\s")

    def _parts(self) -> tuple[str, str, str, str]:
        """What goes on with a word, what joins its letters, what begins a sign, and what goes on with that."""
        extenders, joiners = ("".join(f"\\U{ord(c):08x}" for c in own) for own in (self.extenders, self.joiners))
        joiner = f"[{joiners}]"
        if self.hebrew_quote:
            joiner = f'(?:{joiner}|"(?<={_HEBREW}")(?={_HEBREW}))'
        signs = (
            (rf"(?:{_FLAG}{_FLAG}|\S)", rf"(?:{_EXTENDS}|{_PICTURE}(?<=\u200d.))") if self.emoji else (r"\S", r"\p{M}")
        )
        return f"[{_LETTER}{extenders}]", joiner, *signs


def normalise(text: str) -> str:
    """The form that the model reads and that bits are counted over: NFC, with \\n line ends."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def is_word(unit: str) -> bool:
    return unit.removeprefix(" ")[:1].isalpha() or _WORD.match(unit) is not None


def is_emoji(unit: str) -> bool:
    return not unit.isascii() and _EMOJI.match(unit) is not None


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


def words_of(text: str) -> list[str]:
    """With emoji, and without spaces. Letters of a script that has no spaces stay together."""
    words, runs_on = list[str](), False
    for unit in units_of(text):
        if is_word(unit) or is_emoji(unit):
            words.append((words.pop() if runs_on and is_unspaced(unit) and unit[0] != " " else "") + unit.strip(" "))
        runs_on = is_word(unit) and is_unspaced(unit)
    return words


def shared_length(old: str, new: str) -> int:
    if new.startswith(old):
        return len(old)
    return bisect_left(range(len(old) + 1), True, key=lambda length: not new.startswith(old[:length])) - 1


TOKENIZER = Tokenizer()
units_of, tokenize, is_token = TOKENIZER.units, TOKENIZER.tokenize, TOKENIZER.is_token
split_typed = TOKENIZER.split_typed
