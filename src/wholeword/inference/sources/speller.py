"""Every string, letter by letter: escape(h) · P_spell(w | h)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.inference.beam import Nudge, search
from wholeword.inference.reading import Reading
from wholeword.inference.sources.source import Name
from wholeword.inference.spelling_tree import SpellingTree
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.network import Network
from wholeword.network.ops import Array
from wholeword.network.scorers import steering_for
from wholeword.network.speller import Spelled
from wholeword.text.vocabulary import Tokens

Result = TypeVar("Result")

_MOST_NODES = 1024  # that a context keeps, at two kilobytes each


class Escape:
    """The speller at many places. Without the lexicon's words it gives a close bound at a third of the work."""

    def __init__(self, network: Network, reading: Reading, spells_all: bool) -> None:
        self._network, self._reading, self._spells_all = network, reading, spells_all
        self.log_totals = network.reader.escape_logits(reading.states)

    def log_weights(self, tokens: Tokens) -> Array:
        network, ops, reading = self._network, self._network.ops, self._reading
        places = np.flatnonzero(self._spells_all | (tokens.lexicon_rows == len(network.vocabulary.lexicon)))
        found = [ops.array(np.full(1, IMPOSSIBLE, np.float32))]
        if len(places):
            spellings = network.vocabulary.alphabet.spell([tokens.texts[place] for place in places.tolist()])
            states, scopes = ops.take(reading.states, places), reading.scopes.rows(places)
            found.append(network.speller.spell(states, np.arange(len(places)), spellings, scopes).log_probs.sum(-1))
        rows = np.zeros(len(tokens.ids), np.int64)
        rows[places] = np.arange(1, len(places) + 1)
        return self.log_totals + ops.take(ops.concat(found), rows)

    def log_masses(self, prefix: str) -> Array:
        network, states, scopes = self._network, self._reading.states, self._reading.scopes
        spellings = network.vocabulary.alphabet.spell((), [prefix] * len(states))
        return self.log_totals + network.speller.spell(states, np.arange(len(states)), spellings, scopes).log_probs.sum(
            -1
        )

    def at(self, place: int, log_scale: float) -> "SpelledWords":
        own, log_share = slice(place, place + 1), float(self.log_totals[place]) + log_scale
        return SpelledWords(self._network, self._reading.states[own].copy(), self._reading.scopes.rows(own), log_share)


@dataclass
class SpelledWords:
    network: Network
    states: np.ndarray  # [1, reader_width]
    scope: Scopes
    log_share: float
    name: Name = "spelled"
    _idle: list[SpellingTree] = field(default_factory=list)

    def log_weights(self, words: Sequence[str], prefixes: Sequence[str] = ()) -> list[float]:
        return [self.log_share + own for own in self.follow(words, prefixes).log_probs.sum(-1).tolist()]

    def best(self, prefix: str, count: int, nudge: Nudge | None = None) -> list[str]:
        """A beam's words, less the few that the tokenizer would not produce."""
        alphabet, steering = self.network.vocabulary.alphabet, steering_for(self.network.settings)
        found = self.with_tree(lambda tree: search(tree, [alphabet.encode(prefix)], count, steering, nudge))
        return [
            word for word in dict.fromkeys(map(alphabet.decode, found.words[0])) if alphabet.tokenizer.is_token(word)
        ]

    def follow(self, words: Sequence[str], prefixes: Sequence[str] = ()) -> Spelled:
        spellings = self.network.vocabulary.alphabet.spell(words, prefixes)
        return self.with_tree(lambda tree: tree.follow(np.zeros(len(words) + len(prefixes), np.int64), spellings))

    def with_tree(self, job: Callable[[SpellingTree], Result]) -> Result:
        """A job has the tree to itself. A thread that finds it taken makes another, so none needs a lock."""
        try:
            tree = self._idle.pop()
        except IndexError:
            tree = SpellingTree(self.network.speller, self.states, self.scope)
        result = job(tree)
        if tree.trie.size <= _MOST_NODES:
            self._idle.append(tree)
        return result
