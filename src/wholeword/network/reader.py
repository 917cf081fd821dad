"""Read tokens into a context h, and weigh from h the three sources of the next word:

lexicon   query(h) · embed(w) + bias(w)
recent    attend(h) · key(t) + bias(distance)
escape    the weight that is left to the speller
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wholeword.network.ops import IMPOSSIBLE, Array, Ops, Weights
from wholeword.text.vocabulary import Vocabulary

_QUERY_SCALE = 0.1  # keeps the logits calm at a high learning rate


class Reader:
    def __init__(self, ops: Ops, weights: Weights, vocabulary: Vocabulary) -> None:
        self.ops = ops
        self.weights = weights
        self.vocabulary = vocabulary

    def embed(self, tokens: Sequence[str]) -> Array:
        return self.embed_rows(self.vocabulary.affix_rows(tokens), self.vocabulary.lexicon_rows(tokens))

    def embed_rows(self, affix_rows: np.ndarray, lexicon_rows: np.ndarray) -> Array:
        """[tokens, word_width]"""
        ops, w = self.ops, self.weights
        summed = ops.sum_rows(w["reader.affixes"], affix_rows)
        if "lexicon.rows" in w:
            summed = summed + ops.take(w["lexicon.rows"], lexicon_rows)
        return ops.layer_norm(summed) * w["reader.gain"]

    def run(self, embedded: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
        """The state after each of [time, streams, word_width], and the last cell."""
        weights = [self.weights[f"reader.{name}"] for name in ("input", "hidden", "bias")]
        return self.ops.lstm(embedded, hidden, cell, weights)

    def lexicon_queries(self, states: Array) -> Array:
        return _QUERY_SCALE * (states @ self.weights["lexicon.query"])

    def lexicon_logits(self, states: Array) -> Array:
        """[positions, reader_width] to [positions, lexicon]"""
        return self.lexicon_queries(states) @ self.lexicon_embeddings.T + self.weights["lexicon.bias"]

    def escape_logits(self, states: Array) -> Array:
        return _QUERY_SCALE * (states @ self.weights["escape.query"]) + self.weights["escape.bias"]

    def keys(self, states: Array, embedded: Array) -> Array:
        """What is remembered of each word: the state before it, and the word itself."""
        return states @ self.weights["recent.state_key"] + embedded @ self.weights["recent.word_key"]

    def recent_logits(self, states: Array, keys: Array, past: int, reaches: np.ndarray) -> Array:
        """[..., time, keys]. The first of the states comes after `past` of the keys. `reaches` is [time]."""
        ops, w = self.ops, self.weights
        distance = past + np.arange(states.shape[-2])[:, None] - np.arange(keys.shape[-2])
        # The nearest words have a bias each, on top of the power law.
        distances = np.arange(1, keys.shape[-2] + 1)
        by_distance = w["recent.decay"] * ops.array(np.log(distances, dtype=np.float32)) + w["recent.bias"]
        by_distance = by_distance + ops.take(w["recent.near"], distances.clip(max=len(w["recent.near"])) - 1)
        never = ops.array(np.full(1, IMPOSSIBLE, np.float32))
        bias = ops.take(ops.concat([never, by_distance]), distance * ((distance > 0) & (distance <= reaches[:, None])))
        query = _QUERY_SCALE * (states @ w["recent.query"] + w["recent.query_bias"])
        return query @ keys.swapaxes(-1, -2) + bias

    @cached_property
    def lexicon_embeddings(self) -> Array:
        return self.embed_rows(self.vocabulary.lexicon_affix_rows, np.arange(len(self.vocabulary.lexicon)))
