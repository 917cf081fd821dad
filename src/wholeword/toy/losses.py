"""Losses over a beam alone: −score(truth) + log Σ exp score, for finished words and for prefixes."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.inference.beam import Choice
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.ops import Array, Ops
from wholeword.network.scorers import Steering
from wholeword.network.speller import Speller
from wholeword.text.alphabet import Ints, Spelling, Spellings


def against_rivals(
    contests: Iterable[tuple[int, Spelling, Iterable[Spelling]]],
) -> tuple[Ints, Spellings, list[list[int]]]:
    """Flatten (owner, truth, rivals) to owners, spellings and groups of rows. The truth is first, and counts once."""
    owners: list[int] = []
    spellings: list[Spelling] = []
    groups = []
    for owner, truth, rivals in contests:
        group = [truth, *(rival for rival in rivals if rival != truth)]
        groups.append(list(range(len(owners), len(owners) + len(group))))
        owners += [owner] * len(group)
        spellings += group
    return np.array(owners), Spellings.of(spellings), groups


def rival_loss(ops: Ops, scores: Array, groups: list[list[int]]) -> Array:
    """Σ over groups of −score(first) + log Σ exp score."""
    widest = max(map(len, groups))
    cells = np.array([group + [-1] * (widest - len(group)) for group in groups])
    table = ops.take(scores, cells.clip(min=0)) + ops.array((cells < 0) * np.float32(IMPOSSIBLE))
    return -ops.log_softmax(table)[:, 0].sum()


def prefix_loss(
    speller: Speller,
    steering: Steering,
    states: Array,
    scopes: Scopes,
    steps: list[list[Choice]],
    truths: list[Spelling],
) -> Array:
    """Teach the search to keep the true prefix at each depth. The sum over depths, as a mean over words."""
    contests: list[tuple[int, Spelling, list[Spelling]]] = []
    for step in steps:
        for owner, choices in groupby(step, lambda choice: choice.owner):
            beam = [choice.spelling for choice in choices]
            if len(truths[owner]) >= (depth := len(beam[0])):
                contests.append((owner, truths[owner][:depth], beam))
    owners, spellings, groups = against_rivals(contests)
    totals = steering.totals(speller.ops, speller.spell(states, owners, spellings, scopes))
    return rival_loss(speller.ops, totals, groups) / len(truths)
