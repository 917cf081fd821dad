"""Read tokens into a context h, and weigh from h the three sources of the next word:

lexicon   query(h) · embed(w) + bias(w)
recent    attend(h) · key(t) + bias(distance)
escape    the weight that is left to the speller
"""

from functools import cached_property

import numpy as np

from wholeword.network.ops import Array, Ops, Weights
from wholeword.text.alphabet import Ints
from wholeword.text.vocabulary import Tokens, Vocabulary

_QUERY_SCALE = 0.1  # keeps the logits calm at a high learning rate


class Reader:
    def __init__(self, ops: Ops, weights: Weights, vocabulary: Vocabulary, window: int) -> None:
        self.ops = ops
        self.weights = weights
        self.vocabulary = vocabulary
        self._window = window

    def embed(self, tokens: Tokens) -> Array:
        """[tokens, word_width]"""
        ops, w = self.ops, self.weights
        summed = ops.sum_rows(w["reader.affixes"], tokens.affix_rows)
        if "lexicon.rows" in w:
            summed = summed + ops.take(w["lexicon.rows"], tokens.lexicon_rows)
        return ops.layer_norm(summed) * w["reader.gain"]

    def run(self, embedded: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
        """The state after each of [time, streams, word_width], and the last cell."""
        return self.ops.lstm(embedded, hidden, cell, self._lstm_weights)

    def lexicon_queries(self, states: Array) -> Array:
        return _QUERY_SCALE * self.ops.matmul(states, self.weights["lexicon.query"])

    def escape_logits(self, states: Array) -> Array:
        return _QUERY_SCALE * (states @ self.weights["escape.query"]) + self.weights["escape.bias"]

    def keys(self, states: Array, embedded: Array) -> Array:
        """What is remembered of each word: the state before it, and the word itself."""
        ops, w = self.ops, self.weights
        return ops.matmul(states, w["recent.state_key"]) + ops.matmul(embedded, w["recent.word_key"])

    def recent_logits(self, states: Array, keys: Array, past: int, reaches: Ints) -> Array:
        """[streams · time, keys]. See `Ops.attention`."""
        ops, w = self.ops, self.weights
        queries = _QUERY_SCALE * (ops.matmul(states, w["recent.query"]) + w["recent.query_bias"])
        return ops.attention(queries.reshape(len(keys), len(reaches), -1), keys, self._by_distance, past, reaches)

    @cached_property
    def lexicon_embeddings(self) -> Array:
        return self.embed(self.vocabulary.lexicon_tokens)

    @cached_property
    def lexicon_columns(self) -> Array:
        return self.ops.matrix(self.lexicon_embeddings.T)

    @cached_property
    def _lstm_weights(self) -> list[Array]:
        ops, w = self.ops, self.weights
        return [ops.matrix(w["reader.input"].T), ops.recurrent_matrix(w["reader.hidden"].T), w["reader.bias"]]

    @cached_property
    def _by_distance(self) -> Array:
        """[window]: a power law, on top of which the nearest words have a bias each."""
        ops, w, distances = self.ops, self.weights, np.arange(1, self._window + 1)
        law = w["recent.decay"] * ops.array(np.log(distances, dtype=np.float32)) + w["recent.bias"]
        return law + ops.take(w["recent.near"], distances.clip(max=len(w["recent.near"])) - 1)
