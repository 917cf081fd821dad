"""Train the package's speller on the toy task, by per-character loss or as a CRF over its beam."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from wholeword.counts.cache import Scopes
from wholeword.inference.beam import search
from wholeword.inference.spelling_tree import SpellingTree
from wholeword.network.ops import NUMPY, Array
from wholeword.network.scorers import STEERING, word_scores
from wholeword.network.speller import Speller
from wholeword.network.weights import draw, speller_layout
from wholeword.settings import Scorer, Settings
from wholeword.text.alphabet import Ints, Spellings
from wholeword.toy.losses import against_rivals, prefix_loss, rival_loss
from wholeword.toy.task import Task
from wholeword.training.cpu_ops import ops_for
from wholeword.training.optimizer import Optimizer
from wholeword.training.torch_ops import tuned_for_training

Arrays = dict[str, np.ndarray]
Loss = Literal["prefix", "word", "printed"]

_BATCH = 100
_RATE = 1e-2


@dataclass(frozen=True)
class Crf:
    scorer: Scorer
    beam: int
    loss: Loss = "prefix"  # the word loss with the prefix loss; alone; or the slides' sum, with no log-sum-exp


@dataclass(frozen=True)
class Fitted:
    weights: Arrays
    losses: list[float]  # one for each step
    seconds: float


def fresh_weights(task: Task, width: int, seed: int, crf: Crf | None = None) -> Arrays:
    sizes = {"reader_width": task.contexts.shape[1], "speller_width": width}
    settings = Settings("crf", (), crf.scorer, "beam", **sizes) if crf else Settings("baseline", **sizes)
    return draw(speller_layout(settings, task.alphabet), seed)


def fit(
    task: Task,
    weights: Arrays,
    seed: int,
    crf: Crf | None = None,
    epochs: float = math.inf,
    seconds: float = math.inf,
    clock: Callable[[], float] = time.monotonic,
) -> Fitted:
    """Go on from some weights for `epochs` or `seconds`: as a CRF, or else by per-character loss."""
    weights = fresh_weights(task, len(weights["speller.hidden"]), seed, crf) | weights
    ops = ops_for(torch.device("cpu"))
    optimizer = Optimizer(ops, weights, list(weights), _RATE, decay=0.0)
    began, seen, progress, losses = clock(), 0, 0.0, []
    with tuned_for_training():
        for rows in _batches(task, np.random.default_rng(seed)):
            speller = Speller(ops, optimizer.weights, task.alphabet, None)
            if crf:
                loss = _crf_loss(task, rows, crf, speller, Speller(NUMPY, optimizer.current(), task.alphabet, None))
            else:
                loss = _character_loss(task, rows, speller)
            optimizer.step([optimizer.gradients(loss)], progress)
            losses.append(loss.item())
            seen += len(rows)
            progress = max(seen / (epochs * len(task.training)), (clock() - began) / seconds)
            if progress >= 1:
                break
    return Fitted(optimizer.averaged(), losses, clock() - began)


def _batches(task: Task, rng: np.random.Generator) -> Iterator[Ints]:
    while True:
        yield from np.array_split(rng.permutation(task.training), math.ceil(len(task.training) / _BATCH))


def _character_loss(task: Task, rows: Ints, speller: Speller) -> Array:
    states, owners = speller.ops.array(task.contexts[rows]), np.arange(len(rows))
    spelled = speller.spell(
        states, owners, Spellings.of([task.spellings[row] for row in rows]), Scopes.blank(len(rows))
    )
    return -spelled.log_probs.sum() / len(rows)


def _crf_loss(task: Task, rows: Ints, crf: Crf, speller: Speller, searcher: Speller) -> Array:
    ops, steering, scopes = speller.ops, STEERING[crf.scorer], Scopes.blank(len(rows))
    truths = [task.spellings[row] for row in rows]
    found = search(SpellingTree(searcher, task.contexts[rows]), [()] * len(rows), crf.beam, steering, keeps_steps=True)
    states = ops.array(task.contexts[rows])
    owners, spellings, groups = against_rivals(zip(range(len(rows)), truths, found.words, strict=True))
    spelled = speller.spell(states, owners, spellings, scopes)
    scores = word_scores(ops, speller.weights, crf.scorer, spelled, states, owners)
    if crf.loss == "printed":
        # −s(w) + Σ_{w'∈B} s(w'): a true word inside the beam cancels itself.
        signs = np.ones(len(owners), np.float32)
        signs[[group[0] for group in groups]] = [(t in b) - 1 for t, b in zip(truths, found.words, strict=True)]
        return (scores * ops.array(signs)).sum() / len(rows)
    loss = rival_loss(ops, scores, groups) / len(rows)
    return loss + prefix_loss(speller, steering, states, scopes, found.steps, truths) if crf.loss == "prefix" else loss
