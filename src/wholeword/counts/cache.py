"""An index of the text that has been read: where each phrase came before, and how rare words were spelled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wholeword.counts.phrases import Hashes, hash_tokens
from wholeword.counts.prefixes import context_keys, spelled_out
from wholeword.text.alphabet import SYMBOL_BITS, SYMBOL_MASK, Alphabet, Ints

DEPTH = 16  # the latest occurrences that a look-up gives
_TABLES = slice(0, 3, 2)  # of the prefix counts' contexts: the whole prefix, and its last three letters
RECALL_CHANNELS = 4

# An entry is a key's hash, the place of the token, and the symbol that came next.
_PLACE_SHIFT = np.uint64(SYMBOL_BITS)
_PLACE_MASK = np.uint64(2**22 - 1)
_KEY_MASK = ~(_PLACE_MASK << _PLACE_SHIFT | SYMBOL_MASK)
_RANKS = np.arange(1, DEPTH + 1)
_NEAR = 200  # tokens, at which an occurrence counts half in the channel for near ones


def _nothing() -> Hashes:
    return np.zeros(0, np.uint64)


@dataclass(frozen=True, eq=False)
class Memory:
    tokens: tuple[str, ...] = ()
    hashes: Hashes = field(default_factory=_nothing)  # of the tokens
    entries: Hashes = field(default_factory=_nothing)  # sorted

    @classmethod
    def of(
        cls, alphabet: Alphabet, tokens: Sequence[str], hashes: Hashes, is_rare: NDArray[np.bool_], phrases: Hashes
    ) -> Self:
        """`phrases` is [tokens, PHRASES]."""
        places = np.arange(len(tokens), dtype=np.uint64) << _PLACE_SHIFT
        entries = [phrases & _KEY_MASK | places[:, None]]
        rare = np.flatnonzero(is_rare)
        if len(rare):
            owners, symbols, prefixes, endings = spelled_out(alphabet, [tokens[place] for place in rare.tolist()])
            entries.append(
                context_keys(prefixes, endings, _TABLES) & _KEY_MASK | (places[rare[owners]] | symbols)[:, None]
            )
        return cls(tuple(tokens), hashes, np.sort(np.concatenate(entries, axis=None)))

    def then(self, later: "Memory") -> "Memory":
        if not self.tokens or not later.tokens:
            return self if self.tokens else later
        entries = np.concatenate([self.entries, later.entries + (np.uint64(len(self.tokens)) << _PLACE_SHIFT)])
        entries.sort(kind="stable")  # which merges two sorted runs in linear time
        return Memory(self.tokens + later.tokens, np.concatenate([self.hashes, later.hashes]), entries)

    def last(self, count: int) -> "Memory":
        spare = len(self.tokens) - count
        if spare <= 0:
            return self
        kept = self.entries[self.entries >> _PLACE_SHIFT & _PLACE_MASK >= spare]
        return Memory(self.tokens[spare:], self.hashes[spare:], kept - (np.uint64(spare) << _PLACE_SHIFT))

    def latest(self, keys: Hashes, places: Ints, reaches: Ints) -> tuple[Ints, Ints]:
        """For `keys` [n, kinds], the distances and symbols [n, kinds, DEPTH] of their latest occurrences.

        Those lie before `places` [n] by at most `reaches` [n], nearest first. A distance of 0 means none.
        """
        if not self.tokens:
            return (nothing := np.zeros((*keys.shape, DEPTH), np.int64)), nothing
        asked = keys & _KEY_MASK | places[:, None].view(np.uint64) << _PLACE_SHIFT
        rows = self.entries.searchsorted(asked)[..., None] - _RANKS
        found = self.entries.take(rows, mode="clip")
        # With another key, or at a later place, the unsigned difference is huge or zero.
        distances = (asked >> _PLACE_SHIFT)[..., None] - (found >> _PLACE_SHIFT)
        is_near = (distances <= reaches[:, None, None].view(np.uint64)) & (rows >= 0)
        return (distances * is_near).view(np.int64), (found & SYMBOL_MASK).view(np.int64)


@dataclass(slots=True)
class Scopes:
    """What each of some contexts may look up: a view of the training counts, and a stretch of a memory."""

    table: Ints  # [contexts, 4]: the view, which of the memories, the place in it, and how far back it may see
    memories: tuple[Memory, ...]

    @classmethod
    def at(cls, memory: Memory, places: Ints, reaches: Ints, views: Ints | int = 0) -> Self:
        table = np.zeros((len(places), 4), np.int64)
        table[:, 0], table[:, 2], table[:, 3] = views, places, reaches
        return cls(table, (memory,))

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.zeros((count, 4), np.int64), (Memory(),))

    @classmethod
    def join(cls, parts: Sequence["Scopes"]) -> Self:
        """Each part has a single memory."""
        numbers: dict[Memory, int] = {}
        homes = [numbers.setdefault(part.memories[0], len(numbers)) for part in parts for _ in range(len(part.table))]
        table = np.concatenate([part.table for part in parts])
        table[:, 1] = homes
        return cls(table, tuple(numbers))

    def __getitem__(self, rows: Ints | slice) -> "Scopes":
        return Scopes(self.table[rows], self.memories)

    @property
    def views(self) -> Ints:
        return self.table[:, 0]

    @property
    def places(self) -> Ints:
        return self.table[:, 2]

    def latest(self, keys: Hashes) -> tuple[Ints, Ints]:
        """`Memory.latest`, each row in its own memory."""
        if len(self.memories) == 1:
            return self.memories[0].latest(keys, self.table[:, 2], self.table[:, 3])
        distances, symbols = np.empty((2, *keys.shape, DEPTH), np.int64)
        for home in np.unique(self.table[:, 1]).tolist():
            memory, rows = self.memories[home], np.flatnonzero(self.table[:, 1] == home)
            distances[rows], symbols[rows] = memory.latest(keys[rows], self.table[rows, 2], self.table[rows, 3])
        return distances, symbols

    def remembers(self, tokens: Sequence[str]) -> bool:
        """Whether the first context can see any of these tokens in its memory."""
        _, home, place, reach = self.table[0].tolist()
        seen = self.memories[home].hashes[max(0, place - reach) : place]
        return bool((hash_tokens(tokens)[0][:, None] == seen).any())

    def recall(self, keys: Hashes, width: int) -> NDArray[np.float32]:
        """[rows, RECALL_CHANNELS, folded symbols]: log(1 + count) of what came next, in all and close by."""
        distances, symbols = self.latest(keys[:, _TABLES])
        found = distances.ravel().nonzero()[0]
        cells = found // DEPTH * (2 * width) + symbols.take(found)
        cells = np.concatenate([cells, cells + width])
        counts = np.ones(len(cells), np.float32)
        counts[len(found) :] = _NEAR / (_NEAR + distances.take(found))
        dense = np.zeros(len(keys) * RECALL_CHANNELS * width, np.float32)
        np.add.at(dense, cells, counts)
        dense[cells] = np.log1p(dense.take(cells))
        return dense.reshape(-1, RECALL_CHANNELS, width)
