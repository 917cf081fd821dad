"""Spell a word from a context, one symbol at a time:

logits = output(state) + Σ_tables gate₁(state) · log(1 + count) + gate₂(state) · [count > 0]

The memory's counts of how rare words were spelled in the text so far are gated in the same way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.counts.prefixes import PrefixCounts, context_keys
from wholeword.network.ops import IMPOSSIBLE, Array, Ops, Weights
from wholeword.network.trie import prefix_tree
from wholeword.text.alphabet import END, Alphabet, Cursor, Ints, Spelling, pad

_CONTEXT_SCALE = 0.1  # without it the gates saturate, and learning is several times slower
_GATE_SCALE = 0.1


@dataclass(frozen=True)
class Spelled:
    """The speller's view of some spellings. Places past a spelling's end hold zero."""

    logits: Array  # [spellings, longest]
    log_probs: Array  # [spellings, longest]
    present: Array  # [spellings, longest], 1 or 0
    last_state: Array  # [spellings, speller_width]: the state that gave the last symbol


class Speller:
    def __init__(
        self, ops: Ops, weights: Weights, alphabet: Alphabet, counts: PrefixCounts | None, recalls: bool = False
    ) -> None:
        self.ops = ops
        self.weights = weights
        self.alphabet = alphabet
        self.counts = counts
        self.recalls = recalls
        self._ones = np.ones(alphabet.folded_size, np.float32)
        self.width = len(weights["speller.hidden"])

    def drive(self, states: Array) -> Array:
        """[contexts, 4 · width]: what each context adds to the gates at every step."""
        return _CONTEXT_SCALE * (states @ self.weights["speller.context"]) + self.weights["speller.bias"]

    def start(self, drive: Array) -> tuple[Array, Array]:
        return self.ops.lstm_cell(drive + self._symbol_gates[END], 0.0)

    def step(self, drive: Array, symbols: Ints, hidden: Array, cell: Array) -> tuple[Array, Array]:
        gates = hidden @ self.weights["speller.hidden"]
        gates += drive
        gates += self.ops.take(self._symbol_gates, symbols)
        return self.ops.lstm_cell(gates, cell)

    def logits(self, hidden: Array, cursor: Cursor, scopes: Scopes) -> Array:
        """[rows, symbols], with IMPOSSIBLE where the tokenizer could not produce the symbol."""
        ops, w = self.ops, self.weights
        if len(hidden) > ops.rows_at_once:
            blocks = [slice(first, first + ops.rows_at_once) for first in range(0, len(hidden), ops.rows_at_once)]
            return ops.concat([self.logits(hidden[rows], cursor[rows], scopes[rows]) for rows in blocks])
        hidden = ops.dropout(hidden)
        folded = hidden @ w["speller.output"]  # [rows, folded symbols]
        if self.counts or self.recalls:
            keys = context_keys(cursor.prefix_hash, cursor.ending)
            channels = [self.counts.evidence(keys, scopes.views)] if self.counts else []
            channels += [scopes.recall(keys, self.alphabet.folded_size)] if self.recalls else []
            evidence = np.concatenate(channels, 1)  # [rows, channels, folded symbols]
            amount = np.log1p(evidence.reshape(-1, len(self._ones)).dot(self._ones)).reshape(len(keys), -1)
            gates = hidden @ w["counts.state_gates"] + ops.array(amount) @ w["counts.amount_gates"]
            gates = _GATE_SCALE * gates + w["counts.gates"]
            folded += (gates[:, None] @ ops.array(evidence))[:, 0]
        logits = ops.mix_columns(
            ops.concat([folded, hidden @ w["speller.capital"]], -1), self._unfold, self.alphabet.folded
        )
        logits += ops.take(self._biases, self.alphabet.rules(cursor))
        return logits

    def spell(self, states: Array, owners: Ints, spellings: list[Spelling], scopes: Scopes) -> Spelled:
        """Follow spellings, each in the context `states[owner]`. Those that start alike share the work."""
        ops = self.ops
        symbols, lengths = pad(spellings)
        present = np.arange(symbols.shape[1]) < lengths[:, None]

        tree = prefix_tree(owners, symbols, lengths)
        drive = self.drive(ops.take(states, tree.roots))
        hidden, cell = self.start(drive)
        hiddens, cursors = [hidden], [Cursor.start(len(tree.roots))]
        for parents, last_symbols in tree.levels:
            drive = ops.take(drive, parents)
            hidden, cell = self.step(drive, last_symbols, ops.take(hidden, parents), ops.take(cell, parents))
            hiddens.append(hidden)
            cursors.append(self.alphabet.advance(cursors[-1][parents], last_symbols))

        hidden, nodes = ops.concat(hiddens), tree.nodes  # [nodes, width], [spellings, longest]
        logits = self.logits(hidden, Cursor.join(cursors), scopes[tree.owners])
        mask = ops.array(present.astype(np.float32))
        chosen = ops.take(logits.reshape(-1), nodes * self.alphabet.size + symbols) * mask
        log_probs = chosen - ops.take(ops.logsumexp(logits), nodes) * mask
        return Spelled(chosen, log_probs, mask, ops.take(hidden, nodes[:, -1]))

    @cached_property
    def _biases(self) -> Array:
        """[rules, symbols]"""
        return self.weights["speller.output_bias"] + self.ops.array(~self.alphabet.allowed * np.float32(IMPOSSIBLE))

    @cached_property
    def _unfold(self) -> Array:
        """[folded symbols + 1, symbols]: a symbol is its folded form, and perhaps a capital."""
        forms = np.arange(self.alphabet.folded_size)[:, None] == self.alphabet.folded
        return self.ops.array(np.vstack([forms, self.alphabet.is_capital]).astype(np.float32))

    @cached_property
    def _symbol_gates(self) -> Array:
        return self._unfold.T @ self.weights["speller.symbols"] @ self.weights["speller.input"]
