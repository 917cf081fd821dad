"""The reading state: all that the model holds of the text so far. It is immutable, and branches share their past."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from wholeword.counts.cache import Cache, Scopes
from wholeword.counts.phrases import LONGEST, hash_phrases
from wholeword.counts.skipgrams import REACH, classes_before
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.joining import Joined
from wholeword.inference.mixture import Mixture
from wholeword.inference.reading import Reading, Window
from wholeword.inference.sources.pretrained import Trail
from wholeword.inference.step_crf import StepCrf
from wholeword.network.network import Network
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import Hashes
from wholeword.text.vocabulary import Tokens

CHUNK = 256  # tokens to read at once: enough to fill the matrix products, few enough to keep them small


class State(NamedTuple):
    hidden: np.ndarray  # [1, reader_width]
    cell: np.ndarray
    keys: np.ndarray  # [words, key_width]: the neural cache's, of the last words
    age: int = 0  # tokens since the text began
    tail: Hashes = np.zeros(LONGEST, np.uint64)  # the keys of the last tokens
    classes: Ints = np.zeros((REACH, 2), np.int64)  # likewise
    cache: Cache = Cache()
    trail: Trail | None = None  # at this one place
    last: tuple[str, ...] = ("\n",)  # tokens


class Chunk(NamedTuple):
    """Some tokens that were read, and the state after them."""

    tokens: Tokens
    after: State
    states: np.ndarray  # [tokens, reader_width]: before each
    ages: Ints
    phrases: Hashes
    classes: Ints  # the earlier words', then the tokens' own
    keys: np.ndarray  # likewise
    cache: Cache  # likewise
    trail: Trail | None

    def reading(self, network: Network) -> Reading:
        """Of the places before the tokens."""
        return _reading(network, self.states, self.ages, self.phrases, self, len(self.states))

    def mixture(self, network: Network) -> Mixture | Joined:
        return _distribution(network, self.reading(network), self.trail)


def start_state(network: Network) -> State:
    """A text starts as if after a line end."""
    settings, reader = network.settings, network.reader
    zeros = np.zeros((1, settings.reader_width), np.float32)
    states, cell = reader.run(reader.embed(network.vocabulary.tokens(["\n"]))[:, None], zeros, zeros)
    trail = Trail.at_start(network.pretrained) if network.pretrained else None
    return State(states[-1], cell, np.zeros((0, settings.key_width), np.float32), trail=trail)


def read(
    network: Network, state: State, texts: Iterable[str], restart: State | None = None, size: int = CHUNK
) -> Iterator[Chunk]:
    """Tokens, a chunk at a time. After a line end, go back to `restart` if given."""
    texts = iter(texts)
    while batch := list(islice(texts, size)):
        chunk = _read_chunk(network, state, batch, restart)
        state = chunk.after
        yield chunk


def advance(network: Network, state: State, texts: Iterable[str]) -> State:
    for chunk in read(network, state, texts):
        state = chunk.after
    return state


def next_context(network: Network, state: State) -> Context:
    ages = np.array([state.age])
    reading = _reading(network, state.hidden, ages, hash_phrases(state.tail, ages), state, 0)
    return _distribution(network, reading, state.trail).context(0)


def contexts_along(network: Network, texts: Iterable[str]) -> Iterator[Context]:
    """The context before each token of a text."""
    for chunk in read(network, start_state(network), texts):
        yield from map(chunk.mixture(network).context, range(len(chunk.states)))


def _distribution(network: Network, reading: Reading, trail: Trail | None) -> Mixture | Joined:
    """Of the next token at some places, with no letter typed."""
    ours = (StepCrf if network.settings.has_step_crf else Mixture)(network, reading)
    return Joined(network, ours, trail) if trail else ours


def _read_chunk(network: Network, state: State, texts: Sequence[str], restart: State | None) -> Chunk:
    settings, reader, tokens = network.settings, network.reader, network.vocabulary.tokens(texts)
    embedded = reader.embed(tokens)
    before, ages = np.empty((len(texts), settings.reader_width), np.float32), np.empty(len(texts), np.int64)
    hidden, cell, keys, age, tail, classes, cache, trail, last = state
    line_ends = {place + 1 for place, text in enumerate(texts) if text == "\n"} if restart else set()
    for first, end in pairwise(sorted({0, *line_ends, len(texts)})):
        states, cell = reader.run(embedded[first:end, None], hidden, cell)
        before[first], before[first + 1 : end] = hidden, states[:-1, 0]
        ages[first:end] = np.arange(age, age + end - first)
        hidden, age = states[-1].copy(), age + end - first
        if restart and end in line_ends:
            hidden, cell, age = restart.hidden, restart.cell, 0

    tail, classes = np.concatenate([tail, tokens.keys]), np.concatenate([classes, tokens.classes])
    phrases = hash_phrases(tail, ages)
    if settings.has("recent") and network.uses_cache:
        keys = np.concatenate([keys, reader.keys(before, embedded)])
        cache = cache.then(network.vocabulary, tokens, phrases if settings.has_memory else None)
    kept = cache.merged(min(age, max(settings.memory, settings.window))) if len(cache.newer.tokens) >= CHUNK else cache
    kept_keys = keys[max(0, len(keys) - min(age, settings.window)) :]
    walked, trail = trail.along(texts, restart and restart.trail) if trail else (None, None)
    after = State(
        hidden, cell, kept_keys, age, tail[-LONGEST:], classes[-REACH:], kept, trail, (*last, *texts[-REACH:])[-REACH:]
    )
    return Chunk(tokens, after, before, ages, phrases, classes, keys, cache, walked)


def _reading(
    network: Network, states: np.ndarray, ages: Ints, phrases: Hashes, read: State | Chunk, own: int
) -> Reading:
    """The last `own` words that were read stand at these places, and the others before them."""
    settings, keys, cache, first = network.settings, read.keys, read.cache, read.cache.size - own
    places, reaches = np.arange(first, first + len(states)), np.minimum(ages, settings.memory)
    scopes, window = Scopes.at(cache, places, reaches) if cache.size else Scopes.blank(len(states)), None
    if len(keys):
        hashes = cache.hashes(cache.size - len(keys), cache.size)
        window = Window(keys[None], hashes[None], len(keys) - own, np.minimum(ages, settings.window))
    return Reading(states, phrases, classes_before(read.classes, places + (REACH - first), ages), scopes, window)
