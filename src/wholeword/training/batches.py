"""An endless supply of batches: parallel streams that read shuffled passages of the corpus."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wholeword.text.alphabet import Ints
from wholeword.training.corpus import Corpus, next_line_start
from wholeword.training.recipe import Recipe

_WITHOUT_HISTORY = 0.25  # of the passages, since many texts in use are short


@dataclass(frozen=True, eq=False)
class Passages:
    ids: Ints  # [streams, 1 + length]: the token before, then those to predict
    views: Ints  # [streams, length]: the part of the corpus that each lies in
    histories: list[np.ndarray]  # for each stream, the tokens before its passage that its cache holds


@dataclass(frozen=True)
class Batch:
    passages: Passages
    span: Ints  # [time]: places in the passages

    @property
    def ids(self) -> Ints:
        """[streams, 1 + time]"""
        return self.passages.ids[:, self.span[0] : self.span[-1] + 2]

    @property
    def views(self) -> Ints:
        return self.passages.views[:, self.span]


def batches(corpus: Corpus, recipe: Recipe, memory: int, seed: int, worker: int) -> Iterator[Batch]:
    """One worker's batches. Workers with the same seed deal the same passages out among them."""
    rng, size, streams = np.random.default_rng(seed), len(corpus.ids), recipe.streams * recipe.workers
    rounds = math.ceil(size / (streams * recipe.passage))
    count = rounds * streams
    length = recipe.steps * max(1, round(size / count / recipe.steps))
    while True:
        # The corpus is read as a ring, from a new offset in each epoch.
        offsets = (rng.integers(size) + rng.permutation(count) * size // count) % size
        for group in offsets.reshape(rounds, recipe.workers, -1)[:, worker].tolist():
            starts = [next_line_start(corpus.words, corpus.ids, offset, length // 8) for offset in group]
            # Drawn from the offset, so that the order of the text does not depend on the cache's size.
            shares = [(np.random.default_rng(at).random() - _WITHOUT_HISTORY) / (1 - _WITHOUT_HISTORY) for at in group]
            reaches = [round(memory * max(share, 0) ** 2) for share in shares]
            histories = [corpus.ids[max(0, at - reach) : at] for at, reach in zip(starts, reaches, strict=True)]
            positions = (np.array(starts)[:, None] + np.arange(-1, length)) % size
            passages = Passages(corpus.ids[positions].astype(np.int64), corpus.parts_of(positions[:, 1:]), histories)
            for done in range(0, length, recipe.steps):
                yield Batch(passages, np.arange(done, done + recipe.steps))
