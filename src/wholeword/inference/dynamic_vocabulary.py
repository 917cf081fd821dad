"""What the network expects at one place in a text, before any word is spelled."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.counts.ngrams import POOLS
from wholeword.counts.phrases import run_starts
from wholeword.network.mixer import Matches, log_shares
from wholeword.network.network import Network
from wholeword.network.ops import NUMPY
from wholeword.text.alphabet import Ints
from wholeword.text.sorted_words import span_of
from wholeword.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Source:
    """Whole words and their shares of the base weight."""

    words: Sequence[str]  # sorted
    places: Ints  # ascending: which of the words have a share
    shares: np.ndarray  # [places]

    @classmethod
    def adding_up(cls, words: Sequence[str], places: Ints, shares: np.ndarray) -> Self:
        """From places in any order, some more than once."""
        order = np.argsort(places, kind="stable")
        firsts = run_starts(places[order])
        return cls(words, places[order[firsts]], np.add.reduceat(shares[order], firsts) if len(firsts) else shares)

    def plus(self, few: "Source") -> "Source":
        """The sum of two sources in which every word has a place."""
        is_new = [self.words[row : row + 1] != [word] for word in few.words for row in [bisect_left(self.words, word)]]
        words = sorted([*self.words, *compress(few.words, is_new)])
        rows = np.array([bisect_left(words, word) for word in few.words], np.int64)
        new_rows = rows[np.array(is_new, bool)]
        shares = np.insert(self.shares, new_rows - np.arange(len(new_rows)), 0)
        shares[rows] += few.shares
        return Source(words, np.arange(len(words)), shares)

    def word(self, row: int) -> str:
        return self.words[int(self.places[row])]

    def share(self, word: str) -> float:
        row = int(self.places.searchsorted(bisect_left(self.words, word)))
        return float(self.shares[row]) if row < len(self.places) and self.word(row) == word else 0.0

    def total(self, prefix: str) -> float:
        return float(self.shares[self.span(prefix)].sum())

    def best(self, prefix: str, count: int) -> list[str]:
        span = self.span(prefix)
        shares = self.shares[span]
        rows = np.argpartition(-shares, count)[:count] if count < len(shares) else np.arange(len(shares))
        return [self.words[place] for place in self.places[span][rows[shares[rows] > 0]].tolist()]

    def span(self, prefix: str) -> slice:
        return slice(*self.places.searchsorted(span_of(self.words, prefix)).tolist())


def trained_words(vocabulary: Vocabulary) -> Source:
    """Every training token, with its share of the training text."""
    return Source(vocabulary.words, *vocabulary.frequencies)


@dataclass(frozen=True)
class Context:
    """The shares of the lexicon, the recent words and the escape add up to 1."""

    state: np.ndarray  # [reader_width]
    lexicon: Source  # with the n-grams
    recent: Source  # with the repeats
    log_escape: float
    scope: Scopes

    def known(self, prefix: str, count: int) -> list[str]:
        """The weightiest lexicon and recent words that begin with a prefix."""
        words = {*self.lexicon.best(prefix, count), *self.recent.best(prefix, count)}
        return sorted(words, key=lambda word: (-self.known_share(word), word))[:count]

    def known_share(self, word: str) -> float:
        return self.lexicon.share(word) + self.recent.share(word)

    def known_total(self, prefix: str) -> float:
        return self.lexicon.total(prefix) + self.recent.total(prefix)


@dataclass(frozen=True)
class Query:
    context: Context
    prefix: str = ""  # the start of the token, with its space

    @property
    def letters(self) -> str:
        """What C depends on. A space alone is no letter, so that suggestions after it agree with scoring."""
        return "" if self.prefix == " " else self.prefix


def standpoints_of(queries: Sequence[Query]) -> Scopes:
    return Scopes.join([query.context.scope for query in queries])


def contexts_for(
    network: Network,
    states: np.ndarray,
    recent_logits: np.ndarray,
    recent_tokens: Sequence[str],
    matches: Matches,
) -> list[Context]:
    """A context for each of `states` [places, reader_width], given `recent_logits` [places, tokens]."""
    reader, vocabulary, scopes = network.reader, network.vocabulary, matches.scopes
    size = len(vocabulary.lexicon)
    lexicon_logits = reader.lexicon_logits(states) if size else states[:, :0]
    log_weights = NUMPY.log_softmax(np.hstack([lexicon_logits, recent_logits, reader.escape_logits(states)[:, None]]))
    distances = matches.distances.reshape(len(states), -1)
    mixed = np.zeros((len(states), 1 + POOLS + distances.shape[1]), np.float32)
    if network.settings.has_mixer:
        mixed = log_shares(NUMPY, network.weights, states, matches)
        log_weights += mixed[:, :1]
    shares, repeat_shares = np.exp(log_weights), np.exp(mixed[:, 1 + POOLS :])
    unit_shares = np.exp(mixed[:, 1 : 1 + POOLS]) / np.maximum(matches.totals, 1)

    remembered = scopes.memories[0].tokens
    repeats = [
        [remembered[place - back] for back in row if back]
        for place, row in zip(scopes.places.tolist(), distances.tolist(), strict=True)
    ]
    recent_words = sorted(set(recent_tokens).union(*repeats))
    numbers = {word: number for number, word in enumerate(recent_words)}
    recent_places = np.array([numbers[token] for token in recent_tokens], np.int64)
    every_place = np.arange(len(recent_words))

    contexts = []
    for row, state in enumerate(states):
        lexicon = Source(vocabulary.words, vocabulary.lexicon_places, shares[row, :size])
        if network.ngrams:
            more = network.ngrams.spread(matches.phrases[row], scopes.views[row], unit_shares[row])
            places, parts = map(np.concatenate, zip((lexicon.places, lexicon.shares), more, strict=True))
            lexicon = Source.adding_up(vocabulary.words, places, parts)
        places = np.concatenate([recent_places, np.array([numbers[token] for token in repeats[row]], np.int64)])
        parts = np.concatenate([shares[row, size:-1], repeat_shares[row, distances[row] > 0]])
        recent = Source(recent_words, every_place, np.bincount(places, parts, len(recent_words)))
        contexts.append(Context(state, lexicon, recent, float(log_weights[row, -1]), scopes[row : row + 1]))
    return contexts
