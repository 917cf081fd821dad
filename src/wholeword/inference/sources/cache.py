"""The words of the text so far: the last few hundred by attention, and those that followed a repeated phrase."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.inference.reading import Reading, Window
from wholeword.inference.sources.source import WordList
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.mixer import REPEATS, Matches
from wholeword.network.network import Network
from wholeword.network.ops import Array, log_or_impossible
from wholeword.text.vocabulary import Tokens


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

    def shares_at(self, place: int, log_scale: float) -> Iterable[tuple[str, float]]:
        window, in_cache = self._window, int(self._scopes.table[place, 1])
        time = place % len(window.reaches)
        end = window.past + time
        count = min(end, int(window.reaches[time]))
        shares = np.exp(self._logits[place, end - count : end] + log_scale).tolist()
        return zip(self._scopes.cache.tokens(in_cache - count, in_cache), shares, strict=True)


class Repeats:
    """`log_shares` is [places, REPEATS]."""

    def __init__(self, network: Network, scopes: Scopes, matches: Matches, log_shares: Array) -> None:
        self._ops, self._scopes, self._matches, self._log_shares = network.ops, scopes, matches, log_shares

    def log_weights(self, tokens: Tokens) -> Array:
        is_other = self._matches.repeated.reshape(-1, REPEATS) != tokens.hashes[:, None]
        return self._ops.logsumexp(self._log_shares + self._ops.array(is_other * np.float32(IMPOSSIBLE)))

    def log_masses(self, prefix: str) -> Array:
        shares = map(self.shares_at, range(len(self._log_shares)))
        return log_or_impossible(np.array([sum([s for word, s in own if word.startswith(prefix)]) for own in shares]))

    def shares_at(self, place: int) -> list[tuple[str, float]]:
        token, in_cache = self._scopes.cache.token, int(self._scopes.table[place, 1])
        pairs = zip(
            self._matches.distances[place].ravel().tolist(), np.exp(self._log_shares[place]).tolist(), strict=True
        )
        return [(token(in_cache - back), share) for back, share in pairs if back]


def recent_words(shares: Iterable[tuple[str, float]]) -> WordList | None:
    sums: defaultdict[str, float] = defaultdict(float)
    for word, share in shares:
        sums[word] += share
    return WordList.of("recent", sums) if sums else None
