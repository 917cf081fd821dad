"""Spell tokens in symbols, and say which symbol may follow which.

A frequent character is one symbol. Any other is an escape symbol and the hexadecimal digits of its code point,
so every string has a spelling and every run of digits is a character.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from itertools import accumulate, chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.case import fold
from wholeword.text.hashing import HASH_FACTOR
from wholeword.text.tokenizer import APOSTROPHES, MAX_LETTERS, TOKENIZER, Tokenizer, can_grow, is_blank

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
    JOINER = 3
    SIGN = 4  # takes marks, and the parts of an emoji
    DONE = 5
    DIGITS = 6  # DIGITS + n: n more digits after the next one


STAGES = int(_Stage.DIGITS) + 5
_FORBIDDEN = -1
_MOVE = np.dtype([("stage", np.int16), ("letters", np.int16), ("code", np.int32)])
_FOLDED_SPACE = SPACE  # as nothing before it has a case
_LONGEST_ESCAPE = 6


class Spellings(NamedTuple):
    symbols: NDArray[np.int16]  # end to end
    starts: Ints  # [spellings + 1]
    longest: int

    @classmethod
    def of(cls, spellings: Sequence[Spelling]) -> Self:
        starts = np.array([0, *accumulate(map(len, spellings))])
        return cls(np.fromiter(chain(*spellings), np.int16), starts, max(map(len, spellings), default=0))


class Alphabet:
    def __init__(self, characters: str, max_letters: int = MAX_LETTERS, tokenizer: Tokenizer = TOKENIZER) -> None:
        self.characters, self.tokenizer = characters, tokenizer
        self.max_letters = max_letters
        self.size = SPACE + len(characters)
        self._symbols = {char: SPACE + index for index, char in enumerate(characters)}
        self._symbol_by_code = np.full(max(map(ord, characters)) + 2, END, np.int16)
        self._symbol_by_code[list(map(ord, characters))] = range(SPACE, self.size)

        # Forms of one character share their counts and most of their weights.
        kin = [*range(SPACE), *(self._symbols.get(fold(char), self._symbols[char]) for char in characters)]
        self.folded: Ints = np.unique(kin, return_inverse=True)[1]  # [symbols]
        self.folded_size = int(self.folded.max()) + 1
        self.capitals = np.array([False] * SPACE + [char.isupper() for char in characters], np.float32)

        stages = np.full((STAGES, self.size), _FORBIDDEN)
        for symbol in range(self.size):
            for stage, next_stage in self._moves(symbol).items():
                stages[stage, symbol] = next_stage
        allowed = stages != _FORBIDDEN
        adds_letter = allowed & (stages != _Stage.JOINER)
        adds_letter[_Stage.DIGITS :] = adds_letter[:, [END, SPACE]] = False
        allowed_when_full = allowed & ~adds_letter & (stages != _Stage.JOINER)
        self.allowed = np.concatenate([allowed, allowed_when_full])  # [rules, symbols]: what tokens can have
        self.moves = np.empty((STAGES, self.size), _MOVE)
        self.moves["stage"] = np.where(allowed, stages, _Stage.DONE)
        self.moves["letters"], self.moves["code"] = adds_letter, self.folded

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

    def spell(self, words: Sequence[str], prefixes: Sequence[str] = ()) -> Spellings:
        """Of some tokens, and then without END of the starts of some."""
        texts = [*words, *prefixes]
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        starts = np.array([0, *map(len, texts)])
        symbols = np.empty(_LONGEST_ESCAPE * len(codes) + len(texts), np.int16)
        size, longest = _encode(codes, self._symbol_by_code, len(words), starts, symbols)
        return Spellings(symbols[:size], starts, longest)

    def encode(self, text: str) -> Spelling:
        return tuple(self.spell((), [text]).symbols.tolist())

    def encode_word(self, word: str) -> Spelling:
        return (*self.encode(word), END)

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

    def _moves(self, symbol: int) -> dict[int, int]:
        """The stages at which a symbol is allowed, and the stage that it leads to."""
        opening: list[int] = [_Stage.START, _Stage.SPACED]
        in_word = [*opening, _Stage.WORD, _Stage.JOINER]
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
        if self.tokenizer.may_extend_sign(char):  # after an escape, the stage is WORD
            moves = {_Stage.WORD: _Stage.SIGN} | moves | {_Stage.SIGN: _Stage.SIGN}
        if char in self.tokenizer.extenders:
            moves[_Stage.WORD] = _Stage.WORD
        if char in self.tokenizer.joiners or (char == '"' and self.tokenizer.hebrew_quote):
            moves[_Stage.WORD] = _Stage.JOINER
        return moves


@inlined
def folded_after(prefix_hash: np.uint64, ending: np.uint64, code: int) -> tuple[np.uint64, np.uint64]:
    """A hash of a prefix's folded symbols, and the last of them, with one more. The leading space leaves both zero."""
    own = np.uint64(0 if code == _FOLDED_SPACE else code)
    return (prefix_hash + own) * HASH_FACTOR, ending << _SYMBOL_SHIFT | own


@kernel
def _encode(
    codes: np.ndarray, symbol_by_code: np.ndarray, words: int, starts: np.ndarray, symbols: np.ndarray
) -> tuple[int, int]:
    """`starts` comes with a zero and each text's length. Gives the number of symbols, and the most in one text."""
    size = longest = read = 0
    for text in range(1, len(starts)):
        for at in range(read, read + starts[text]):
            code = codes[at] + 0  # signed
            symbols[size] = symbol_by_code[min(code, len(symbol_by_code) - 1)]
            if symbols[size] == END:
                is_astral = code >= 0x10000
                symbols[size], code = ESCAPE_BASIC + is_astral, code - 0x10000 * is_astral
                for digit in range(3 + is_astral, -1, -1):
                    size += 1
                    symbols[size] = FIRST_DIGIT + (code >> 4 * digit & 15)
            size += 1
        if text <= words:
            symbols[size] = END
            size += 1
        read += starts[text]
        starts[text], longest = size, max(longest, size - starts[text - 1])
    return size, longest
