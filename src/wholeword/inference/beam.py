"""The one beam search: for training, prediction, sampling and the toy task.

Only prefixes of equal length compete. A finished word is set aside and frees its place, so no word is pruned for
being long. A prefix is dropped once `width` finished words score better than it does, which under the likelihood
loses nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappushpop

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.network.ops import IMPOSSIBLE, NUMPY
from wholeword.network.scorers import LIKELIHOOD, Steering
from wholeword.network.speller import Speller
from wholeword.text.alphabet import END, Cursor, Ints, Spelling, pad

# (owners [rows], symbols so far [rows, depth]) -> [rows, symbols], added to the scores for one step's choice only
Nudge = Callable[[Ints, Ints], np.ndarray]


@dataclass(frozen=True)
class Step:
    """The prefixes and finished words that were chosen at one depth."""

    owners: Ints  # [rows]
    symbols: Ints  # [rows, depth]
    scores: np.ndarray  # [rows]


@dataclass(frozen=True)
class Found:
    words: list[list[Spelling]]  # for each context, best first, ending in END
    steps: list[Step]


def search(
    speller: Speller,
    states: np.ndarray,
    prefixes: list[Spelling],
    width: int,
    steering: Steering = LIKELIHOOD,
    scopes: Scopes | None = None,
    nudge: Nudge | None = None,
) -> Found:
    """Up to `width` words for each context in `states` [contexts, reader_width], each from its own prefix."""
    alphabet, contexts = speller.alphabet, len(states)
    scopes = scopes or Scopes.blank(contexts)
    typed, typed_lengths = pad(prefixes)
    drive = speller.drive(states)
    hidden, cell = speller.start(drive)
    cursor = Cursor.start(contexts)
    owners = np.arange(contexts)  # [rows], always sorted
    # Under the likelihood, what was typed adds the same to all of a context's scores, so it need only be read.
    symbols = typed[:, : typed_lengths.min() if steering == LIKELIHOOD else 0]
    for symbol in symbols.T:
        cursor = alphabet.advance(cursor, symbol)
        hidden, cell = speller.step(drive, symbol, hidden, cell)
    longest_typed = typed_lengths.max()
    totals = np.zeros(contexts, np.float32)
    best_finished = [[-np.inf] * width for _ in range(contexts)]  # heaps of scores
    bars = np.full(contexts, -np.inf)  # the lowest of each
    steps = []

    while True:
        depth = symbols.shape[1]
        logits = speller.logits(hidden, cursor, scopes[owners])  # [rows, symbols]
        extended = totals[:, None] + steering.gains(NUMPY, logits, NUMPY.log_softmax(logits))
        extended[logits < IMPOSSIBLE / 2] = -np.inf
        if depth < longest_typed:
            forced = np.flatnonzero(typed_lengths[owners] > depth)
            others = np.arange(alphabet.size) != typed[owners[forced], depth, None]
            extended[forced] = np.where(others, -np.inf, extended[forced])

        rows, symbol = _best(extended + nudge(owners, symbols) if nudge else extended, owners, width)
        owners, totals = owners[rows], extended[rows, symbol]
        symbols = np.concatenate([symbols[rows], symbol[:, None]], 1)
        scores = totals / (depth + 1) if steering.mean else totals
        steps.append(Step(owners, symbols, scores))

        ended = symbol == END
        for owner, score in zip(owners[ended].tolist(), scores[ended].tolist(), strict=True):
            heappushpop(best_finished[owner], score)
            bars[owner] = best_finished[owner][0]
        going = (~ended & (scores > bars[owners])).nonzero()[0]
        if not len(going):
            break
        rows, symbol = rows[going], symbol[going]
        owners, symbols, totals = owners[going], symbols[going], totals[going]
        cursor = alphabet.advance(cursor[rows], symbol)
        hidden, cell = speller.step(drive[owners], symbol, hidden[rows], cell[rows])

    return Found(_finished(steps, contexts, width), steps)


def sample(
    speller: Speller, states: np.ndarray, prefixes: list[Spelling], scopes: Scopes, rng: "np.random.Generator"
) -> list[Spelling]:
    """One draw from the speller for each context: a beam of one, with Gumbel noise on each choice."""

    def noise(owners: Ints, _: Ints) -> np.ndarray:
        return rng.gumbel(size=(len(owners), speller.alphabet.size))

    return [words[0] for words in search(speller, states, prefixes, 1, scopes=scopes, nudge=noise).words]


def _places(owners: Ints) -> Ints:
    """Each row's place among the rows of its owner."""
    return np.arange(len(owners)) - owners.searchsorted(owners)


def _best(scores: np.ndarray, owners: Ints, width: int) -> tuple[Ints, Ints]:
    """The (row, symbol) of each owner's `width` highest finite scores. Of equal ones, the first win."""
    if owners[0] == owners[-1]:
        grid, groups = scores.reshape(1, -1), np.zeros_like(owners)
    else:
        places = _places(owners)
        groups = np.cumsum(places == 0) - 1
        grid = np.full((groups[-1] + 1, places.max() + 1, scores.shape[1]), -np.inf, scores.dtype)
        grid[groups, places] = scores
        grid = grid.reshape(len(grid), -1)  # [owners, places · symbols]
    last = max(0, grid.shape[1] - width)
    bars = np.maximum(np.partition(grid, last)[:, last], IMPOSSIBLE / 2)
    cells = (scores >= bars[groups, None]).ravel().nonzero()[0]
    if len(cells) > width:
        cells = cells[np.lexsort((-scores.take(cells), groups[cells // scores.shape[1]]))]
        cells = np.sort(cells[_places(groups[cells // scores.shape[1]]) < width])
    return np.divmod(cells, scores.shape[1])


def _finished(steps: list[Step], contexts: int, width: int) -> list[list[Spelling]]:
    ranked: list[list[tuple[float, Spelling]]] = [[] for _ in range(contexts)]
    for step in steps:
        ended = step.symbols[:, -1] == END
        columns = step.owners[ended].tolist(), step.scores[ended].tolist(), step.symbols[ended].tolist()
        for owner, score, spelling in zip(*columns, strict=True):
            ranked[owner].append((-score, tuple(spelling)))
    return [[spelling for _, spelling in sorted(words)[:width]] for words in ranked]
