"""Hashes of tokens. They are part of the model format."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from wholeword.text.case import key_of

Hashes = NDArray[np.uint64]

HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def hash_text(text: str) -> int:
    digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def hash_token(token: str) -> tuple[int, int]:
    """Of a token as it is, and of its key."""
    return hash_text(token), hash_text(key_of(token))
