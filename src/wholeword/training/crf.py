"""The CRF stage's losses. The beam finds the rivals without gradients; they are then scored again with them.

word loss     −s(w) + log Z
prefix loss   the same at every depth of the search, over the beam's prefixes and the true one
"""

from collections.abc import Iterable

import numpy as np

from wholeword.decoding.beam import Found
from wholeword.decoding.context import Query, contexts_for
from wholeword.decoding.dynamic import rescored_words, run_beam, steering_for, true_log_probs, words_of
from wholeword.network.network import Network
from wholeword.network.ops import IMPOSSIBLE, Array, Ops
from wholeword.network.scorers import Steering
from wholeword.network.speller import Speller
from wholeword.text.alphabet import Ints, Spelling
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
        states = network.ops.take(reading.states, positions)
        found, beams = self.rivals(searcher, queries, truths)
        rescored = [rescored_words(network.settings, *pair) for pair in zip(queries, beams, strict=True)]
        loss = -true_log_probs(network, queries, rescored, truths, states).mean()
        if self.recipe.prefix_weight:
            spellings = [network.vocabulary.alphabet.encode_word(word) for word in truths]
            views = reading.views.ravel()[positions]
            steering = steering_for(network.settings)
            prefix = prefix_loss(network.speller, steering, states, views, found, spellings)
            loss = loss + self.recipe.prefix_weight * prefix
        return loss

    def rivals(self, searcher: Network, queries: list[Query], truths: list[str]) -> tuple[Found, list[list[str]]]:
        """The search, and its words. As in use, it does not look at the true words."""
        found = run_beam(searcher, queries, searcher.settings.beam)
        return found, words_of(searcher, queries, found)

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


def against_rivals(
    contests: Iterable[tuple[int, Spelling, Iterable[Spelling]]],
) -> tuple[Ints, list[Spelling], list[list[int]]]:
    """Flatten (owner, truth, rivals) to owners, spellings and groups of rows. The truth is first, and counts once."""
    owners: list[int] = []
    spellings: list[Spelling] = []
    groups = []
    for owner, truth, rivals in contests:
        group = [truth, *(rival for rival in rivals if rival != truth)]
        groups.append(list(range(len(owners), len(owners) + len(group))))
        owners += [owner] * len(group)
        spellings += group
    return np.array(owners), spellings, groups


def rival_loss(ops: Ops, scores: Array, groups: list[list[int]]) -> Array:
    """Σ over groups of −score(first) + log Σ exp score."""
    widest = max(map(len, groups))
    cells = np.array([group + [-1] * (widest - len(group)) for group in groups])
    table = ops.take(scores, cells.clip(min=0)) + ops.array((cells < 0) * np.float32(IMPOSSIBLE))
    return -ops.log_softmax(table)[:, 0].sum()


def prefix_loss(
    speller: Speller, steering: Steering, states: Array, views: Ints, found: Found, truths: list[Spelling]
) -> Array:
    """Teach the search to keep the true prefix at each depth. The sum over depths, as a mean over words."""
    contests: list[tuple[int, Spelling, list[Spelling]]] = []
    for depth, step in enumerate(found.steps, 1):
        beams: dict[int, list[Spelling]] = {}
        for owner, spelling in zip(step.owners.tolist(), step.symbols.tolist(), strict=True):
            beams.setdefault(owner, []).append(tuple(spelling))
        contests += [(i, truths[i][:depth], beam) for i, beam in beams.items() if len(truths[i]) >= depth]
    owners, spellings, groups = against_rivals(contests)
    totals = steering.totals(speller.ops, speller.spell(states, owners, spellings, views))
    return rival_loss(speller.ops, totals, groups) / len(truths)
