"""The network's parts, bound to one set of weights."""

from dataclasses import dataclass, replace
from functools import cached_property

from wholeword.counts.ngrams import NGrams
from wholeword.counts.prefixes import PrefixCounts, count_prefixes
from wholeword.network.ops import NUMPY, Ops, Weights
from wholeword.network.reader import Reader
from wholeword.network.speller import Speller
from wholeword.settings import Settings
from wholeword.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Network:
    """The parts cache values derived from the weights, so new weights need a new Network."""

    settings: Settings
    vocabulary: Vocabulary
    weights: Weights
    ngrams: NGrams | None = None
    ops: Ops = NUMPY
    prefix_counts: PrefixCounts | None = None  # by default, made from the vocabulary's counts when first needed
    uses_cache: bool = True  # if not, no word of the text so far is within reach, as at its start

    @cached_property
    def without_cache(self) -> "Network":
        return replace(self, prefix_counts=self.speller.counts, uses_cache=False)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.ops, self.weights, self.vocabulary, self.settings.window)

    @cached_property
    def speller(self) -> Speller:
        counts = None
        if self.settings.has("counts"):
            counts = self.prefix_counts or count_prefixes(self.vocabulary, self.vocabulary.counts_by_id[None])
        return Speller(self.ops, self.weights, self.vocabulary.alphabet, counts, self.settings.has_memory)
