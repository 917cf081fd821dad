"""Hashes of tokens. They are part of the model format."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def hash_text(text: str) -> int:
    digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def hash_untrained(token: str) -> int:
    """With the top bit set, so that it is no place in a vocabulary."""
    return hash_text(token) | -(2**63)
