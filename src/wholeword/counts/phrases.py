"""Hashes of tokens and of the phrases that end at each place, by which ngrams and repeats are looked up."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from wholeword.text.tokenizer import fold

Hashes = NDArray[np.uint64]

PHRASES = (1, 2, 3, 5)  # lengths in tokens
LONGEST = PHRASES[-1]
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def _digest(text: str) -> bytes:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()


def _digests(token: str) -> bytes:
    return _digest(token) + _digest(fold(token.removeprefix(" ")))


def hash_tokens(tokens: Sequence[str]) -> tuple[Hashes, Hashes]:
    """Of each token as it is, and of its folded form without the space."""
    both = np.frombuffer(b"".join(map(_digests, tokens)), "<u8")
    return both[::2], both[1::2]


def hash_phrase(folded: Hashes, length: int, ages: np.ndarray | None = None) -> Hashes:
    """The phrase before each token of `folded` [..., LONGEST + tokens], whose first LONGEST only give context.

    `ages` [..., tokens] counts the tokens since the text began. Before that there is only the opening line end.
    """
    phrase = np.zeros_like(folded[..., LONGEST:])
    for back in range(1, length + 1):
        earlier = folded[..., LONGEST - back : -back]
        phrase += earlier if ages is None else np.where(ages >= back, earlier, _LINE_END * (ages == back - 1))
        phrase ^= phrase >> np.uint64(32)
        phrase *= HASH_FACTOR
    return phrase


def hash_phrases(folded: Hashes, ages: np.ndarray) -> Hashes:
    """[..., tokens, PHRASES]"""
    return np.stack([hash_phrase(folded, length, ages) for length in PHRASES], -1)


def run_starts(values: np.ndarray) -> NDArray[np.int64]:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])


_LINE_END = hash_tokens(["\n"])[1]
