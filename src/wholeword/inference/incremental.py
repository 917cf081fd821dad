"""Read a text that keeps changing, at the cost of reading only what changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from wholeword.errors import WholewordError
from wholeword.inference.state import CHUNK, State, advance, start_state
from wholeword.network.network import Network
from wholeword.text.tokenizer import LOOKAHEAD, MAX_LETTERS, normalise

MAX_CONTEXT = 1_000_000  # characters

_MAX_BOOKMARKS = 64
_UNSETTLED = 500  # characters at the end of a text, where most edits come
_SINGLY = 3  # the last tokens each get a bookmark, since edits come at the end


@dataclass(frozen=True)
class Bookmark:
    """The state after `offset` characters, which `tokens` led to from the bookmark before."""

    offset: int
    state: State
    tokens: Sequence[str] = ("\n",)


class IncrementalReader:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._text = ""
        self._head = "", ""  # of the last text, as it was given and normalised
        self._bookmarks = [Bookmark(0, start_state(network))]

    def normalised(self, text: str) -> str:
        """Nothing joins across a space, so what came before an earlier one need not be looked at again."""
        if len(text) > MAX_CONTEXT:
            raise WholewordError(f"the context has {len(text):,} characters; give its last {MAX_CONTEXT:,} at most")
        given, head = self._head if text.startswith(self._head[0]) else ("", "")
        if (end := text.rfind(" ", len(given), -_UNSETTLED) + 1) > len(given) + _UNSETTLED:
            given, head = self._head = text[:end], head + normalise(text[len(given) : end])
        return head + normalise(text[len(given) :])

    def read(self, text: str) -> tuple[Bookmark, str, str]:
        """For a normalised text: the bookmark after its finished tokens, the next one's start, the word so far."""
        bookmarks, doubtful = self._bookmarks, []
        while len(bookmarks) > 1 and not self._still_holds(bookmarks[-1], text):
            doubtful.append(bookmarks.pop())
        self._text = text

        bookmark = bookmarks[-1]
        tokens, prefix, word = self._network.vocabulary.tokenizer.split_typed(text[bookmark.offset :])
        singly_from = max(0, len(tokens) - _SINGLY)
        starts = [*range(0, singly_from, CHUNK), *range(singly_from, len(tokens) + 1)]
        for start, end in pairwise(starts):
            part = tokens[start:end]
            offset = bookmark.offset + sum(map(len, part))
            # A bookmark too near the cursor to be sure of is mostly right after all.
            if doubtful and (doubtful[-1].offset, doubtful[-1].tokens) == (offset, part):
                bookmark = doubtful.pop()
            else:
                bookmark, doubtful = Bookmark(offset, advance(self._network, bookmark.state, part), part), []
            # Reading must not resume inside a word, where a long token or its apostrophe may have left off.
            can_resume = all(len(token) < MAX_LETTERS for token in tokens[max(0, end - 2) : end])
            # States far apart share no cache, so a long paste is marked only 1, 2, 4, … chunks from its end.
            if can_resume and ((len(tokens) - end) // CHUNK).bit_count() <= 1:
                bookmarks.append(bookmark)
            if len(bookmarks) > _MAX_BOOKMARKS:
                del bookmarks[1 : _MAX_BOOKMARKS // 2 : 2]
        return bookmark, prefix, word

    def before_last(self, text: str, count: int) -> tuple[State, list[str]]:
        """The last `count` tokens of a normalised text, finished or not, and the state before them."""
        self.read(text)
        for bookmark in reversed(self._bookmarks):
            if len(tokens := self._network.vocabulary.tokenizer.tokenize(text[bookmark.offset :])) >= count:
                break
        return advance(self._network, bookmark.state, tokens[:-count]), tokens[-count:]

    def _still_holds(self, bookmark: Bookmark, text: str) -> bool:
        end = bookmark.offset + LOOKAHEAD
        return end <= len(self._text) and text.startswith(self._text[:end])
