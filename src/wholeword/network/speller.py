"""Spell a word from a context, one symbol at a time:

logits = output(state) + Σ_tables gate₁(state) · log(1 + count) + gate₂(state) · [count > 0]

The memory's counts of how rare words were spelled in the text so far are gated in the same way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeword.network.ops import IMPOSSIBLE, Array, Ops, Weights
from wholeword.text.alphabet import END, Alphabet, Cursor, Ints, Spelling, pad
from wholeword.text.counts import PrefixCounts
from wholeword.text.memory import Standpoints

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
        self.width = len(weights["speller.hidden"])

    def drive(self, states: Array) -> Array:
        """[contexts, 4 · width]: what each context adds to the gates at every step."""
        return _CONTEXT_SCALE * (states @ self.weights["speller.context"]) + self.weights["speller.bias"]

    def start(self, drive: Array) -> tuple[Array, Array]:
        return self.ops.lstm_cell(drive + self._symbol_gates[END], 0.0)

    def step(self, drive: Array, symbols: Ints, hidden: Array, cell: Array) -> tuple[Array, Array]:
        gates = drive + self.ops.take(self._symbol_gates, symbols) + hidden @ self.weights["speller.hidden"]
        return self.ops.lstm_cell(gates, cell)

    def logits(self, hidden: Array, cursor: Cursor, standpoints: Standpoints) -> Array:
        """[rows, symbols], with IMPOSSIBLE where the cutter could not produce the symbol."""
        ops, w = self.ops, self.weights
        hidden = ops.dropout(hidden)
        folded = hidden @ w["speller.output"]  # [rows, folded symbols]
        channels = [self.counts.evidence(cursor, standpoints.views)] if self.counts else []
        channels += [standpoints.recall(cursor, self.alphabet.folded_size)] if self.recalls else []
        if channels:
            evidence = np.concatenate(channels, 1)  # [rows, channels, folded symbols]
            amount = np.log1p(evidence @ np.ones(evidence.shape[-1], np.float32))
            gates = hidden @ w["counts.state_gates"] + ops.array(amount) @ w["counts.amount_gates"]
            gates = _GATE_SCALE * gates + w["counts.gates"]
            folded = folded + (gates[:, None] @ ops.array(evidence))[:, 0]
        logits = ops.concat([folded, hidden @ w["speller.capital"]], -1) @ self._unfold + w["speller.output_bias"]
        return logits + ops.array(~self.alphabet.allowed(cursor) * np.float32(IMPOSSIBLE))

    def spell(self, states: Array, owners: Ints, spellings: list[Spelling], standpoints: Standpoints) -> Spelled:
        """Follow spellings, each in the context `states[owner]`. Those that start alike share the work."""
        ops = self.ops
        symbols, lengths = pad(spellings)
        present = np.arange(symbols.shape[1]) < lengths[:, None]

        # Walk the tree of prefixes level by level. `nodes` is each symbol's parent, numbered over all levels.
        roots, node = np.unique(owners, return_inverse=True)
        drive = self.drive(ops.take(states, roots))
        hidden, cell = self.start(drive)
        levels = [(hidden, Cursor.start(len(roots)), roots)]
        nodes = np.repeat(node[:, None], symbols.shape[1], axis=1)
        rows, numbered = np.arange(len(spellings)), len(roots)
        for depth in range(1, symbols.shape[1]):
            going = present[rows, depth]
            rows = rows[going]
            edges = node[going] * self.alphabet.size + symbols[rows, depth - 1]
            edges, node = np.unique(edges, return_inverse=True)
            parent, symbol = np.divmod(edges, self.alphabet.size)
            drive = ops.take(drive, parent)
            hidden, cell = self.step(drive, symbol, ops.take(hidden, parent), ops.take(cell, parent))
            _, cursor, owner = levels[-1]
            levels.append((hidden, self.alphabet.advance(cursor[parent], symbol), owner[parent]))
            nodes[rows, depth:] = numbered + node[:, None]
            numbered += len(edges)

        hiddens, cursors, node_owners = zip(*levels, strict=True)
        hidden = ops.concat(hiddens)  # [nodes, width]
        logits = self.logits(hidden, Cursor.join(cursors), standpoints[np.concatenate(node_owners)])
        mask = ops.array(present.astype(np.float32))
        chosen = ops.take(logits.reshape(-1), nodes * self.alphabet.size + symbols) * mask
        log_probs = chosen - ops.take(ops.logsumexp(logits), nodes) * mask
        return Spelled(chosen, log_probs, mask, ops.take(hidden, nodes[:, -1]))

    @cached_property
    def _unfold(self) -> Array:
        """[folded symbols + 1, symbols]: a symbol is its folded form, and perhaps a capital."""
        forms = np.arange(self.alphabet.folded_size)[:, None] == self.alphabet.folded
        return self.ops.array(np.vstack([forms, self.alphabet.is_capital]).astype(np.float32))

    @cached_property
    def _symbol_gates(self) -> Array:
        return self._unfold.T @ self.weights["speller.symbols"] @ self.weights["speller.input"]
