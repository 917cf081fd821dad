"""The network's parts, bound to one set of weights."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wholeword.counts.ngrams import NGrams
from wholeword.counts.prefixes import SpellingCounts, count_prefixes
from wholeword.counts.skipgrams import SkipGrams
from wholeword.network.ops import NUMPY, Ops, Weights
from wholeword.network.reader import Reader
from wholeword.network.speller import Speller
from wholeword.pretrained.attached import Pretrained
from wholeword.pretrained.first_pieces import FirstPieces
from wholeword.settings import Settings
from wholeword.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Network:
    """The parts cache values derived from the weights, so new weights need a new Network."""

    settings: Settings
    vocabulary: Vocabulary
    weights: Weights
    ngrams: NGrams | None = None
    skipgrams: SkipGrams | None = None
    ops: Ops = NUMPY
    # By default these two are made from the vocabulary's counts when first needed.
    prefix_counts: SpellingCounts | None = None
    word_frequencies: np.ndarray | None = None
    uses_cache: bool = True  # if not, no word of the text so far is within reach, as at its start
    pretrained: Pretrained | None = None

    @cached_property
    def without_cache(self) -> "Network":
        return replace(self, prefix_counts=self.speller.counts, uses_cache=False)

    @cached_property
    def frequencies(self) -> np.ndarray:
        given = self.word_frequencies
        return frequencies_of(self.vocabulary, self.vocabulary.counts_by_id[None]) if given is None else given

    @cached_property
    def first_pieces(self) -> FirstPieces:
        assert self.pretrained
        return FirstPieces(self.pretrained.loaded.pieces, self.pretrained.wholeness, self.vocabulary)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.ops, self.weights, self.vocabulary, self.settings.window)

    @cached_property
    def speller(self) -> Speller:
        counts = None
        if self.settings.has("counts"):
            counts = self.prefix_counts or count_prefixes(self.vocabulary, self.vocabulary.counts_by_id[None])
        return Speller(self.ops, self.weights, self.vocabulary.alphabet, counts, self.settings.has_memory)


def frequencies_of(vocabulary: Vocabulary, counts: np.ndarray) -> np.ndarray:
    """From [views, words] counts to [views, words + 1] shares of the text. The last is for any other word."""
    shares = np.full((len(counts), counts.shape[1] + 1), 0.5, np.float32)
    shares[:, :-1] += counts + vocabulary.prior_counts
    shares /= shares.sum(1, keepdims=True)
    return shares
