"""A text's tokens as a pretrained model's pieces, and where a piece says that a token has ended."""

from bisect import bisect_left
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wholeword.pretrained.transformer import Transformer, Window
from wholeword.text.alphabet import Ints
from wholeword.text.tokenizer import can_grow, is_blank, tokenize


class Kind(IntEnum):
    """Tokens of one kind are ended by the same characters."""

    WORD = 0
    SIGN = 1
    SPACE = 2
    BREAK = 3  # which nothing extends


_EXAMPLES = "a. \n"
# The first bytes that begin both characters that end a word or a sign, and characters that go on with it.
_DOUBTFUL = {Kind.WORD: b"\xc2\xe2\xe3\xef\xf0", Kind.SIGN: b"\xe0\xe1\xef"}
_KEPT_SHARE = 4  # a full window starts again from its last quarter


class Place(NamedTuple):
    """After a token. Its last piece may yet turn out to be a longer one, as "." does in "..."."""

    before: Window  # that piece
    last: int
    kind: Kind
    opened: Kind  # of the token that this piece ended, if it did


class Path(NamedTuple):
    """From one place to the next."""

    steps: list[tuple[Window, int]]  # each piece but the last, and the window before it
    chance: float  # that these pieces are cut into tokens in this way
    place: Place
    replaces: bool  # whether its first piece is a longer one for the last of the token before


def kind_of(token: str) -> Kind:
    return (
        Kind.WORD if can_grow(token) else Kind.SPACE if token == " " else Kind.BREAK if is_blank(token) else Kind.SIGN
    )


def ends(kind: Kind, piece: bytes) -> float:
    """The chance that a token ends where this piece follows it. Where its bytes leave that open, a coin decides."""
    return _ends(kind, piece[:8]) if piece else 1.0


@lru_cache(maxsize=1 << 12)
def _ends_at(kind: Kind, text: str) -> float:
    example = _EXAMPLES[kind]
    return sum(tokenize(example + text + more)[0] == example for more in ("", "a")) / 2


def _ends(kind: Kind, start: bytes) -> float:
    if (text := start.decode("utf-8", "replace"))[0] != "\ufffd":
        return _ends_at(kind, text[:2].rstrip("\ufffd"))
    if start[0] in _DOUBTFUL.get(kind, b""):
        return 0.5
    return float(kind == Kind.BREAK or (kind == Kind.SIGN and start[0] >= 0xC0))


class Pieces:
    def __init__(self, transformer: Transformer) -> None:
        self._transformer, self.bytes = transformer, transformer.piece_bytes
        self._order = sorted(range(len(self.bytes)), key=self.bytes.__getitem__)
        self._sorted = [self.bytes[piece] for piece in self._order]
        self.ends = np.array([[ends(kind, piece) for piece in self.bytes] for kind in Kind], np.float32)
        self.is_spaced = np.array([piece.startswith(b" ") for piece in self.bytes], np.float32)
        self._longer: dict[tuple[int, Kind], tuple[Ints, np.ndarray]] = {}
        # SentencePiece puts a space before a text, so that what is to have none must follow something.
        self._anchor = self._raw("\x01") if self._text_of(self._raw("a")) != b"a" else []

    def encode(self, text: str) -> list[int]:
        return self._raw("\x01" * bool(self._anchor) + text)[len(self._anchor) :]

    def spells(self, pieces: list[int], text: str) -> bool:
        return self._text_of(pieces) == text.encode("utf-8", "surrogatepass")

    def start(self, primer: str = "") -> Place:
        """A text starts as if after a line end."""
        *window, last = *self._transformer.start, *self.encode(primer + "\n")[-self._transformer.reach // _KEPT_SHARE :]
        return Place(tuple(window) or (last,), last, Kind.BREAK, Kind.BREAK)

    def extended(self, window: Window, piece: int) -> Window:
        reach = self._transformer.reach
        return (
            (*window, piece)
            if len(window) < reach
            else (*self._transformer.start, *window[-reach // _KEPT_SHARE :], piece)
        )

    def longer(self, place: Place) -> tuple[Ints, np.ndarray]:
        """The pieces that hold a place's last and run on into another token, with the chance that they do."""
        if (found := self._longer.get(key := (place.last, place.kind))) is None:
            own = self.bytes[place.last]
            span = slice(bisect_left(self._sorted, own + b"\0"), bisect_left(self._sorted, own + b"\xff") * bool(own))
            chances = np.array([ends(place.kind, piece[len(own) :]) for piece in self._sorted[span]], np.float32)
            found = self._longer[key] = np.array(self._order[span], np.int64)[chances > 0], chances[chances > 0]
        return found

    def path(self, place: Place, token: str) -> Path:
        kind, joined = kind_of(token), self._joined(place, token)
        pieces = joined or self.encode(token) or [place.last]
        if joined:
            window, opened = place.before, place.opened
            chance = ends(place.kind, self.bytes[pieces[0]][len(self.bytes[place.last]) :])
        else:
            window, opened = self.extended(place.before, place.last), place.kind
            chance = float(self.spells(pieces, token))
        steps = []
        for piece, following in pairwise(pieces):
            steps.append((window, piece))
            chance *= self.ends[opened, piece] * (self.bytes[piece] == b" " or 1 - self.ends[kind, following])
            window, opened = self.extended(window, piece), Kind.BREAK
        return Path(steps, float(chance), Place(window, pieces[-1], kind, opened), bool(joined))

    def _joined(self, place: Place, token: str) -> list[int]:
        """A token's pieces, if the tokenizer would join it to the last piece before it."""
        if not len(self.longer(place)[0]):
            return []
        own = self.bytes[place.last]
        text = own.decode("utf-8", "replace") + token
        # How line ends are joined depends on what follows them, which is mostly a word.
        pieces = self.encode(text + "A")[:-1] if token == "\n" else self.encode(text)
        is_longer = pieces and len(self.bytes[pieces[0]]) > len(own) and self.bytes[pieces[0]].startswith(own)
        return pieces if is_longer and self.spells(pieces, text) else []

    def _raw(self, text: str) -> list[int]:
        text = text.encode("utf-8", "replace").decode()  # the tokenizer refuses a lone surrogate
        return list(self._transformer.tokenizer.encode(text, add_special_tokens=False).ids)

    def _text_of(self, pieces: list[int]) -> bytes:
        return b"".join([self.bytes[piece] for piece in pieces])
