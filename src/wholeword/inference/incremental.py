"""Read a text that keeps changing, at the cost of reading only what changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from wholeword.errors import WholewordError
from wholeword.inference.state import CHUNK, State, advance, start_state
from wholeword.network.network import Network
from wholeword.text.tokenizer import LOOKAHEAD, MAX_LETTERS, normalise, split_typed, tokenize

MAX_CONTEXT = 1_000_000  # characters

_MAX_MARKS = 64
_SINGLY = 3  # the last tokens each get a mark, since edits come at the end


def checked_context(text: str) -> str:
    """The text, normalised."""
    if len(text) > MAX_CONTEXT:
        raise WholewordError(f"the context has {len(text):,} characters; give its last {MAX_CONTEXT:,} at most")
    return normalise(text)


@dataclass(frozen=True)
class Mark:
    """The state after `offset` characters, which `tokens` led to from the mark before."""

    offset: int
    state: State
    tokens: Sequence[str] = ("\n",)


class IncrementalReader:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._text = ""
        self._marks = [Mark(0, start_state(network))]

    def read(self, text: str) -> tuple[Mark, str, str]:
        """For a normalised text: the mark after its finished tokens, the next token's start and the word so far."""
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
                mark, doubtful = Mark(offset, advance(self._network, mark.state, part), part), []
            # Reading must not resume inside a word, where a long token or its apostrophe may have left off.
            can_resume = all(len(token) < MAX_LETTERS for token in tokens[max(0, end - 2) : end])
            # States far apart share no memory, so a long paste leaves marks only 1, 2, 4, … chunks from its end.
            if can_resume and ((len(tokens) - end) // CHUNK).bit_count() <= 1:
                marks.append(mark)
            if len(marks) > _MAX_MARKS:
                del marks[1 : _MAX_MARKS // 2 : 2]
        return mark, prefix, word

    def before_last(self, text: str, count: int) -> tuple[State, list[str]]:
        """The last `count` tokens of a normalised text, finished or not, and the state before them."""
        self.read(text)
        for mark in reversed(self._marks):
            if len(tokens := tokenize(text[mark.offset :])) >= count:
                break
        state, earlier = mark.state, tokens[:-count]
        for first in range(0, len(earlier), CHUNK):
            state = advance(self._network, state, earlier[first : first + CHUNK])
        return state, tokens[-count:]

    def _still_holds(self, mark: Mark, text: str) -> bool:
        end = mark.offset + LOOKAHEAD
        return end <= len(self._text) and text.startswith(self._text[:end])
