"""The CRF stage's loss, −s(w) + log Z, on prefixes of training words.

The beam finds the rivals without gradients; they are then scored again with them.
"""

import numpy as np

from wholeword.decoding.context import Query, contexts_for
from wholeword.decoding.dynamic import rescored_for, true_log_probs
from wholeword.network.network import Network
from wholeword.network.ops import Array
from wholeword.text.alphabet import Ints
from wholeword.text.tokens import can_grow
from wholeword.training.likelihood import Reading
from wholeword.training.recipe import Recipe

_MORE_LETTERS = 0.6  # the chance that a training prefix goes on for another letter


class CrfLoss:
    def __init__(self, recipe: Recipe, words: list[str], rng: np.random.Generator) -> None:
        self.recipe = recipe
        self.words = words
        self.rng = rng

    def __call__(self, network: Network, searcher: Network, reading: Reading) -> Array | None:
        """The mean loss over some of a batch's words. `searcher` is the same network on NumPy."""
        positions, prefixes = self._choose(network, reading)
        if not len(positions):
            return None
        queries = self._queries(network, searcher, reading, positions, prefixes)
        truths = [self.words[i] for i in reading.ids.ravel()[positions]]
        return self.loss(network, searcher, network.ops.take(reading.states, positions), queries, truths)

    def loss(
        self, network: Network, searcher: Network, states: Array, queries: list[Query], truths: list[str]
    ) -> Array:
        # As in use, the search does not look at the true words.
        return -true_log_probs(network, queries, rescored_for(searcher, queries), truths, states).mean()

    def _choose(self, network: Network, reading: Reading) -> tuple[Ints, list[str]]:
        """Positions in the batch, and how much of each word has been typed."""
        fewest = 0 if network.settings.method == "crf" else 1
        ids = reading.ids.ravel()
        letters = fewest + self.rng.geometric(1 - _MORE_LETTERS, len(ids)) - 1
        chosen = {}
        for position in self.rng.permutation(len(ids)).tolist():
            token = self.words[ids[position]]
            end = token.startswith(" ") + letters[position]
            if not letters[position]:
                chosen[position] = ""
            elif can_grow(token) and end < len(token):
                chosen[position] = token[:end]
            if len(chosen) == self.recipe.crf_words:
                break
        positions = sorted(chosen)
        return np.array(positions, np.int64), [chosen[position] for position in positions]

    def _queries(
        self, network: Network, searcher: Network, reading: Reading, positions: Ints, prefixes: list[str]
    ) -> list[Query]:
        states = network.ops.numpy(reading.states)
        logits = states[:, :0]
        if reading.recent_logits is not None:
            logits = network.ops.numpy(reading.recent_logits.flatten(0, 1))
        streams, views = positions // reading.ids.shape[1], reading.views.ravel()
        contexts = []
        for stream in np.unique(streams):
            rows = positions[streams == stream]
            recent = [self.words[i] for i in reading.recent_ids[stream].tolist()]
            contexts += contexts_for(searcher, states[rows], logits[rows], recent, views[rows[0]])
        return [Query(*pair) for pair in zip(contexts, prefixes, strict=True)]
