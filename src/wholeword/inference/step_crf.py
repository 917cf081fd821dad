"""The CRF at every step. With listed(w) the part of u(w) that the speller does not give:

    exp s(w) = u(w) + listed(w) · (exp r(w, h) − 1)   for w in C(h), and u(w) for every other word
    Z        = 1 + Σ_{w∈C} listed(w) · (exp r(w, h) − 1)

So no word of C needs spelling, and what comes out is again some lists and a speller: a `Context` like any other.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.facts import facts_of
from wholeword.inference.mixture import Mixture
from wholeword.inference.reading import Reading
from wholeword.network.network import Network
from wholeword.network.ops import Array
from wholeword.network.scorers import step_corrections
from wholeword.text.alphabet import Ints
from wholeword.text.vocabulary import Tokens

_FADE = 4


def faded(listed: np.ndarray, floor: float) -> np.ndarray:
    """Just above the floor only part of a weight is rescaled, so that no rounding can make a probability jump."""
    return np.asarray(np.minimum(listed, _FADE * (listed - floor)))


class Rescaled(NamedTuple):
    """The first four have a row for each word of each place's C."""

    places: Ints
    rows: Ints  # of `tokens`
    listed: np.ndarray
    gains: Array  # exp s(w) − u(w)
    tokens: Tokens
    log_normalisers: Array  # [places]


class StepCrf(Mixture):
    def __init__(self, network: Network, reading: Reading, spells_all: bool = True, places: int | None = None) -> None:
        """Training may leave C empty past the first `places`."""
        super().__init__(network, reading, spells_all)
        self._places = places or len(reading.states)

    @cached_property
    def rescaled(self) -> Rescaled:
        network, reading, ops, floor = self.network, self.reading, self.network.ops, self.network.settings.crf_floor
        found, trained = self.shortlist(floor, self._places), network.vocabulary.words
        words, rows = np.unique(found.words, return_inverse=True)
        end = words.searchsorted(np.uint64(len(trained)))
        texts = [*map(trained.__getitem__, words[:end].tolist()), *map(reading.scopes.cache.token_with, words[end:])]
        tokens = network.vocabulary.tokens(texts)

        facts = ops.array(facts_of(network, reading, self.ngram_totals, found, tokens, rows))
        states, embedded = ops.constant(reading.states), ops.constant(network.reader.embed(tokens))
        r = step_corrections(ops, network.weights, facts, states, embedded, found.places, rows)
        listed = found.shares.dot(np.ones(found.shares.shape[1], np.float32))
        gains = ops.array(faded(listed, floor)) * (ops.exp(r) - 1)
        log_normalisers = ops.log(1 + ops.sum_by(gains, found.places, len(reading.states)))
        return Rescaled(found.places, rows, listed, gains, tokens, log_normalisers)

    def log_probs(self, tokens: Tokens) -> tuple[Array, Array]:
        (log_base, alone), own = super().log_probs(tokens), self.rescaled
        return self._with_gains(log_base, own.tokens.hashes[own.rows] == tokens.hashes[own.places]), alone

    def log_masses(self, prefix: str) -> Array:
        fits = np.array([text.startswith(prefix) for text in self.rescaled.tokens.texts], bool)
        return self._with_gains(super().log_masses(prefix), fits[self.rescaled.rows])

    def context(self, place: int) -> Context:
        base, (places, rows, listed, gains, tokens, log_normalisers) = super().context(place), self.rescaled
        own, log_z = slice(*places.searchsorted([place, place + 1]).tolist()), float(log_normalisers[place])
        texts, factors = list(map(tokens.texts.__getitem__, rows[own].tolist())), 1 + gains[own] / listed[own]
        lists = tuple(words.times(math.exp(-log_z), texts, factors) for words in base.lists)
        return Context(lists, replace(base.spelled, log_share=base.spelled.log_share - log_z), base.log_scale - log_z)

    def _with_gains(self, log_base: Array, is_counted: np.ndarray) -> Array:
        """The gains are taken as a share of a constant, which leaves u the gradient of its own likelihood."""
        ops, own, chosen = self.network.ops, self.rescaled, np.flatnonzero(is_counted)
        base = np.maximum(np.exp(ops.numpy(log_base)[own.places[chosen]]), own.listed[chosen])
        gained = ops.sum_by(ops.take(own.gains, chosen) / ops.array(base), own.places[chosen], len(log_base))
        return log_base + ops.log(1 + gained) - own.log_normalisers
