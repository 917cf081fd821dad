"""Other ways to train the language model's CRF. None earned a place in the package."""

import numpy as np

from wholeword.inference.beam import Found, sample
from wholeword.inference.crf import run_beam, steering_for, true_log_probs, words_of
from wholeword.inference.dynamic_vocabulary import Query, standpoints_of
from wholeword.network.network import Network
from wholeword.network.ops import Array
from wholeword.text.alphabet import Ints, pad
from wholeword.toy.losses import prefix_loss
from wholeword.training.crf import CrfLoss

_SAMPLES = 4
_CERTAIN = 1e4


class WithPrefixes(CrfLoss):
    """The word loss, and the same loss at every depth of the search."""

    def loss(
        self, network: Network, searcher: Network, states: Array, queries: list[Query], truths: list[str]
    ) -> Array:
        found = self.search(searcher, queries, truths)
        spellings = [network.vocabulary.alphabet.encode_word(truth) for truth in truths]
        steering, scopes = steering_for(network.settings), standpoints_of(queries)
        word_loss = -true_log_probs(network, queries, words_of(searcher, queries, found), truths, states).mean()
        return word_loss + prefix_loss(network.speller, steering, states, scopes, found, spellings)

    def search(self, searcher: Network, queries: list[Query], truths: list[str]) -> Found:
        return run_beam(searcher, queries, searcher.settings.beam)


class PutBack(WithPrefixes):
    """The true prefix always keeps a place in the beam, so that the search goes on from it."""

    def search(self, searcher: Network, queries: list[Query], truths: list[str]) -> Found:
        alphabet = searcher.vocabulary.alphabet
        true_symbols, lengths = pad([alphabet.encode_word(truth) for truth in truths])

        def favour_the_truth(owners: Ints, symbols: Ints) -> np.ndarray:
            depth, bonus = symbols.shape[1], np.zeros((len(owners), alphabet.size), np.float32)
            if depth < true_symbols.shape[1]:
                rows = np.flatnonzero((symbols == true_symbols[owners, :depth]).all(1) & (lengths[owners] > depth))
                bonus[rows, true_symbols[owners[rows], depth]] = _CERTAIN
            return bonus

        return run_beam(searcher, queries, searcher.settings.beam, favour_the_truth)


class Sampled(CrfLoss):
    """Words drawn from the speller join the beam's."""

    def loss(
        self, network: Network, searcher: Network, states: Array, queries: list[Query], truths: list[str]
    ) -> Array:
        found = run_beam(searcher, queries, searcher.settings.beam)
        contexts = np.stack([query.context.state for query in queries] * _SAMPLES)
        prefixes = [searcher.vocabulary.alphabet.encode(query.letters) for query in queries] * _SAMPLES
        drawn = sample(searcher.speller, contexts, prefixes, standpoints_of(queries * _SAMPLES), self.rng)
        joined = [beam + drawn[index :: len(queries)] for index, beam in enumerate(found.words)]
        rivals = words_of(searcher, queries, Found(joined, found.steps))
        return -true_log_probs(network, queries, rivals, truths, states).mean()
