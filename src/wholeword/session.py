"""Prediction for a text that keeps changing, at the cost of reading only what changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from wholeword.decoding.context import Context
from wholeword.decoding.state import CHUNK, State, advance, next_context, start_state
from wholeword.errors import check_range
from wholeword.network.network import Network
from wholeword.settings import MAX_BEAM
from wholeword.suggesting import MAX_SUGGESTIONS, Request, Suggestion, in_typed_style, suggest
from wholeword.text.tokens import LOOKAHEAD, MAX_LETTERS, normalise, split_typed

_MAX_MARKS = 64
_SINGLY = 3  # the last tokens each get a mark, since edits come at the end


@dataclass
class _Mark:
    """The state after `offset` characters, which `tokens` led to from the mark before."""

    offset: int
    state: State
    tokens: Sequence[str] = ("\n",)
    context: Context | None = None  # kept for the next letter of the same word


class Session:
    """One text box. Use each session from one thread at a time."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._text = ""
        self._last = _Mark(0, start_state(network))
        self._marks = [self._last]

    def predict(self, text: str, k: int = 3, beam: int | None = None) -> list[Suggestion]:
        """The k likeliest words, given all the text before the cursor."""
        beam = checked_beam(self._network, beam)
        check_range("k", k, 1, MAX_SUGGESTIONS)
        mark, prefix, word = self._read(text)
        mark.context = mark.context or next_context(self._network, mark.state)
        # A context holds a copy of the memory, so only the latest is kept.
        if self._last is not mark:
            self._last.context, self._last = None, mark
        request = Request(mark.context, mark.tokens[-1], prefix, word, k)
        return in_typed_style(suggest(self._network, [request], beam)[0], text, word)

    def read(self, text: str) -> tuple[State, str, str, str]:
        """The state after the finished tokens, the last of them, the next token's start and the word so far."""
        mark, prefix, word = self._read(text)
        return mark.state, mark.tokens[-1], prefix, word

    def _read(self, text: str) -> tuple[_Mark, str, str]:
        text = normalise(text)
        marks, doubtful = self._marks, []
        while len(marks) > 1 and not self._still_holds(marks[-1], text):
            doubtful.append(marks.pop())
        self._text = text

        mark = marks[-1]
        tokens, prefix, word = split_typed(text[mark.offset :])
        singly_from = max(0, len(tokens) - _SINGLY)
        starts = [*range(0, singly_from, CHUNK), *range(singly_from, len(tokens) + 1)]
        for start, end in pairwise(starts):
            part = tokens[start:end]
            offset = mark.offset + sum(map(len, part))
            # A mark too near the cursor to be sure of is mostly right after all.
            if doubtful and (doubtful[-1].offset, doubtful[-1].tokens) == (offset, part):
                mark = doubtful.pop()
            else:
                mark, doubtful = _Mark(offset, advance(self._network, mark.state, part), part), []
            # Reading must not resume inside a word, where a long token or its apostrophe may have left off.
            can_resume = all(len(token) < MAX_LETTERS for token in tokens[max(0, end - 2) : end])
            # States far apart share no memory, so a long paste leaves marks only 1, 2, 4, … chunks from its end.
            if can_resume and ((len(tokens) - end) // CHUNK).bit_count() <= 1:
                marks.append(mark)
            if len(marks) > _MAX_MARKS:
                del marks[1 : _MAX_MARKS // 2 : 2]
        return mark, prefix, word

    def _still_holds(self, mark: _Mark, text: str) -> bool:
        end = mark.offset + LOOKAHEAD
        return end <= len(self._text) and text.startswith(self._text[:end])


def checked_beam(network: Network, beam: int | None) -> int:
    """A beam of 0 leaves only the lexicon and the recent words."""
    if beam is None:
        return network.settings.beam
    check_range("beam", beam, 0 if network.settings.has("lexicon") else 1, MAX_BEAM)
    return beam
