"""Read a text that keeps changing, at the cost of reading only what changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from wholeword.errors import WholewordError
from wholeword.inference.state import CHUNK, State, advance, start_state
from wholeword.network.network import Network
from wholeword.text.tokenizer import LOOKAHEAD, MAX_LETTERS, normalise

MAX_CONTEXT = 1_000_000  # characters

_REREAD = 4  # an edit costs at most about so many times the reading of what follows it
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
            if all(len(token) < MAX_LETTERS for token in tokens[max(0, end - 2) : end]):
                bookmarks.append(bookmark)
                self._thin()
        return bookmark, prefix, word

    def unread(self, text: str) -> int:
        """How many characters at the end of a normalised text `read` would go through."""
        return len(text) - next((own.offset for own in self._bookmarks[::-1] if self._still_holds(own, text)), 0)

    def before_last(self, text: str, count: int) -> tuple[State, list[str]]:
        """The last `count` tokens of a normalised text, finished or not, and the state before them."""
        self.read(text)
        for bookmark in reversed(self._bookmarks):
            if len(tokens := self._network.vocabulary.tokenizer.tokenize(text[bookmark.offset :])) >= count:
                break
        return advance(self._network, bookmark.state, tokens[:-count]), tokens[-count:]

    def _thin(self) -> None:
        """Each has its own copy of the window's keys, so they lie ever further apart from the end."""
        bookmarks, size = self._bookmarks, len(self._text)
        for row in range(len(bookmarks) - _SINGLY - 2, 0, -1):
            if size - bookmarks[row - 1].offset <= _REREAD * (size - bookmarks[row + 1].offset):
                del bookmarks[row]

    def _still_holds(self, bookmark: Bookmark, text: str) -> bool:
        end = bookmark.offset + LOOKAHEAD
        return end <= len(self._text) and text.startswith(self._text[:end])
