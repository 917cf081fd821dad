"""A trie with the speller's state at each node. It grows as it is asked, so no prefix is spelled twice."""

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.network import lstm
from wholeword.network.ops import NUMPY, lstm_space
from wholeword.network.speller import Spelled, Speller
from wholeword.text.alphabet import Ints, Spellings
from wholeword.text.trie import Trie

_FIRST_ROWS = 32


class SpellingTree:
    """Each of `states` [contexts, reader_width] has a root."""

    def __init__(self, speller: Speller, states: np.ndarray, scopes: Scopes | None = None) -> None:
        self.trie, self.roots = Trie(speller.alphabet, len(states), 4 * _FIRST_ROWS), len(states)
        self._speller, self._scopes, self._drive = speller, scopes or Scopes.blank(len(states)), speller.drive(states)
        self._done = 0  # nodes
        self._hidden = self._cell = np.empty((0, speller.width), np.float32)
        self.logits = np.empty((0, speller.alphabet.size), np.float32)
        self.log_totals = np.empty(0, np.float32)

    def follow(self, owners: Ints, spellings: Spellings) -> Spelled:
        paths = self.trie.add(owners, spellings)
        self.update()
        return Spelled(NUMPY, paths, self.logits, self.log_totals, self._hidden)

    def update(self) -> None:
        """Run the speller over the trie's new nodes."""
        speller, nodes, first, end = self._speller, self.trie.nodes, self._done, self.trie.size
        if first == end:
            return
        if end > len(self.logits):
            rows = max(end, 2 * len(self.logits), _FIRST_ROWS)
            self._hidden, self._cell, self.logits, self.log_totals = (
                _grown(array, first, rows) for array in (self._hidden, self._cell, self.logits, self.log_totals)
            )
        weights = self._drive, speller.inputs, speller.recurrent
        lstm.forward(nodes, first, end, *weights, self._hidden, self._cell, *lstm_space(speller.width))
        self.logits[first:end] = logits = speller.logits(self._hidden[first:end], nodes[first:end], self._scopes)
        self.log_totals[first:end] = NUMPY.logsumexp(logits)
        self._done = end


def _grown(array: np.ndarray, kept: int, rows: int) -> np.ndarray:
    larger = np.empty((rows, *array.shape[1:]), np.float32)
    larger[:kept] = array[:kept]
    return larger
