"""The words that followed the last few tokens in the training text."""

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.counts.ngrams import NGrams
from wholeword.inference.shortlist import Counted
from wholeword.inference.sources.source import WordList
from wholeword.network.mixer import Matches
from wholeword.network.network import Network
from wholeword.network.ops import Array, log_or_impossible
from wholeword.text.alphabet import Ints
from wholeword.text.sorted_words import span_of
from wholeword.text.vocabulary import Tokens


class NGramPools:
    """`log_shares` is [places, POOLS]."""

    def __init__(self, network: Network, ngrams: NGrams, scopes: Scopes, matches: Matches, log_shares: Array) -> None:
        self._network, self._ngrams, self._scopes = network, ngrams, scopes
        self._spans, self._totals, self._log_shares = matches.spans, np.maximum(matches.totals, 1), log_shares

    def log_weights(self, tokens: Tokens) -> Array:
        return self._log_weights(tokens.ids, 1)

    def log_masses(self, prefix: str) -> Array:
        first, end = span_of(self._network.vocabulary.words, prefix)
        return self._log_weights(np.full(len(self._spans), first), end - first)

    def counted(self) -> Counted:
        ngrams, unit_shares = self._ngrams, np.exp(self._network.ops.numpy(self._log_shares)) / self._totals
        return Counted(ngrams.entries, ngrams.counts, ngrams.is_rare, self._spans, unit_shares, self._scopes.table)

    def at(self, place: int, lexicon: WordList | None) -> WordList:
        """One list with the lexicon's words, since both are words of the training text."""
        vocabulary, view = self._network.vocabulary, self._scopes.table[place, 0]
        own = (lexicon.ids, lexicon.shares) if lexicon else (np.zeros(0, np.int64), np.zeros(0, np.float32))
        unit_shares = np.exp(self._log_shares[place]) / self._totals[place]
        ids, shares = self._ngrams.spread(self._spans[place], view, unit_shares, *own)
        return WordList("lexicon", vocabulary.words, ids, shares, vocabulary.ids)

    def _log_weights(self, ids: Ints, count: int) -> Array:
        ops, amounts = self._network.ops, self._ngrams.amounts(self._spans, self._scopes, ids, count)
        return ops.logsumexp(self._log_shares + ops.array(log_or_impossible(amounts / self._totals)))
