"""The reading state: all that the model holds of the text so far. It is immutable, and branches share their past."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wholeword.decoding.context import Context, contexts_for
from wholeword.network.network import Network

CHUNK = 256  # tokens to read at once: enough to fill the matrix products, few enough to keep them small
_BLOCK = 32


@dataclass(frozen=True)
class _Block:
    tokens: tuple[str, ...]
    keys: np.ndarray  # [tokens, key_width]


@dataclass(frozen=True)
class State:
    hidden: np.ndarray  # [1, reader_width]
    cell: np.ndarray
    recent: tuple[_Block, ...] = ()


def start_state(network: Network) -> State:
    """A text starts as if after a line end."""
    zeros = np.zeros((1, network.settings.reader_width), np.float32)
    states, cell = network.reader.run(network.reader.embed(["\n"])[:, None], zeros, zeros)
    return State(states[-1], cell)


def advance(network: Network, state: State, tokens: Sequence[str]) -> State:
    return _read(network, state, tokens)[0] if tokens else state


def read(network: Network, state: State, tokens: Sequence[str]) -> tuple[State, list[Context]]:
    """The state after some tokens, and the context before each of them."""
    after, states, fresh = _read(network, state, tokens)
    return after, _contexts(network, states, state.recent, fresh)


def contexts_along(network: Network, tokens: Sequence[str]) -> Iterator[Context]:
    """The context before each token of a text, read a chunk at a time."""
    state = start_state(network)
    for first in range(0, len(tokens), CHUNK):
        state, contexts = read(network, state, tokens[first : first + CHUNK])
        yield from contexts


def next_context(network: Network, state: State) -> Context:
    return _contexts(network, state.hidden, state.recent, ())[0]


def _read(network: Network, state: State, tokens: Sequence[str]) -> tuple[State, np.ndarray, tuple[_Block, ...]]:
    embedded = network.reader.embed(tokens)
    after, cell = network.reader.run(embedded[:, None], state.hidden, state.cell)
    before = np.vstack([state.hidden, after[:-1, 0]])  # [tokens, reader_width]
    fresh = (_Block(tuple(tokens), network.reader.keys(before, embedded)),) if network.settings.has("recent") else ()
    return State(after[-1].copy(), cell, _tidy(state.recent + fresh, network.settings.window)), before, fresh


def _contexts(
    network: Network, states: np.ndarray, past: tuple[_Block, ...], fresh: tuple[_Block, ...]
) -> list[Context]:
    if not past + fresh:
        return contexts_for(network, states, states[:, :0], ())
    recent = _join(past + fresh)
    logits = network.reader.recent_logits(states, recent.keys, _size(past), network.settings.window)
    return contexts_for(network, states, logits, recent.tokens)


def _size(blocks: Sequence[_Block]) -> int:
    return sum(len(block.tokens) for block in blocks)


def _join(blocks: Sequence[_Block]) -> _Block:
    tokens = tuple(token for block in blocks for token in block.tokens)
    return _Block(tokens, np.vstack([block.keys for block in blocks]))


def _tidy(blocks: tuple[_Block, ...], window: int) -> tuple[_Block, ...]:
    """Join the small blocks at the end once they fill one, and let go of blocks past the window."""
    small = len(blocks)
    while small and len(blocks[small - 1].tokens) < _BLOCK:
        small -= 1
    if _size(blocks[small:]) >= _BLOCK:
        blocks = (*blocks[:small], _join(blocks[small:]))
    spare = _size(blocks) - window
    while blocks and len(blocks[0].tokens) <= spare:
        spare -= len(blocks[0].tokens)
        blocks = blocks[1:]
    return blocks
