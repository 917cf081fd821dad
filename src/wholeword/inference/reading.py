"""What the reader made of some places in a text: all that the sources need."""

from typing import NamedTuple

from wholeword.counts.cache import Scopes
from wholeword.network.ops import Array, Ops
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import Hashes


class Window(NamedTuple):
    """The words that the neural cache attends to."""

    keys: Array  # [streams, words, key_width]
    hashes: Hashes  # [streams, words]
    past: int  # of them come before a stream's first place
    reaches: Ints  # [time]: how far back each place may see


class Reading(NamedTuple):
    """Places run stream by stream."""

    states: Array  # [places, reader_width]
    phrases: Hashes  # [places, PHRASES]
    classes: Ints  # [places, REACH, 2]: of the tokens before each
    scopes: Scopes
    window: Window | None

    def on_numpy(self, ops: Ops) -> "Reading":
        window = self.window and self.window._replace(keys=ops.numpy(self.window.keys))
        return self._replace(states=ops.numpy(self.states), window=window)
