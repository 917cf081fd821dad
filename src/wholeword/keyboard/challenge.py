"""LM Challenge's pipe protocol: one command a line, with its fields cut by tabs."""

import math
from collections.abc import Iterable

from wholeword.errors import WholewordError
from wholeword.keyboard.session import Session
from wholeword.text.case import fold
from wholeword.text.tokenizer import normalise

_SUGGESTIONS = 21  # the challenge looks at 20, and the word as typed has nothing to add
_MOST_HISTORY = 200_000  # characters; half of that is more than a model remembers


class Challenger:
    """The lines given to `train` are read before each context, so the model's memory of a text adapts it."""

    def __init__(self, session: Session, by_character: bool) -> None:
        self._session, self._by_character = session, by_character
        self._history = ""

    def reply(self, line: str) -> str | None:
        match line.split("\t"):
            case ["predict", context]:
                return _fields(self._continuations(self._history + context))
            case ["predict", context, *candidates]:
                return _fields(self._scores(self._history + context, list(filter(None, candidates))))
            case ["train", *text]:
                self._history += "\t".join(text) + "\n"
                if len(self._history) > _MOST_HISTORY:
                    self._history = self._history[-_MOST_HISTORY // 2 :]
            case ["clear"]:
                self._history = ""
            case [""]:
                pass
            case _:
                raise WholewordError(f"{line[:20]!r} is no command; give predict or train and a tab, or clear")
        return None

    def _continuations(self, text: str) -> list[tuple[str, float]]:
        session = self._session
        typed = session.word_so_far(text)
        offered = (own for own in session.predict(text, _SUGGESTIONS) if fold(own.word).startswith(fold(typed)))
        found = [(own.word[len(typed) :], own.probability) for own in offered]  # the protocol only appends
        space = ""
        if found and not typed and text[-1:].strip():  # after punctuation, a word may or may not get a space
            space = max(("", " "), key=lambda space: session.log_prob(text, space + found[0][0]))
        return [(space + rest, math.log(max(probability, 1e-300))) for rest, probability in found if rest]

    def _scores(self, text: str, candidates: list[str]) -> list[tuple[str, float]]:
        listed = self._session.next_characters(text) if self._by_character else {}

        def log_prob(candidate: str) -> float:
            probability = listed.get(normalise(candidate))
            return math.log(probability) if probability else self._session.log_prob(text, candidate)

        return sorted(((candidate, log_prob(candidate)) for candidate in candidates), key=lambda pair: -pair[1])


def _fields(scored: Iterable[tuple[str, float]]) -> str:
    return "\t".join(f"{text}\t{score:.6f}" for text, score in scored)
