"""Other ways to train the language model's CRF. None earned a place in the package."""

import numpy as np

from wholeword.inference.beam import Found, Nudge, sample, search
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.spelling_tree import SpellingTree
from wholeword.network.network import Network
from wholeword.network.ops import Array
from wholeword.network.scorers import steering_for
from wholeword.text.alphabet import Ints, Spelling
from wholeword.text.tokenizer import is_token
from wholeword.toy.losses import prefix_loss
from wholeword.training.crf import CrfLoss, scopes_of, true_log_probs

_SAMPLES = 4
_CERTAIN = 1e4


def _start(network: Network, queries: list[Query]) -> tuple[SpellingTree, list[Spelling]]:
    states = np.concatenate([query.context.spelled.states for query in queries])
    prefixes = [network.vocabulary.alphabet.encode(query.letters) for query in queries]
    return SpellingTree(network.speller, states, scopes_of(queries)), prefixes


def run_beam(network: Network, queries: list[Query], width: int, nudge: Nudge | None = None) -> Found:
    return search(*_start(network, queries), width, steering_for(network.settings), nudge, keeps_steps=True)


def _words_of(network: Network, beams: list[list[Spelling]]) -> list[list[str]]:
    return [list(filter(is_token, dict.fromkeys(map(network.vocabulary.alphabet.decode, beam)))) for beam in beams]


class WithPrefixes(CrfLoss):
    """The word loss, and the same loss at every depth of the search."""

    def loss(
        self, network: Network, searcher: Network, states: Array, queries: list[Query], truths: list[str]
    ) -> Array:
        found = self.search(searcher, queries, truths)
        spellings = [network.vocabulary.alphabet.encode_word(truth) for truth in truths]
        steering, scopes = steering_for(network.settings), scopes_of(queries)
        word_loss = -true_log_probs(network, searcher, states, queries, _words_of(searcher, found.words), truths).mean()
        return word_loss + prefix_loss(network.speller, steering, states, scopes, found.steps, spellings)

    def search(self, searcher: Network, queries: list[Query], truths: list[str]) -> Found:
        return run_beam(searcher, queries, searcher.settings.beam)


class PutBack(WithPrefixes):
    """The true prefix always keeps a place in the beam, so that the search goes on from it."""

    def search(self, searcher: Network, queries: list[Query], truths: list[str]) -> Found:
        alphabet = searcher.vocabulary.alphabet
        spellings = list(map(alphabet.encode_word, truths))

        def favour_the_truth(owners: Ints, prefixes: list[Spelling]) -> np.ndarray:
            bonus = np.zeros((len(owners), alphabet.size), np.float32)
            for own, owner, prefix in zip(bonus, owners, prefixes, strict=True):
                if spellings[owner][: len(prefix)] == prefix:
                    own[spellings[owner][len(prefix)]] = _CERTAIN
            return bonus

        return run_beam(searcher, queries, searcher.settings.beam, favour_the_truth)


class Sampled(CrfLoss):
    """Words drawn from the speller join the beam's."""

    def loss(
        self, network: Network, searcher: Network, states: Array, queries: list[Query], truths: list[str]
    ) -> Array:
        beams = run_beam(searcher, queries, searcher.settings.beam).words
        drawn = sample(*_start(searcher, queries * _SAMPLES), self.rng)
        rivals = _words_of(searcher, [beam + drawn[index :: len(queries)] for index, beam in enumerate(beams)])
        return -true_log_probs(network, searcher, states, queries, rivals, truths).mean()
