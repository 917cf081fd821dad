"""The first stage's loss: −log u(w), the base weight of the true word, over parallel streams.

With no lexicon and no recent words this is the baseline's per-character cross entropy. The speller is run only on
words outside the lexicon, which makes the loss a close upper bound at a third of the work.
"""

from dataclasses import dataclass

import numpy as np

from wholeword.network.network import Network
from wholeword.network.ops import IMPOSSIBLE, Array
from wholeword.text.alphabet import Ints
from wholeword.text.vocabulary import Vocabulary
from wholeword.training.batches import Batch
from wholeword.training.torch_ops import log_partition


@dataclass(frozen=True)
class Reading:
    """A batch after the reader has been over it. Positions run stream by stream."""

    ids: Ints  # [streams, time]
    views: Ints  # [streams, time]
    states: Array  # [streams · time, reader_width]
    recent_ids: Ints  # [streams, keys]
    recent_logits: Array | None  # [streams, time, keys]


class Streams:
    """Carries the reader's state and the recent words from one batch to the next."""

    def __init__(self, vocabulary: Vocabulary, window: int) -> None:
        self.words = list(vocabulary.counts)
        self._window = window
        self._affix_rows = vocabulary.affix_rows(self.words)
        self._lexicon_rows = vocabulary.lexicon_rows(self.words)
        self._spellings = [vocabulary.alphabet.encode_word(word) for word in self.words]

    def read(self, network: Network, batch: Batch) -> Reading:
        ops, reader, settings = network.ops, network.reader, network.settings
        ids, streams = batch.ids[1:].T, batch.ids.shape[1]
        if batch.is_fresh:
            self._hidden = self._cell = ops.array(np.zeros((streams, settings.reader_width), np.float32))
            self._keys = ops.array(np.zeros((streams, 0, settings.key_width), np.float32))
            self._recent_ids = ids[:, :0]

        distinct, place = np.unique(batch.ids, return_inverse=True)
        embedded = reader.embed_rows(self._affix_rows[distinct], self._lexicon_rows[distinct])
        embedded = ops.dropout(ops.take(embedded, place.reshape(batch.ids.shape)))  # [1 + time, streams, width]
        states, cell = reader.run(embedded[:-1], self._hidden, self._cell)
        self._hidden, self._cell = states[-1].detach(), cell.detach()
        states = ops.dropout(states.swapaxes(0, 1).contiguous())  # [streams, time, width]

        recent_ids, logits = self._recent_ids, None
        if settings.has("recent"):
            keys = ops.concat([self._keys, reader.keys(states, embedded[1:].swapaxes(0, 1))], 1)
            logits = reader.recent_logits(states, keys, recent_ids.shape[1], self._window)
            recent_ids = np.hstack([recent_ids, ids])
            self._keys, self._recent_ids = keys[:, -self._window :].detach(), recent_ids[:, -self._window :]
        return Reading(ids, batch.views.T, states.flatten(0, 1), recent_ids, logits)

    def log_probs(self, network: Network, reading: Reading) -> Array:
        """[streams · time]: log u of each true word."""
        ops, reader, states = network.ops, network.reader, reading.states
        ids, lexicon_size = reading.ids.ravel(), len(network.vocabulary.lexicon)
        rows = self._lexicon_rows[ids]
        outside = np.flatnonzero(rows == lexicon_size)
        escape = reader.escape_logits(states)

        # Each true word's weight from the lexicon or, outside it, from the speller.
        total, true = escape, escape
        if lexicon_size:
            queries, table, bias = (
                reader.lexicon_queries(states),
                reader.lexicon_embeddings,
                network.weights["lexicon.bias"],
            )
            rows = rows.clip(max=lexicon_size - 1)
            true = (queries * ops.take(table, rows)).sum(-1) + ops.take(bias, rows)
            total = ops.logaddexp(total, log_partition(queries, table, bias))
        if len(outside):
            spellings = [self._spellings[i] for i in ids[outside].tolist()]
            spelled = network.speller.spell(states, outside, spellings, reading.views.ravel())
            true = true.index_copy(0, ops.array(outside), ops.take(escape, outside) + spelled.log_probs.sum(-1))
        if reading.recent_logits is not None:
            logits = reading.recent_logits.flatten(0, 1)
            differs = (reading.ids[:, :, None] != reading.recent_ids[:, None]).reshape(logits.shape)
            total = ops.logaddexp(total, ops.logsumexp(logits))
            true = ops.logaddexp(true, ops.logsumexp(logits + ops.array(differs * np.float32(IMPOSSIBLE))))
        return true - total
