"""Spell tokens in symbols, and say which symbol may follow which.

A frequent character is one symbol. Any other is an escape symbol and the hexadecimal digits of its code point,
so every string has a spelling and every run of digits is a character.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wholeword.counts.phrases import HASH_FACTOR
from wholeword.text.tokenizer import APOSTROPHES, MAX_LETTERS, can_grow, fold, is_blank

Spelling = tuple[int, ...]
Ints = NDArray[np.int64]

END = 0  # also the input that starts a word
ESCAPE_BASIC = 1  # then four digits
ESCAPE_ASTRAL = 2  # then five, counted from U+10000
FIRST_DIGIT = 3
SPACE = FIRST_DIGIT + 16  # the first of the frequent characters
SYMBOL_BITS = 9
SYMBOL_MASK = np.uint64(2**SYMBOL_BITS - 1)

_SYMBOL_SHIFT = np.uint64(SYMBOL_BITS)
_ALWAYS = " \n" + APOSTROPHES
_MAX_CASELESS = 240  # with their capitals, these fit SYMBOL_BITS


class _Stage(IntEnum):
    START = 0
    SPACED = 1
    WORD = 2
    APOSTROPHE = 3
    SIGN = 4  # takes marks only
    DONE = 5
    DIGITS = 6  # DIGITS + n: n more digits after the next one


_STAGES = int(_Stage.DIGITS) + 5
_FORBIDDEN = -1


@dataclass(slots=True)
class Cursor:
    """Where each of some unfinished spellings stands. Every field is [rows]."""

    stage: Ints
    letters: Ints
    prefix_hash: NDArray[np.uint64]  # of the folded symbols so far, without the leading space
    ending: NDArray[np.uint64]  # the last of those symbols, SYMBOL_BITS each

    @classmethod
    def start(cls, rows: int) -> Self:
        zeros = np.zeros(rows, np.int64)
        return cls(zeros, zeros, zeros.astype(np.uint64), zeros.astype(np.uint64))

    @classmethod
    def join(cls, cursors: Iterable["Cursor"]) -> Self:
        columns = zip(*((c.stage, c.letters, c.prefix_hash, c.ending) for c in cursors), strict=True)
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: Ints | slice) -> "Cursor":
        return Cursor(self.stage[rows], self.letters[rows], self.prefix_hash[rows], self.ending[rows])


class Alphabet:
    def __init__(self, characters: str, max_letters: int = MAX_LETTERS) -> None:
        self.characters = characters
        self.max_letters = max_letters
        self.size = SPACE + len(characters)
        self._symbols = {char: SPACE + index for index, char in enumerate(characters)}
        self._symbol_by_code = np.full(max(map(ord, characters)) + 2, END, np.int16)
        self._symbol_by_code[list(map(ord, characters))] = range(SPACE, self.size)

        # Forms of one character share their counts and most of their weights.
        kin = [*range(SPACE), *(self._symbols.get(fold(char), self._symbols[char]) for char in characters)]
        self.folded: Ints = np.unique(kin, return_inverse=True)[1]  # [symbols]
        self.folded_size = int(self.folded.max()) + 1
        self._codes = (self.folded * (np.arange(self.size) != SPACE)).astype(np.uint64)
        self.is_capital = np.array([False] * SPACE + [char.isupper() for char in characters])

        self._next_stage = np.full((_STAGES, self.size), _FORBIDDEN)
        for symbol in range(self.size):
            for stage, next_stage in self._moves(symbol).items():
                self._next_stage[stage, symbol] = next_stage
        self._adds_letter = (self._next_stage != _FORBIDDEN) & (self._next_stage != _Stage.APOSTROPHE)
        self._adds_letter[_Stage.DIGITS :] = self._adds_letter[:, [END, SPACE]] = False
        allowed = self._next_stage != _FORBIDDEN
        allowed_when_full = allowed & ~self._adds_letter & (self._next_stage != _Stage.APOSTROPHE)
        self.allowed = np.concatenate([allowed, allowed_when_full])  # [rules, symbols]: what tokens can have

    @classmethod
    def for_words(cls, counts: Mapping[str, int], min_count: int) -> Self:
        """The characters seen `min_count` times, each in both cases."""
        seen: Counter[str] = Counter()
        for word, count in counts.items():
            for char in fold(word):
                seen[char] += count
        frequent = [char for char, count in seen.most_common(_MAX_CASELESS) if count >= min_count]
        forms = {form for char in frequent for form in (char, char.upper()) if len(form) == 1}
        forms |= {"ς"} if "σ" in forms else set()
        return cls(_ALWAYS + "".join(sorted(forms - set(_ALWAYS))))

    def encode(self, text: str) -> Spelling:
        """The symbols of a token or of its start, without END."""
        try:
            return tuple(map(self._symbols.__getitem__, text))
        except KeyError:
            return tuple(symbol for char in text for symbol in self._encode_character(char))

    def encode_word(self, word: str) -> Spelling:
        return (*self.encode(word), END)

    def encode_words(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        """`encode_word` for many words at once: their symbols end to end, and their lengths."""
        codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
        sizes = np.fromiter(map(len, words), np.int64, len(words))
        known = self._symbol_by_code.take(codes, mode="clip")
        rare = np.flatnonzero(known == END)
        is_astral = codes[rare] >= 0x10000
        widths = np.ones(len(codes), np.int64)
        widths[rare] = 5 + is_astral
        ends = np.cumsum(widths) + np.repeat(np.arange(len(words)), sizes)  # each word's END takes a place too
        word_ends = ends[np.cumsum(sizes) - 1] + 1
        symbols = np.full(word_ends[-1], END)
        symbols[ends - widths] = known
        if len(rare):
            digits = (codes[rare] - 0x10000 * is_astral)[:, None] >> 4 * np.arange(5) & 15
            symbols[ends[rare, None] - 1 - np.arange(5)] = FIRST_DIGIT + digits
            symbols[(ends - widths)[rare]] = ESCAPE_BASIC + is_astral
        return symbols, np.diff(word_ends, prepend=0)

    def decode(self, spelling: Iterable[int]) -> str:
        """The text of a spelling, less a last character whose digits are unfinished."""
        text = []
        base = code = digits = 0
        for symbol in spelling:
            if symbol >= SPACE:
                text.append(self.characters[symbol - SPACE])
            elif symbol >= FIRST_DIGIT:
                code, digits = code * 16 + symbol - FIRST_DIGIT, digits - 1
                if not digits:
                    text.append(chr(base + code))
            elif symbol != END:
                base, code, digits = (0, 0, 4) if symbol == ESCAPE_BASIC else (0x10000, 0, 5)
        return "".join(text)

    def rules(self, cursor: Cursor) -> Ints:
        """[rows]: the row of `allowed` that holds for each."""
        return np.where(cursor.letters < self.max_letters, cursor.stage, cursor.stage + _STAGES)

    def advance(self, cursor: Cursor, symbols: Ints) -> Cursor:
        # A space can only come first, where hash and ending are zero; its code of zero leaves them so.
        code, moves = self._codes.take(symbols), cursor.stage * self.size + symbols
        return Cursor(
            self._next_stage.take(moves),
            cursor.letters + self._adds_letter.take(moves),
            (cursor.prefix_hash + code) * HASH_FACTOR,
            cursor.ending << _SYMBOL_SHIFT | code,
        )

    def _encode_character(self, char: str) -> Spelling:
        if char in self._symbols:
            return (self._symbols[char],)
        code = ord(char)
        escape, digits = (ESCAPE_BASIC, f"{code:04x}") if code < 0x10000 else (ESCAPE_ASTRAL, f"{code - 0x10000:05x}")
        return (escape, *(FIRST_DIGIT + int(digit, 16) for digit in digits))

    def _moves(self, symbol: int) -> dict[int, int]:
        """The stages at which a symbol is allowed, and the stage that it leads to."""
        opening: list[int] = [_Stage.START, _Stage.SPACED]
        in_word = [*opening, _Stage.WORD, _Stage.APOSTROPHE]
        if symbol == END:
            return dict.fromkeys([_Stage.SPACED, _Stage.WORD, _Stage.SIGN, _Stage.DONE], _Stage.DONE)
        if symbol < FIRST_DIGIT:  # an escaped character may be of any kind, so it goes wherever a mark may
            return dict.fromkeys([*in_word, _Stage.SIGN], _Stage.DIGITS + (3 if symbol == ESCAPE_BASIC else 4))
        if symbol < SPACE:
            return {_Stage.DIGITS: _Stage.WORD} | {_Stage.DIGITS + n: _Stage.DIGITS + n - 1 for n in range(1, 5)}
        char = self.characters[symbol - SPACE]
        if is_blank(char):
            return {_Stage.START: _Stage.SPACED if char == " " else _Stage.DONE}
        moves: dict[int, int] = (
            dict.fromkeys(in_word, _Stage.WORD) if can_grow(char) else dict.fromkeys(opening, _Stage.SIGN)
        )
        if unicodedata.category(char).startswith("M"):
            moves[_Stage.SIGN] = _Stage.SIGN
        if char in APOSTROPHES:
            moves[_Stage.WORD] = _Stage.APOSTROPHE
        return moves


def pad(spellings: list[Spelling]) -> tuple[Ints, Ints]:
    """Symbols as [spellings, longest], and the lengths."""
    lengths = np.fromiter(map(len, spellings), np.int64, len(spellings))
    symbols = np.zeros((len(spellings), max(1, lengths.max(initial=0))), np.int64)
    symbols[np.arange(symbols.shape[1]) < lengths[:, None]] = [s for spelling in spellings for s in spelling]
    return symbols, lengths
