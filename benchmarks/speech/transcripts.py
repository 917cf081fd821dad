"""Written text as an English acoustic model would write it."""

import random
import re
import unicodedata
from collections.abc import Iterator

_SENTENCE_END = re.compile(r"(?<=[a-z)\"][.!?])(?<!\bSt\.)(?<!\b[MD]r\.) (?=[A-Z\"])")
_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)*")
# No digits, abbreviations or brackets, whose spoken words would differ from the written ones.
_SPEAKABLE = re.compile(r"(?:[A-Za-z][a-z']*[,;]?[ -]){7,24}[A-Za-z][a-z']+\.")
RUN = 5  # sentences from each document


def transcript(sentence: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFD", sentence) if not unicodedata.combining(c))
    return " ".join(_WORD.findall(plain.lower().replace("’", "'")))


def sentences(text: str) -> Iterator[str]:
    return (sentence for line in text.splitlines() for sentence in _SENTENCE_END.split(line) if transcript(sentence))


def to_speak(text: str, count: int) -> list[str]:
    """Runs of speakable sentences, each from one document and in its order."""
    runs = []
    for document in text.split("\n\n"):
        speakable = [sentence for sentence in sentences(document) if _SPEAKABLE.fullmatch(sentence)]
        runs += [speakable[first : first + RUN] for first in range(0, len(speakable) - RUN + 1, RUN)]
    return [sentence for run in random.Random(0).sample(runs, count // RUN) for sentence in run]


def spoken(text: str) -> str:
    return "".join(transcript(sentence) + "\n" for sentence in sentences(text))
