"""Read batches as parallel streams, carrying each stream's state and cache from one to the next."""

from typing import NamedTuple

import numpy as np

from wholeword.counts.cache import Cache, Scopes
from wholeword.counts.phrases import LONGEST, hash_phrases
from wholeword.counts.skipgrams import classes_before
from wholeword.inference.mixture import Mixture
from wholeword.inference.reading import Reading, Window
from wholeword.inference.step_crf import StepCrf
from wholeword.network.network import Network
from wholeword.network.ops import Array, Ops
from wholeword.text.vocabulary import Tokens
from wholeword.training.batches import Batch, Passages

_LONGEST_WINDOW = 512  # attention that is learned on these reaches further in use, at no cost to training


class ReadBatch(NamedTuple):
    reading: Reading
    tokens: Tokens  # [streams · time]: what came next at each place

    def log_probs(self, network: Network, alone_weight: float = 0.0, crf_places: int = 0) -> Array:
        """The first stage's objective. With no lexicon or cache, it is the baseline's per-character one."""
        given = network, self.reading, False
        mixed, alone = (StepCrf(*given, crf_places) if crf_places else Mixture(*given)).log_probs(self.tokens)
        return alone_weight * alone + (1 - alone_weight) * mixed


class Streams:
    def __init__(self, network: Network, passages: Passages) -> None:
        """One cache holds every stream's history and passage, end to end; a look-up sees only what is behind it."""
        ops, settings, streams = network.ops, network.settings, len(passages.ids)
        self.passages = passages
        self._hidden = self._cell = ops.array(np.zeros((streams, settings.reader_width), np.float32))
        self._keys = ops.array(np.zeros((streams, 0, settings.key_width), np.float32))

        texts = [np.concatenate(pair) for pair in zip(passages.histories, passages.ids[:, 1:], strict=True)]
        tokens = network.vocabulary.tokens_at(np.concatenate(texts))
        self._firsts = np.cumsum([len(text) for text in texts]) - passages.ids[:, 1:].shape[1]
        self._ages = np.concatenate([np.arange(len(text)) for text in texts])
        self._classes = tokens.classes
        self._phrases = hash_phrases(np.pad(tokens.keys, (LONGEST, 0)), self._ages)
        cache = Cache().then(network.vocabulary, tokens, self._phrases if settings.has_memory else None)
        self._cache = cache.merged(cache.size)

    def carried(self) -> dict[str, np.ndarray]:
        """What passes from one batch to the next."""
        tensors = {"hidden": self._hidden, "cell": self._cell, "keys": self._keys}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, ops: Ops, carried: dict[str, np.ndarray]) -> None:
        self._hidden, self._cell, self._keys = (ops.array(carried[name]) for name in ("hidden", "cell", "keys"))

    def read(self, network: Network, batch: Batch) -> ReadBatch:
        ops, reader, settings, vocabulary = network.ops, network.reader, network.settings, network.vocabulary
        distinct, place = np.unique(batch.ids.T, return_inverse=True)
        embedded = ops.dropout(
            ops.take(reader.embed(vocabulary.tokens_at(distinct)), place)
        )  # [1 + time, streams, width]
        states, cell = reader.run(embedded[:-1], self._hidden, self._cell)
        self._hidden, self._cell = states[-1].detach(), cell.detach()
        states = ops.dropout(states.swapaxes(0, 1).flatten(0, 1))  # [streams · time, width]

        window, time, reach = None, len(batch.span), min(settings.window, _LONGEST_WINDOW)
        if settings.has("recent"):
            keys, past = reader.keys(states, embedded[1:].swapaxes(0, 1).flatten(0, 1)), self._keys.shape[1]
            keys = ops.concat([self._keys, keys.unflatten(0, (-1, time))], 1)
            self._keys = keys[:, -reach:].detach()
            hashes = self._cache.older.hashes[self._firsts[:, None] + batch.span[0] + np.arange(-past, time)]
            window = Window(keys, hashes, past, np.full(time, reach))

        places = (self._firsts[:, None] + batch.span).ravel()
        scopes = Scopes.at(self._cache, places, np.minimum(self._ages[places], settings.memory), batch.views.ravel())
        classes = classes_before(self._classes, places, self._ages[places])
        reading = Reading(states, self._phrases[places], classes, scopes, window)
        return ReadBatch(reading, vocabulary.tokens_at(batch.ids[:, 1:].ravel()))
