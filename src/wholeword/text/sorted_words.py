"""A sorted list of words, used as a tree of their prefixes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

_PAST_ALL = chr(0x10FFFF) * 2


def span_of(words: Sequence[str], prefix: str) -> tuple[int, int]:
    """The first word that begins with a prefix, and the first after those."""
    return bisect_left(words, prefix), bisect_left(words, prefix + _PAST_ALL)


def has_prefix(words: Sequence[str], prefix: str) -> bool:
    first = bisect_left(words, prefix)
    return first < len(words) and words[first].startswith(prefix)


def characters_after(words: Sequence[str], prefix: str) -> Iterator[str]:
    """Each character that follows a prefix in some word."""
    first, end = span_of(words, prefix)
    first += first < end and words[first] == prefix
    while first < end:
        yield (character := words[first][len(prefix)])
        first = bisect_left(words, prefix + character + _PAST_ALL, first + 1, end)
