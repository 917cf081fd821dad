"""A sorted list of words, used as a tree of their prefixes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

_PAST_ALL = chr(0x10FFFF) * 2


def span_of(words: Sequence[str], prefix: str, first: int = 0, end: int | None = None) -> tuple[int, int]:
    """The first word that begins with a prefix, and the first after those. It may be known to lie in a wider span."""
    first = bisect_left(words, prefix, first, end)
    if first == len(words) or not words[first].startswith(prefix):
        return first, first
    return first, bisect_left(words, prefix + _PAST_ALL, first, end)


def branches(words: Sequence[str], prefix: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each character that follows a prefix in some word, and the span of those words."""
    first, end = span_of(words, prefix)
    first += first < end and words[first] == prefix
    while first < end:
        character = words[first][len(prefix)]
        yield character, (first, first := bisect_left(words, prefix + character + _PAST_ALL, first + 1, end))
