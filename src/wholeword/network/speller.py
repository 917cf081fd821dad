"""Spell a word from a context, one symbol at a time:

logits = output(state) + Σ_tables gate₁(state) · log(1 + count) + gate₂(state) · [count > 0]

The cache's counts of how rare words were spelled in the text so far are gated in the same way.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.counts.prefixes import SpellingCounts
from wholeword.counts.tallies import tally
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.ops import Array, Ops, Weights
from wholeword.text.alphabet import Alphabet, Ints, Spellings
from wholeword.text.trie import Paths, Trie

_CONTEXT_SCALE = 0.1  # without it the gates saturate, and learning is several times slower
_GATE_SCALE = 0.1
_LANES = 16  # floats in the widest vector


class Spelled(NamedTuple):
    """The speller's view of some spellings. Places past a spelling's end hold zero."""

    ops: Ops
    paths: Paths
    node_logits: Array  # [nodes, symbols]
    log_totals: Array  # [nodes]
    hidden: Array  # [nodes, speller_width]

    @property
    def present(self) -> Array:
        """[spellings, longest], 1 or 0"""
        return self.ops.array(self.paths.present)

    @property
    def logits(self) -> Array:
        """[spellings, longest]"""
        return self._chosen() * self.present

    @property
    def log_probs(self) -> Array:
        """[spellings, longest]"""
        return (self._chosen() - self.ops.take(self.log_totals, self.paths.nodes)) * self.present

    @property
    def last_state(self) -> Array:
        """[spellings, speller_width]: the state that gave the last symbol."""
        return self.ops.take(self.hidden, self.paths.nodes[:, -1])

    def _chosen(self) -> Array:
        return self.ops.take(self.node_logits.reshape(-1), self.paths.cells)


class Speller:
    def __init__(
        self, ops: Ops, weights: Weights, alphabet: Alphabet, counts: SpellingCounts | None, uses_cache: bool = False
    ) -> None:
        self.ops = ops
        self.weights = weights
        self.alphabet = alphabet
        self.counts = counts
        self.uses_cache = uses_cache
        self.recurrent = ops.matrix(weights["speller.hidden"])
        self.width = len(self.recurrent)

    def drive(self, states: Array) -> Array:
        """[contexts, 4 · width]: what each context adds to the gates at every step."""
        return self.ops.matmul(_CONTEXT_SCALE * states, self.weights["speller.context"]) + self.weights["speller.bias"]

    @cached_property
    def inputs(self) -> Array:
        """[symbols, 4 · width]: what each symbol adds to the gates. It is its folded form, and perhaps a capital."""
        ops, symbols = self.ops, self.weights["speller.symbols"]
        embedded = ops.take(symbols, self.alphabet.folded) + ops.array(self.alphabet.capitals[:, None]) * symbols[-1]
        return ops.matrix(embedded @ self.weights["speller.input"])

    def logits(self, hidden: Array, nodes: np.ndarray, scopes: Scopes) -> Array:
        """[nodes, symbols], with IMPOSSIBLE where the tokenizer could not produce the symbol."""
        ops, width = self.ops, self.alphabet.folded_size
        if len(nodes) > ops.rows_at_once:
            blocks = [slice(first, first + ops.rows_at_once) for first in range(0, len(nodes), ops.rows_at_once)]
            return ops.concat([self.logits(hidden[rows], nodes[rows], scopes) for rows in blocks])
        outputs = ops.matmul(ops.dropout(hidden), self._outputs)
        tallies = tally(nodes, scopes, self.counts, self.uses_cache)
        gates = ops.array(tallies.amounts)
        if channels := gates.shape[1]:
            gates = gates @ self._amount_gates
            gates += outputs[:, width + 1 : width + 1 + channels]
            gates += self.weights["counts.gates"]
        return ops.symbol_logits(outputs, gates, tallies, self._biases, nodes, self.alphabet)

    def spell(self, states: Array, owners: Ints, spellings: Spellings, scopes: Scopes) -> Spelled:
        """Follow spellings, each in the context `states[owner]`. Those that start alike share the work."""
        trie = Trie(self.alphabet, len(states))
        paths = trie.add(owners, spellings)
        nodes = trie.nodes[: trie.size]
        hidden = self.ops.tree_lstm(nodes, self.drive(states), self.inputs, self.recurrent)
        logits = self.logits(hidden, nodes, scopes)
        return Spelled(self.ops, paths, logits, self.ops.logsumexp(logits), hidden)

    @cached_property
    def _outputs(self) -> Array:
        """[width, folded symbols + 1 + channels], padded to whole vectors"""
        w = self.weights
        parts = [w["speller.output"], w["speller.capital"]]
        parts += [_GATE_SCALE * w["counts.state_gates"]] if self.counts or self.uses_cache else []
        padding = np.zeros((self.width, -sum(part.shape[1] for part in parts) % _LANES), np.float32)
        return self.ops.matrix(self.ops.concat([*parts, self.ops.array(padding)], 1))

    @cached_property
    def _amount_gates(self) -> Array:
        return _GATE_SCALE * self.weights["counts.amount_gates"]

    @cached_property
    def _biases(self) -> Array:
        """[rules, symbols]"""
        return self.weights["speller.output_bias"] + self.ops.array(~self.alphabet.allowed * np.float32(IMPOSSIBLE))
