"""The base weight u at some places: one softmax over the network's sources, which the mixer then scales.

    u(w) = share₀ · (lexicon(w) + attention(w) + escape · P_spell(w)) / total + n-grams(w) + repeats(w)

Training and scoring ask for one word's weight at many places. The rest ask for one place's dynamic vocabulary.
"""

from collections.abc import Callable
from functools import reduce
from operator import methodcaller

import numpy as np

from wholeword.counts.ngrams import POOLS
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.reading import Reading
from wholeword.inference.shortlist import Counted, Listed, Shortlist, shortlist
from wholeword.inference.sources.cache import NeuralCache, Repeats, recent_words
from wholeword.inference.sources.lexicon import Lexicon
from wholeword.inference.sources.ngrams import NGramPools
from wholeword.inference.sources.speller import Escape
from wholeword.network.mixer import Matches, log_shares
from wholeword.network.network import Network
from wholeword.network.ops import Array
from wholeword.text.vocabulary import Tokens


class Mixture:
    def __init__(self, network: Network, reading: Reading, spells_all: bool = True) -> None:
        ops, states, scopes = network.ops, reading.states, reading.scopes
        self.network, self.reading, self._ops = network, reading, ops
        self._escape = Escape(network, reading, spells_all)
        self._lexicon = Lexicon(network, states) if network.vocabulary.lexicon else None
        self._attention = NeuralCache(network, reading, reading.window) if reading.window else None
        self._neural = [source for source in (self._escape, self._lexicon, self._attention) if source]
        self._log_totals = reduce(ops.logaddexp, [source.log_totals for source in self._neural])

        self._log_share, self._ngrams, self._repeats = 0 * self._log_totals, None, None
        self.ngram_totals = np.zeros((len(states), POOLS), np.float32)
        if network.settings.has_mixer:
            matches = Matches.find(network.ngrams, scopes, reading.phrases)
            self.ngram_totals = matches.totals
            shares = log_shares(ops, network.weights, states, matches)
            self._log_share, self._repeats = shares[:, 0], Repeats(network, scopes, matches, shares[:, 1 + POOLS :])
            if network.ngrams:
                self._ngrams = NGramPools(network, network.ngrams, scopes, matches, shares[:, 1 : 1 + POOLS])

    def log_probs(self, tokens: Tokens) -> tuple[Array, Array]:
        """[places] twice: log u of a token at each place, and what the network alone would give it."""
        return self._mixed(methodcaller("log_weights", tokens))

    def log_masses(self, prefix: str) -> Array:
        """[places] of one text: log u(p…), the weight of all words that begin so."""
        return self._mixed(methodcaller("log_masses", prefix))[0]

    def context(self, place: int) -> Context:
        log_scale = float(self._log_share[place] - self._log_totals[place])
        trained = self._lexicon.at(place, log_scale) if self._lexicon else None
        trained = self._ngrams.at(place, trained) if self._ngrams else trained
        cached = [self._attention.at(place, log_scale)] if self._attention else []
        cached += [self._repeats.at(place)] if self._repeats else []
        recent = recent_words(self.network.vocabulary, self.reading.scopes, place, cached)
        lists = [trained, *recent] if trained else recent
        return Context(tuple(lists), self._escape.at(place, log_scale), log_scale)

    def shortlist(self, floor: float, places: int) -> Shortlist:
        """At the first places, which are whole streams."""
        log_scales, scopes = self._log_share - self._log_totals, self.reading.scopes.table[:places]
        lexicon, attended, repeated = (
            own.on_numpy(self._ops, places) if own else Listed.nothing(places)
            for own in (
                self._lexicon and self._lexicon.listed(log_scales),
                self._attention and self._attention.listed(log_scales),
                self._repeats and self._repeats.listed(),
            )
        )
        counted = self._ngrams.counted()._replace(scopes=scopes) if self._ngrams else Counted.nothing(scopes)
        return shortlist(floor, lexicon, self.network.vocabulary.lexicon_rows, attended, repeated, counted)

    def _mixed(self, ask: Callable[[object], Array]) -> tuple[Array, Array]:
        alone = reduce(self._ops.logaddexp, map(ask, self._neural)) - self._log_totals
        counted = [ask(source) for source in (self._ngrams, self._repeats) if source]
        return reduce(self._ops.logaddexp, counted, alone + self._log_share), alone
