"""The one beam search: for training, prediction, sampling and the toy task.

Only prefixes of equal length compete. A finished word is set aside and frees its place, so no word is pruned for
being long. A prefix is dropped once `width` finished words score better than it does, which under the likelihood
loses nothing.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from wholeword.inference.spelling_tree import SpellingTree
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.ops import NUMPY
from wholeword.network.scorers import LIKELIHOOD, Gain, Steering
from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import END, Ints, Spelling, Spellings
from wholeword.text.trie import Trie, child_of

# (owners [rows], the prefixes so far) -> [rows, symbols], added to the scores for one step's choice only
Nudge = Callable[[Ints, list[Spelling]], np.ndarray]

# A prefix is a node. A choice is a node and the next symbol. `rank` is what it was chosen by.
_HYPOTHESIS = np.dtype(
    [("node", np.int32), ("symbol", np.int32), ("total", np.float32), ("score", np.float32), ("rank", np.float32)]
)
_NO_NUDGE = np.zeros((0, 0), np.float32)
_GAINS = get_args(Gain)
_LOGIT, _PROB = _GAINS.index("logit"), _GAINS.index("prob")
_MOST_STEPS = 256  # more than any token has symbols


@dataclass(frozen=True)
class Choice:
    """A prefix or a finished word that the beam held."""

    owner: int
    spelling: Spelling
    score: float


@dataclass(frozen=True)
class Found:
    words: list[list[Spelling]]  # for each context, best first, ending in END
    steps: list[list[Choice]]  # if they were asked for


def search(
    tree: SpellingTree,
    prefixes: Sequence[Spelling],
    width: int,
    steering: Steering = LIKELIHOOD,
    nudge: Nudge | None = None,
    keeps_steps: bool = False,
) -> Found:
    """Up to `width` words for each of the tree's contexts, each from its own prefix."""
    trie, alphabet, owners = tree.trie, tree.trie.alphabet, np.arange(tree.roots)
    live, chosen, finished = np.zeros((3, tree.roots * width), _HYPOTHESIS)
    ends = tree.follow(owners, Spellings.of([(*prefix, END) for prefix in prefixes])).paths.nodes[:, -1]
    live["node"][: len(ends)] = ends
    if steering is not LIKELIHOOD:  # under which what was typed adds the same to all of a context's scores
        live["total"][: len(ends)] = steering.totals(NUMPY, tree.follow(owners, Spellings.of(prefixes)))

    rows, done, steps = len(ends), np.zeros(tree.roots, np.int64), []
    rules = alphabet.moves, alphabet.max_letters, _GAINS.index(steering.gain), steering.mean
    for _ in range(_MOST_STEPS):
        nudges = _NO_NUDGE
        if nudge:
            nodes = live["node"][:rows]
            nudges = nudge(trie.nodes["owner"][nodes].astype(np.int64), trie.spellings(nodes)).astype(np.float32)
        trie.reserve(len(live))
        trie.size, rows, count = _step(
            trie.nodes, trie.size, tree.logits, tree.log_totals, *rules, nudges, live, rows, chosen, finished, done
        )
        if keeps_steps:
            steps.append(_choices(trie, chosen[:count]))
        if not rows:
            break
        tree.update()

    spellings, counts = trie.spellings(finished["node"]), done.tolist()
    return Found(
        [[(*s, END) for s in spellings[n * width : n * width + count]] for n, count in enumerate(counts)], steps
    )


def sample(tree: SpellingTree, prefixes: Sequence[Spelling], rng: "np.random.Generator") -> list[Spelling]:
    """One draw from the speller for each context: a beam of one, with Gumbel noise on each choice."""

    def noise(owners: Ints, _: list[Spelling]) -> np.ndarray:
        return rng.gumbel(size=(len(owners), tree.trie.alphabet.size))

    return [words[0] for words in search(tree, prefixes, 1, nudge=noise).words]


def _choices(trie: Trie, chosen: np.ndarray) -> list[Choice]:
    owners, before = trie.nodes["owner"][chosen["node"]].tolist(), trie.spellings(chosen["node"])
    columns = zip(owners, before, chosen["symbol"].tolist(), chosen["score"].tolist(), strict=True)
    return [Choice(owner, (*prefix, symbol), score) for owner, prefix, symbol, score in columns]


@inlined
def _insert(ranked: np.ndarray, count: int, node: int, symbol: int, total: float, score: float, rank: float) -> int:
    """Keep the best of some hypotheses in order, and count them. Of equal ones, the first win."""
    if count == len(ranked) and rank <= ranked[count - 1].rank:
        return count
    at = min(count, len(ranked) - 1)
    while at and ranked[at - 1].rank < rank:
        ranked[at] = ranked[at - 1]
        at -= 1
    new = ranked[at]
    new.node, new.symbol, new.total, new.score, new.rank = node, symbol, total, score, rank
    return min(count + 1, len(ranked))


@kernel
def _step(
    nodes: np.ndarray,
    size: int,
    logits: np.ndarray,
    log_totals: np.ndarray,
    moves: np.ndarray,
    max_letters: int,
    gain: int,
    is_mean: bool,
    nudges: np.ndarray,
    live: np.ndarray,
    rows: int,
    chosen: np.ndarray,
    finished: np.ndarray,
    done: np.ndarray,
) -> tuple[int, int, int]:
    """Extend the live prefixes, which come owner by owner. Gives the numbers of nodes, of prefixes and of choices."""
    width, row, choices = len(finished) // len(done), 0, 0
    while row < rows:
        owner, best, count = nodes[live[row].node].owner, chosen[choices : choices + width], 0
        bar = np.float32(IMPOSSIBLE / 2)
        while row < rows and nodes[live[row].node].owner == owner:
            node, before = live[row].node, live[row].total
            own, log_total, length = logits[node], log_totals[node], np.float32(nodes[node].depth + 1)
            for symbol in range(len(own)):
                more = own[symbol] if gain == _LOGIT else own[symbol] - log_total
                total = before + (np.float32(math.exp(more)) if gain == _PROB else more)
                rank = total + nudges[row, symbol] if len(nudges) else total
                if rank > bar and own[symbol] > IMPOSSIBLE / 2:
                    count = _insert(best, count, node, symbol, total, total / length if is_mean else total, rank)
                    bar = best[count - 1].rank if count == width else bar
            row += 1
        for choice in best[:count]:
            if choice.symbol == END:
                words = finished[owner * width : (owner + 1) * width]
                done[owner] = _insert(
                    words, done[owner], choice.node, choice.symbol, choice.total, choice.score, choice.score
                )
        choices += count

    rows = 0
    for choice in chosen[:choices]:
        owner = nodes[choice.node].owner
        if choice.symbol != END and (done[owner] < width or choice.score > finished[(owner + 1) * width - 1].score):
            child, size = child_of(nodes, size, moves, max_letters, choice.node + 0, choice.symbol)
            live[rows].node, live[rows].total = child, choice.total
            rows += 1
    return size, rows, choices
