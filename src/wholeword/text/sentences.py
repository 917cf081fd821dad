"""Where sentences end."""

import regex

_STOP = r"[\p{Sentence_Terminal}…]"
_TITLE = r"\b(?:[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{0,2}|Prof)\."  # with no vowel, as "Dr." and an initial
# After a line end; after a stop, its closing marks and a space; or after a stop of a script that has no spaces.
_END = regex.compile(
    rf"(?:{_STOP}(?<!{_TITLE})[\p{{Pe}}\p{{Pf}}\"']*[^\S\n]|[。！？][\p{{Pe}}\p{{Pf}}]*(?=\w))\s*|\n\s*"
)
_ENDING_TOKEN = regex.compile(rf" ?{_STOP}|[\n\v]")


def ends_sentence(token: str) -> bool:
    return _ENDING_TOKEN.fullmatch(token) is not None


def sentence_starts(text: str, first: int = 0) -> list[int]:
    """The offsets that follow an end."""
    return [match.end() for match in _END.finditer(text, first)]
