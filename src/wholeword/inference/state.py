"""The reading state: all that the model holds of the text so far. It is immutable, and branches share their past."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from wholeword.counts.cache import Memory, Scopes
from wholeword.counts.phrases import LONGEST, Hashes, hash_phrases, hash_tokens
from wholeword.inference.dynamic_vocabulary import Context, contexts_for
from wholeword.inference.mixture import Reading
from wholeword.network.mixer import Matches
from wholeword.network.network import Network
from wholeword.text.alphabet import Ints

CHUNK = 256  # tokens to read at once: enough to fill the matrix products, few enough to keep them small
_BLOCK = 32


@dataclass(frozen=True)
class _Block:
    tokens: tuple[str, ...]
    hashes: Hashes
    keys: np.ndarray  # [tokens, key_width]


@dataclass(frozen=True)
class State:
    hidden: np.ndarray  # [1, reader_width]
    cell: np.ndarray
    age: int = 0  # tokens since the text began
    tail: Hashes = field(default_factory=lambda: np.zeros(LONGEST, np.uint64))  # the last tokens, folded
    recent: tuple[_Block, ...] = ()
    # The memory has two parts, so that reading a word copies only the small one.
    settled: Memory = field(default_factory=Memory)
    latest: Memory = field(default_factory=Memory)


@dataclass(frozen=True)
class _Stretch:
    """Some places that follow a state."""

    states: np.ndarray  # [places, reader_width]
    ages: Ints
    phrases: Hashes  # [places, PHRASES]
    recent: tuple[_Block, ...]  # the state's, then those of the places
    latest: Memory  # likewise


def start_state(network: Network) -> State:
    """A text starts as if after a line end."""
    zeros = np.zeros((1, network.settings.reader_width), np.float32)
    states, cell = network.reader.run(network.reader.embed(["\n"])[:, None], zeros, zeros)
    return State(states[-1], cell)


def advance(network: Network, state: State, tokens: Sequence[str]) -> State:
    return _advance(network, state, tokens, None)[0] if tokens else state


def read(network: Network, state: State, tokens: Sequence[str], restart: State | None = None) -> tuple[State, Reading]:
    """The state after some tokens, and the places before each. After a line end, go back to `restart` if given."""
    after, stretch = _advance(network, state, tokens, restart)
    return after, _reading(network, state, stretch)


def read_contexts(
    network: Network, state: State, tokens: Sequence[str], restart: State | None = None
) -> tuple[State, list[Context]]:
    after, stretch = _advance(network, state, tokens, restart)
    return after, _contexts(network, state, stretch)


def contexts_along(network: Network, tokens: Sequence[str]) -> Iterator[Context]:
    """The context before each token of a text, read a chunk at a time."""
    state = start_state(network)
    for first in range(0, len(tokens), CHUNK):
        state, contexts = read_contexts(network, state, tokens[first : first + CHUNK])
        yield from contexts


def next_context(network: Network, state: State) -> Context:
    ages = np.array([state.age])
    phrases = hash_phrases(np.append(state.tail, np.uint64(0)), ages)
    return _contexts(network, state, _Stretch(state.hidden, ages, phrases, state.recent, state.latest))[0]


def _advance(network: Network, state: State, tokens: Sequence[str], restart: State | None) -> tuple[State, _Stretch]:
    settings, embedded = network.settings, network.reader.embed(tokens)
    before, ages = np.empty((len(tokens), settings.reader_width), np.float32), np.empty(len(tokens), np.int64)
    hidden, cell, age = state.hidden, state.cell, state.age
    line_ends = {place + 1 for place, token in enumerate(tokens) if token == "\n"} if restart else set()
    for first, end in pairwise(sorted({0, *line_ends, len(tokens)})):
        states, cell = network.reader.run(embedded[first:end, None], hidden, cell)
        before[first], before[first + 1 : end], ages[first:end] = hidden, states[:-1, 0], range(age, age + end - first)
        hidden, age = states[-1].copy(), age + end - first
        if restart and end in line_ends:
            hidden, cell, age = restart.hidden, restart.cell, 0

    hashes, folded = hash_tokens(tokens)
    folded = np.concatenate([state.tail, folded])
    phrases, recent, latest = hash_phrases(folded, ages), state.recent, state.latest
    if settings.has("recent") and network.uses_cache:
        recent += (_Block(tuple(tokens), hashes, network.reader.keys(before, embedded)),)
    if settings.has_memory and network.uses_cache:
        is_rare = network.vocabulary.lexicon_rows(tokens) == len(network.vocabulary.lexicon)
        latest = latest.then(Memory.of(network.vocabulary.alphabet, tokens, hashes, is_rare, phrases))
    memory = state.settled, latest
    if len(latest.tokens) >= CHUNK:
        memory = state.settled.then(latest).last(min(age, settings.memory)), Memory()
    after = State(hidden, cell, age, folded[-LONGEST:].copy(), _tidy(recent, min(age, settings.window)), *memory)
    return after, _Stretch(before, ages, phrases, recent, latest)


def _reading(network: Network, state: State, stretch: _Stretch) -> Reading:
    settings, states = network.settings, stretch.states
    places = len(state.settled.tokens) + len(state.latest.tokens) + np.arange(len(states))
    scopes = Scopes.at(state.settled.then(stretch.latest), places, np.minimum(stretch.ages, settings.memory))
    matches = Matches.find(network.ngrams, scopes, stretch.phrases)
    if not stretch.recent:
        return Reading(states, states[:, :0], np.zeros((1, 0), np.uint64), matches)
    keys = np.concatenate([block.keys for block in stretch.recent])
    logits = network.reader.recent_logits(states, keys, _size(state.recent), np.minimum(stretch.ages, settings.window))
    return Reading(states, logits, np.concatenate([block.hashes for block in stretch.recent])[None], matches)


def _contexts(network: Network, state: State, stretch: _Stretch) -> list[Context]:
    reading, recent = _reading(network, state, stretch), [token for block in stretch.recent for token in block.tokens]
    return contexts_for(network, reading.states, reading.recent_logits, recent, reading.matches)


def _size(blocks: Sequence[_Block]) -> int:
    return sum(len(block.tokens) for block in blocks)


def _join(blocks: Sequence[_Block]) -> _Block:
    tokens = tuple(token for block in blocks for token in block.tokens)
    return _Block(tokens, np.concatenate([b.hashes for b in blocks]), np.concatenate([b.keys for b in blocks]))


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
