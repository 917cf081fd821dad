"""The commonest training words, each with an embedding: query(h) · embed(w) + bias(w)."""

import numpy as np

from wholeword.inference.shortlist import Listed
from wholeword.inference.sources.source import WordList
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.network import Network
from wholeword.network.ops import Array, log_or_impossible
from wholeword.text.sorted_words import span_of
from wholeword.text.vocabulary import Tokens


class Lexicon:
    def __init__(self, network: Network, states: Array) -> None:
        self._network, self._bias = network, network.weights["lexicon.bias"]
        self._queries = network.reader.lexicon_queries(states)
        self.log_totals, self._probs = network.ops.softmax_of(self._queries, network.reader.lexicon_columns, self._bias)

    def log_weights(self, tokens: Tokens) -> Array:
        ops, embeddings = self._network.ops, self._network.reader.lexicon_embeddings
        is_rare = tokens.lexicon_rows == len(embeddings)
        rows = np.where(is_rare, 0, tokens.lexicon_rows)
        logits = (self._queries * ops.take(embeddings, rows)).sum(-1) + ops.take(self._bias, rows)
        return logits + ops.array(is_rare * np.float32(IMPOSSIBLE))

    def log_masses(self, prefix: str) -> Array:
        first, end = span_of(self._network.vocabulary.lexicon, prefix)
        return self.log_totals + log_or_impossible(self._probs[:, first:end].sum(1))

    def listed(self, log_scales: Array) -> Listed:
        return Listed(self._probs, self.log_totals + log_scales, self._network.vocabulary.lexicon_tokens.hashes[None])

    def at(self, place: int, log_scale: float) -> WordList:
        vocabulary = self._network.vocabulary
        shares = self._probs[place] * np.exp(self.log_totals[place] + log_scale)
        return WordList("lexicon", vocabulary.words, vocabulary.lexicon_tokens.ids, shares, vocabulary.ids)
