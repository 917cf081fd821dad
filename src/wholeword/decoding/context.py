"""What the network expects at one place in a text, before any word is spelled."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wholeword.network.network import Network
from wholeword.network.ops import NUMPY

_LAST_CHARACTER = chr(0x10FFFF)


@dataclass(frozen=True)
class Source:
    """Whole words and their shares of the base weight."""

    words: Sequence[str]  # sorted
    shares: np.ndarray

    def share(self, word: str) -> float:
        row = bisect_left(self.words, word)
        return float(self.shares[row]) if row < len(self.words) and self.words[row] == word else 0.0

    def total(self, prefix: str) -> float:
        return float(self.shares[self.span(prefix)].sum())

    def best(self, prefix: str, count: int) -> list[str]:
        span = self.span(prefix)
        shares = self.shares[span]
        rows = np.argpartition(-shares, count)[:count] if count < len(shares) else np.arange(len(shares))
        return [self.words[span.start + row] for row in rows[shares[rows] > 0].tolist()]

    def span(self, prefix: str) -> slice:
        return slice(bisect_left(self.words, prefix), bisect_left(self.words, prefix + _LAST_CHARACTER * 2))


@dataclass(frozen=True)
class Context:
    """The shares of the lexicon, the recent words and the escape add up to 1."""

    state: np.ndarray  # [reader_width]
    lexicon: Source
    recent: Source
    log_escape: float
    view: int = 0  # of the prefix counts

    def known(self, prefix: str, count: int) -> list[str]:
        """The weightiest lexicon and recent words that begin with a prefix."""
        words = {*self.lexicon.best(prefix, count), *self.recent.best(prefix, count)}
        return sorted(words, key=lambda word: (-self.lexicon.share(word) - self.recent.share(word), word))[:count]


@dataclass(frozen=True)
class Query:
    context: Context
    prefix: str = ""  # the start of the token, with its space

    @property
    def letters(self) -> str:
        """What C depends on. A space alone is no letter, so that suggestions after it agree with scoring."""
        return "" if self.prefix == " " else self.prefix


def contexts_for(
    network: Network,
    states: np.ndarray,
    recent_logits: np.ndarray,
    recent_tokens: Sequence[str],
    view: int = 0,
) -> list[Context]:
    """A context for each of `states` [positions, reader_width], given `recent_logits` [positions, tokens]."""
    reader, lexicon = network.reader, network.vocabulary.lexicon
    escape = reader.escape_logits(states)
    lexicon_logits = reader.lexicon_logits(states) if lexicon else states[:, :0]
    logits = np.hstack([lexicon_logits, recent_logits, escape[:, None]])
    log_total = NUMPY.logsumexp(logits)
    shares = np.exp(logits - log_total[:, None])
    recent_words = sorted(set(recent_tokens))
    rows = {word: row for row, word in enumerate(recent_words)}
    token_rows = np.array([rows[token] for token in recent_tokens], np.int64)
    return [
        Context(
            state,
            Source(lexicon, row[: len(lexicon)]),
            Source(recent_words, np.bincount(token_rows, row[len(lexicon) : -1])),
            log_escape,
            view,
        )
        for state, row, log_escape in zip(states, shares, (escape - log_total).tolist(), strict=True)
    ]
