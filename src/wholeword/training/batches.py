"""An endless supply of batches: parallel streams that read shuffled passages of the corpus."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wholeword.text.alphabet import Ints
from wholeword.training.corpus import Corpus, next_line_start
from wholeword.training.recipe import Recipe


@dataclass(frozen=True)
class Batch:
    ids: Ints  # [1 + time, streams]: the token before, then those to predict
    views: Ints  # [time, streams]: the part of the corpus that each lies in
    is_fresh: bool  # the streams start new passages here


def batches(corpus: Corpus, recipe: Recipe, rng: np.random.Generator) -> Iterator[Batch]:
    size = len(corpus.ids)
    rounds = math.ceil(size / (recipe.streams * recipe.passage))
    passages = rounds * recipe.streams
    length = recipe.steps * max(1, round(size / passages / recipe.steps))
    while True:
        # The corpus is read as a ring, from a new offset in each epoch.
        offsets = (rng.integers(size) + rng.permutation(passages) * size // passages) % size
        starts = np.array([next_line_start(corpus.words, corpus.ids, at, length // 8) for at in offsets.tolist()])
        for group in starts.reshape(rounds, recipe.streams):
            for done in range(0, length, recipe.steps):
                positions = (group + done + np.arange(-1, recipe.steps)[:, None]) % size
                yield Batch(corpus.ids[positions].astype(np.int64), corpus.parts_of(positions[1:]), done == 0)
