"""Prediction for a text that keeps changing, at the cost of reading only what changed."""

from dataclasses import dataclass
from itertools import pairwise

from wholeword.decoding.state import CHUNK, State, advance, next_context, start_state
from wholeword.errors import check_range
from wholeword.network.network import Network
from wholeword.settings import MAX_BEAM
from wholeword.suggesting import MAX_SUGGESTIONS, Request, Suggestion, in_typed_style, suggest
from wholeword.text.tokens import LOOKAHEAD, MAX_LETTERS, normalise, split_typed

_MAX_MARKS = 64
_SINGLY = 3  # the last tokens each get a mark, since edits come at the end


@dataclass(frozen=True)
class _Mark:
    """The state after `offset` characters."""

    offset: int
    state: State
    previous: str = "\n"


class Session:
    """One text box. Use each session from one thread at a time."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._text = ""
        self._marks = [_Mark(0, start_state(network))]

    def predict(self, text: str, k: int = 3, beam: int | None = None) -> list[Suggestion]:
        """The k likeliest words, given all the text before the cursor."""
        beam = checked_beam(self._network, beam)
        check_range("k", k, 1, MAX_SUGGESTIONS)
        state, previous, prefix, word = self.read(text)
        request = Request(next_context(self._network, state), previous, prefix, word, k)
        return in_typed_style(suggest(self._network, [request], beam)[0], text, word)

    def read(self, text: str) -> tuple[State, str, str, str]:
        """The state after the finished tokens, the last of them, the next token's start and the word so far."""
        text = normalise(text)
        marks = self._marks
        while len(marks) > 1 and not self._still_holds(marks[-1], text):
            marks.pop()
        self._text = text

        mark = marks[-1]
        tokens, prefix, word = split_typed(text[mark.offset :])
        singly_from = max(0, len(tokens) - _SINGLY)
        starts = [*range(0, singly_from, CHUNK), *range(singly_from, len(tokens) + 1)]
        for start, end in pairwise(starts):
            part = tokens[start:end]
            mark = _Mark(mark.offset + sum(map(len, part)), advance(self._network, mark.state, part), part[-1])
            # Reading must not resume inside a word, where a long token or its apostrophe may have left off.
            if all(len(token) < MAX_LETTERS for token in tokens[max(0, end - 2) : end]):
                marks.append(mark)
            if len(marks) > _MAX_MARKS:
                del marks[1 : _MAX_MARKS // 2 : 2]
        return mark.state, mark.previous, prefix, word

    def _still_holds(self, mark: _Mark, text: str) -> bool:
        end = mark.offset + LOOKAHEAD
        return end <= len(self._text) and text.startswith(self._text[:end])


def checked_beam(network: Network, beam: int | None) -> int:
    """A beam of 0 leaves only the lexicon and the recent words."""
    if beam is None:
        return network.settings.beam
    check_range("beam", beam, 0 if network.settings.has("lexicon") else 1, MAX_BEAM)
    return beam
