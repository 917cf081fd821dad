"""Read batches as parallel streams, carrying each stream's state, recent words and memory from one to the next."""

from dataclasses import dataclass

import numpy as np

from wholeword.counts.cache import Memory, Scopes
from wholeword.counts.phrases import LONGEST, hash_phrases, hash_tokens
from wholeword.inference.mixture import Reading, mixed_log_probs, network_log_probs
from wholeword.network.mixer import Matches
from wholeword.network.network import Network
from wholeword.network.ops import Array, Ops
from wholeword.text.alphabet import Ints
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.batches import Batch, Passages


class WordTable:
    """What the reader needs of each training word, by its number."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.words = vocabulary.words
        self.affix_rows = vocabulary.affix_rows(self.words)
        self.lexicon_rows = vocabulary.lexicon_rows(self.words)
        self.hashes, self.folded = hash_tokens(self.words)

    def tokens(self, ids: np.ndarray) -> list[str]:
        return [self.words[i] for i in ids.ravel().tolist()]


@dataclass(frozen=True)
class Lesson:
    """A batch after the reader has been over it."""

    reading: Reading
    tokens: list[str]  # [streams · time]
    recent_ids: Ints  # [streams, recent]

    def log_probs(self, network: Network, alone_weight: float = 0.0) -> Array:
        """The first stage's objective. With no lexicon or recent words, it is the baseline's per-character one."""
        alone = network_log_probs(network, self.reading, self.tokens, spell_all=False)
        return alone_weight * alone + (1 - alone_weight) * mixed_log_probs(network, self.reading, self.tokens, alone)


class Streams:
    def __init__(self, network: Network, table: WordTable, passages: Passages) -> None:
        """One memory holds every stream's history and passage, end to end; a look-up sees only what is behind it."""
        ops, settings, streams = network.ops, network.settings, len(passages.ids)
        self.passages, self._table = passages, table
        self._hidden = self._cell = ops.array(np.zeros((streams, settings.reader_width), np.float32))
        self._keys = ops.array(np.zeros((streams, 0, settings.key_width), np.float32))
        self._recent_ids = passages.ids[:, :0]

        texts = [np.concatenate(pair) for pair in zip(passages.histories, passages.ids[:, 1:], strict=True)]
        ids = np.concatenate(texts)
        self._firsts = np.cumsum([len(text) for text in texts]) - passages.ids[:, 1:].shape[1]
        self._ages = np.concatenate([np.arange(len(text)) for text in texts])
        self._phrases = hash_phrases(np.pad(table.folded[ids], (LONGEST, 0)), self._ages)
        self._memory = Memory()
        if settings.has_memory:
            tokens, vocabulary = table.tokens(ids), network.vocabulary
            self._memory = Memory.of(
                vocabulary.alphabet, tokens, table.hashes[ids], vocabulary.is_rare[ids], self._phrases
            )

    def carried(self) -> dict[str, np.ndarray]:
        """What passes from one batch to the next."""
        tensors = {"hidden": self._hidden, "cell": self._cell, "keys": self._keys}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()} | {"recent": self._recent_ids}

    def restore(self, ops: Ops, carried: dict[str, np.ndarray]) -> None:
        self._hidden, self._cell, self._keys = (ops.array(carried[name]) for name in ("hidden", "cell", "keys"))
        self._recent_ids = carried["recent"]

    def read(self, network: Network, batch: Batch) -> Lesson:
        ops, reader, table = network.ops, network.reader, self._table
        ids, window = batch.ids[:, 1:], network.settings.window

        distinct, place = np.unique(batch.ids.T, return_inverse=True)
        embedded = reader.embed_rows(table.affix_rows[distinct], table.lexicon_rows[distinct])
        embedded = ops.dropout(ops.take(embedded, place))  # [1 + time, streams, width]
        states, cell = reader.run(embedded[:-1], self._hidden, self._cell)
        self._hidden, self._cell = states[-1].detach(), cell.detach()
        states = ops.dropout(states.swapaxes(0, 1).contiguous())  # [streams, time, width]

        recent_ids, logits = self._recent_ids, states[..., :0]
        if network.settings.has("recent"):
            keys = ops.concat([self._keys, reader.keys(states, embedded[1:].swapaxes(0, 1))], 1)
            logits = reader.recent_logits(states, keys, recent_ids.shape[1], np.full(ids.shape[1], window))
            recent_ids = np.hstack([recent_ids, ids])
            self._keys, self._recent_ids = keys[:, -window:].detach(), recent_ids[:, -window:]

        places = (self._firsts[:, None] + batch.span).ravel()
        reaches = np.minimum(self._ages[places], network.settings.memory)
        scopes = Scopes.at(self._memory, places, reaches, batch.views.ravel())
        matches = Matches.find(network.ngrams, scopes, self._phrases[places])
        reading = Reading(states.flatten(0, 1), logits.flatten(0, 1), table.hashes[recent_ids], matches)
        return Lesson(reading, table.tokens(ids), recent_ids)
