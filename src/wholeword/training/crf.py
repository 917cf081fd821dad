"""The CRF stage's loss, −s(w) + log Z, on prefixes of training words.

The beam finds the rivals without gradients; they are then scored again with them.
"""

import numpy as np

from wholeword.inference.crf import rescored_for, true_log_probs
from wholeword.inference.dynamic_vocabulary import Query, contexts_for
from wholeword.network.network import Network
from wholeword.network.ops import Array
from wholeword.text.alphabet import Ints
from wholeword.text.tokenizer import can_grow
from wholeword.training.recipe import Recipe
from wholeword.training.streams import Lesson, WordTable

_MORE_LETTERS = 0.6  # the chance that a training prefix goes on for another letter


class CrfLoss:
    def __init__(self, recipe: Recipe, table: WordTable, rng: np.random.Generator) -> None:
        self.recipe = recipe
        self.table = table
        self.rng = rng

    def __call__(self, network: Network, searcher: Network, lesson: Lesson) -> Array | None:
        """The mean loss over some of a batch's words. `searcher` is the same network on NumPy."""
        positions, prefixes = self._choose(network, lesson)
        if not len(positions):
            return None
        queries = self._queries(network, searcher, lesson, positions, prefixes)
        truths = [lesson.tokens[position] for position in positions]
        return self.loss(network, searcher, network.ops.take(lesson.reading.states, positions), queries, truths)

    def loss(
        self, network: Network, searcher: Network, states: Array, queries: list[Query], truths: list[str]
    ) -> Array:
        # As in use, the search does not look at the true words.
        return -true_log_probs(network, queries, rescored_for(searcher, queries), truths, states).mean()

    def _choose(self, network: Network, lesson: Lesson) -> tuple[Ints, list[str]]:
        """Positions in the batch, and how much of each word has been typed."""
        fewest = 0 if network.settings.method == "crf" else 1
        letters = fewest + self.rng.geometric(1 - _MORE_LETTERS, len(lesson.tokens)) - 1
        chosen = {}
        for position in self.rng.permutation(len(lesson.tokens)).tolist():
            token = lesson.tokens[position]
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
        self, network: Network, searcher: Network, lesson: Lesson, positions: Ints, prefixes: list[str]
    ) -> list[Query]:
        reading = lesson.reading
        states, logits = network.ops.numpy(reading.states), network.ops.numpy(reading.recent_logits)
        streams = positions * len(lesson.recent_ids) // len(lesson.tokens)
        contexts = []
        for stream in np.unique(streams):
            rows, recent = positions[streams == stream], self.table.tokens(lesson.recent_ids[stream])
            contexts += contexts_for(searcher, states[rows], logits[rows], recent, reading.matches[rows])
        return [Query(*pair) for pair in zip(contexts, prefixes, strict=True)]
