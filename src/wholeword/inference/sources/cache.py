"""The words of the text so far: the last ones by attention, and those that followed a repeated phrase."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.inference.reading import Reading, Window
from wholeword.inference.shortlist import Listed
from wholeword.inference.sources.source import WordList
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.mixer import REPEATS, Matches
from wholeword.network.network import Network
from wholeword.network.ops import Array, log_or_impossible
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import Hashes
from wholeword.text.vocabulary import Tokens, Vocabulary

Occurrences = tuple[Hashes, Ints, np.ndarray]  # words of the cache, how far back each stands, and their shares


class NeuralCache:
    def __init__(self, network: Network, reading: Reading, window: Window) -> None:
        self._ops, self._scopes, self._window = network.ops, reading.scopes, window
        self._logits = network.reader.recent_logits(reading.states, window.keys, window.past, window.reaches)
        self.log_totals = network.ops.logsumexp(self._logits)

    def log_weights(self, tokens: Tokens) -> Array:
        return self._ops.logsumexp_matching(self._logits, self._window.hashes, tokens.hashes)

    def log_masses(self, prefix: str) -> Array:
        cache = self._scopes.cache
        fits = [word.startswith(prefix) for word in cache.tokens(cache.size - self._logits.shape[1], cache.size)]
        return self._ops.logsumexp_matching(
            self._logits, np.array([fits], np.uint64), np.ones(len(self._logits), np.uint64)
        )

    def listed(self, log_scales: Array) -> Listed:
        return Listed(self._logits, log_scales, self._window.hashes)

    def at(self, place: int, log_scale: float) -> Occurrences:
        stream, time = divmod(place, len(self._window.reaches))
        end = self._window.past + time
        first = max(0, end - int(self._window.reaches[time]))
        shares = np.exp(self._logits[place, first:end] + log_scale)
        return self._window.hashes[stream, first:end], np.arange(end - first, 0, -1), shares


class Repeats:
    """`log_shares` is [places, REPEATS]."""

    def __init__(self, network: Network, scopes: Scopes, matches: Matches, log_shares: Array) -> None:
        self._ops, self._scopes, self._matches, self._log_shares = network.ops, scopes, matches, log_shares

    def log_weights(self, tokens: Tokens) -> Array:
        is_other = self._matches.repeated.reshape(-1, REPEATS) != tokens.hashes[:, None]
        return self._ops.logsumexp(self._log_shares + self._ops.array(is_other * np.float32(IMPOSSIBLE)))

    def log_masses(self, prefix: str) -> Array:
        shares, distances = np.exp(self._log_shares), self._matches.distances.reshape(-1, REPEATS)
        table, cache = self._scopes
        places, rows = np.unique((table[:, 1, None] - distances)[distances > 0], return_inverse=True)
        shares[distances > 0] *= np.array([cache.token(place).startswith(prefix) for place in places.tolist()])[rows]
        return log_or_impossible(shares.sum(1))

    def listed(self) -> Listed:
        log_scales = self._ops.array(np.zeros(len(self._log_shares), np.float32))
        return Listed(self._log_shares, log_scales, self._matches.repeated.reshape(-1, REPEATS))

    def at(self, place: int) -> Occurrences:
        distances = self._matches.distances[place].ravel()
        found = distances.nonzero()
        return self._matches.repeated[place].ravel()[found], distances[found], np.exp(self._log_shares[place][found])


def recent_words(vocabulary: Vocabulary, scopes: Scopes, place: int, parts: Sequence[Occurrences]) -> list[WordList]:
    """A list of those that the training text has too, and a list of the others; but no empty one."""
    if not parts:
        return []
    words, distances, shares = map(np.concatenate, zip(*parts, strict=True))
    others, sums = (words >= len(vocabulary.words)).nonzero(), defaultdict[str, float](float)
    for at, share in zip((scopes.table[place, 1] - distances[others]).tolist(), shares[others].tolist(), strict=True):
        sums[scopes.cache.token(at)] += share
    words[others] = len(vocabulary.words)
    ids, rows = np.unique(words.view(np.int64), return_inverse=True)
    size = len(ids) - bool(sums)
    trained = WordList("recent", vocabulary.words, ids[:size], np.bincount(rows, shares)[:size], vocabulary.ids)
    return [trained] * bool(size) + ([WordList.of("recent", sums)] if sums else [])
