"""The loss of a CRF over a beam's words, −s(w) + log Z, on prefixes of training words.

The beam finds the rivals without gradients; they are then scored again with them.
"""

from collections.abc import Sequence

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.inference.crf import log_normalisers, scores_of
from wholeword.inference.dynamic_vocabulary import Query, candidates
from wholeword.inference.evidence import evidence_for
from wholeword.inference.mixture import Mixture
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.network import Network
from wholeword.network.ops import Array, log_or_impossible
from wholeword.text.alphabet import Ints, Spellings
from wholeword.text.tokenizer import can_grow
from wholeword.training.recipe import Recipe
from wholeword.training.streams import ReadBatch

_MORE_LETTERS = 0.6  # the chance that a training prefix goes on for another letter


class CrfLoss:
    def __init__(self, recipe: Recipe, rng: np.random.Generator) -> None:
        self.recipe = recipe
        self.rng = rng

    def __call__(self, network: Network, searcher: Network, batch: ReadBatch) -> Array | None:
        """The mean loss over some of a batch's words. `searcher` is the same network on NumPy."""
        places, prefixes = self._choose(network, batch.tokens.texts)
        if not len(places):
            return None
        mixture = Mixture(searcher, batch.reading.on_numpy(network.ops))
        queries = list(map(Query, map(mixture.context, places.tolist()), prefixes))
        truths = [batch.tokens.texts[place] for place in places]
        return self.loss(network, searcher, network.ops.take(batch.reading.states, places), queries, truths)

    def loss(
        self, network: Network, searcher: Network, states: Array, queries: list[Query], truths: list[str]
    ) -> Array:
        # As in use, the search does not look at the true words.
        rivals = [candidates(network.settings, query) for query in queries]
        return -true_log_probs(network, searcher, states, queries, rivals, truths).mean()

    def _choose(self, network: Network, tokens: Sequence[str]) -> tuple[Ints, list[str]]:
        """Positions in the batch, and how much of each word has been typed."""
        fewest = 0 if network.settings.method == "crf" else 1
        letters = fewest + self.rng.geometric(1 - _MORE_LETTERS, len(tokens)) - 1
        chosen = {}
        for position in self.rng.permutation(len(tokens)).tolist():
            token = tokens[position]
            end = token.startswith(" ") + letters[position]
            if not letters[position]:
                chosen[position] = ""
            elif can_grow(token) and end < len(token):
                chosen[position] = token[:end]
            if len(chosen) == self.recipe.crf_words:
                break
        positions = sorted(chosen)
        return np.array(positions, np.int64), [chosen[position] for position in positions]


def scopes_of(queries: Sequence[Query]) -> Scopes:
    """Of queries that share a cache."""
    scopes = [query.context.spelled.scope for query in queries]
    return Scopes(np.concatenate([scope.table for scope in scopes]), scopes[0].cache)


def true_log_probs(
    network: Network,
    searcher: Network,
    states: Array,
    queries: Sequence[Query],
    rivals: Sequence[list[str]],
    truths: Sequence[str],
) -> Array:
    """[queries]: `crf.true_log_prob`, with gradients. They reach the reader through `states`."""
    ops, alphabet, has_tail = network.ops, network.vocabulary.alphabet, network.settings.normaliser == "tail"
    rows = [own if truth in own else [*own, truth] for own, truth in zip(rivals, truths, strict=True)]

    # One flat list of items: for each query its words, then its prefix, which stands for all words that begin so.
    spellings, known, evidence = [], [], []
    for query, words in zip(queries, rows, strict=True):
        context, prefix, _ = query
        spellings += [*map(alphabet.encode_word, words), alphabet.encode(prefix)]
        known += [*map(context.known_share, words), context.known_total(prefix)]
        if "crf.evidence" in network.weights:
            log_terms = context.log_terms(prefix, words)
            facts = evidence_for(searcher, query, words, log_terms[:, :-1], np.logaddexp.reduce(log_terms[:, -1]))
            evidence += [facts, facts[:1]]
    sizes = np.array([len(words) + 1 for words in rows])
    owners, firsts = np.repeat(np.arange(len(rows)), sizes), np.cumsum(sizes) - sizes

    spelled = network.speller.spell(states, owners, Spellings.of(spellings), scopes_of(queries))
    log_escape = np.array([query.context.spelled.log_share for query in queries], np.float32)
    log_spelled = spelled.log_probs.sum(-1) + ops.array(log_escape[owners])
    log_u = ops.logaddexp(ops.array(log_or_impossible(np.array(known))), log_spelled)
    log_base = log_u - ops.take(log_u, (firsts + sizes - 1)[owners])
    scores = scores_of(network, states, owners, spelled, log_base, ops.array(np.vstack(evidence)) if evidence else None)

    columns, in_c = np.arange(sizes.max()), np.array([len(words) for words in (rivals if has_tail else rows)])
    cells = firsts[:, None] + np.minimum(columns, sizes[:, None] - 1)
    outside = ops.array((columns >= in_c[:, None]) * np.float32(IMPOSSIBLE))
    log_z = log_normalisers(network, ops.take(scores, cells) + outside, ops.take(log_base, cells) + outside)
    places = np.array([words.index(truth) for words, truth in zip(rows, truths, strict=True)])
    return ops.take(ops.concat([scores, log_base]), firsts + places + len(owners) * (places >= in_c)) - log_z
