"""Search sorted 64-bit keys. Hashes are spread evenly, so a directory of their top bits leads almost straight there."""

import numpy as np

from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.hashing import Hashes

_HALF = np.uint64(32)
_KEYS_PER_BUCKET = 4


def directory_of(keys: Hashes) -> np.ndarray:
    """Where each of some equal ranges of keys begins, and the last ends."""
    _list_buckets(keys, directory := np.zeros(len(keys) // _KEYS_PER_BUCKET + 2, np.int32))
    return directory


def run_starts(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])


@inlined
def bisect(keys: np.ndarray, first: int, end: int, key: np.uint64) -> int:
    """The first place in a range whose key is at least this one. It has no branch to mispredict."""
    size = end - first
    while size > 1:
        first += (size >> 1) * (keys[np.uint64(first + (size >> 1) - 1)] < key)
        size -= size >> 1
    return int(first + (size > 0 and keys[first] < key))


@inlined
def _bucket_of(directory: np.ndarray, key: np.uint64) -> np.uint64:
    return (key >> _HALF) * np.uint64(len(directory) - 1) >> _HALF


@inlined
def look_up(keys: np.ndarray, directory: np.ndarray, key: np.uint64) -> int:
    """`bisect` over all the keys."""
    bucket = _bucket_of(directory, key)
    return bisect(keys, int(directory[bucket]), int(directory[bucket + np.uint64(1)]), key)


@kernel
def _list_buckets(keys: np.ndarray, directory: np.ndarray) -> None:
    for at in range(len(keys)):
        directory[_bucket_of(directory, keys[at]) + np.uint64(1)] = at + 1
    latest = 0
    for bucket in range(len(directory)):
        latest = directory[bucket] = max(latest, directory[bucket])
