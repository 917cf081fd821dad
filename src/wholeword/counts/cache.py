"""An index of the text that has been read: where each phrase came before, and how rare words were spelled."""

from typing import NamedTuple, Self

import numpy as np

from wholeword.counts.phrases import PHRASES
from wholeword.counts.prefixes import context_key
from wholeword.counts.sorted_keys import bisect, directory_of, look_up
from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import SYMBOL_BITS, SYMBOL_MASK, Ints, folded_after
from wholeword.text.hashing import Hashes
from wholeword.text.vocabulary import Tokens, Vocabulary

DEPTH = 16  # the latest occurrences that a look-up gives
SPELLING_TABLES = (0, 2)  # of the prefix counts' contexts: the whole prefix, and its last three letters

# An entry is a key's hash, the place of the token, and the symbol that came next.
_PLACE_SHIFT = np.uint64(SYMBOL_BITS)
_PLACE_MASK = np.uint64(2**22 - 1)
_KEY_MASK = ~(_PLACE_MASK << _PLACE_SHIFT | SYMBOL_MASK)


Index = tuple[Hashes, np.ndarray, Hashes]  # the older entries, their directory, and the newer


class Segment(NamedTuple):
    tokens: tuple[str, ...] = ()
    hashes: Hashes = np.zeros(0, np.uint64)  # of the tokens
    entries: Hashes = np.zeros(0, np.uint64)  # sorted


class Cache(NamedTuple):
    """It has two segments, so that reading a word copies only the small one. Places run through both."""

    older: Segment = Segment()
    newer: Segment = Segment()
    directory: np.ndarray = np.zeros(2, np.int32)  # of the older entries

    @property
    def size(self) -> int:
        return len(self.older.tokens) + len(self.newer.tokens)

    def then(self, vocabulary: Vocabulary, tokens: Tokens, phrases: Hashes | None) -> "Cache":
        """`phrases` is [tokens, PHRASES]. Without them the tokens are kept, but not indexed."""
        newer, entries = self.newer, self.newer.entries
        if phrases is not None:
            alphabet, rare = vocabulary.alphabet, (tokens.lexicon_rows == len(vocabulary.lexicon)).nonzero()[0]
            symbols, starts, _ = alphabet.spell([tokens.texts[place] for place in rare.tolist()])
            added = np.empty(phrases.size + len(SPELLING_TABLES) * len(symbols), np.uint64)
            _list_entries(self.size, phrases, rare, symbols, starts, alphabet.folded, added)
            entries = np.concatenate([entries, added])
            entries.sort()
        hashes = np.concatenate([newer.hashes, tokens.hashes])
        return Cache(self.older, Segment((*newer.tokens, *tokens.texts), hashes, entries), self.directory)

    def merged(self, kept: int) -> "Cache":
        """Its last tokens, as one segment."""
        older, newer, spare = self.older, self.newer, max(0, self.size - kept)
        entries = np.empty(len(older.entries) + len(newer.entries), np.uint64)
        entries = entries[: _merge(older.entries, newer.entries, spare, entries)]
        whole = Segment(self.tokens(spare, self.size), self.hashes(spare, self.size), entries)
        return Cache(whole, Segment(), directory_of(entries))

    @property
    def entries(self) -> Index:
        return self.older.entries, self.directory, self.newer.entries

    def token(self, place: int) -> str:
        older = self.older.tokens
        return older[place] if place < len(older) else self.newer.tokens[place - len(older)]

    def token_with(self, hash_: np.uint64) -> str:
        """One that it holds."""
        segment = self.newer if hash_ in self.newer.hashes else self.older
        return segment.tokens[int((segment.hashes == hash_).argmax())]

    def tokens(self, first: int, end: int) -> tuple[str, ...]:
        return self.older.tokens[first:end] + self.newer.tokens[self._in_newer(first, end)]

    def hashes(self, first: int, end: int) -> Hashes:
        return np.concatenate([self.older.hashes[first:end], self.newer.hashes[self._in_newer(first, end)]])

    def _in_newer(self, first: int, end: int) -> slice:
        return slice(max(0, first - len(self.older.tokens)), max(0, end - len(self.older.tokens)))


class Scopes(NamedTuple):
    """What each of some contexts may look up: a view of the training counts, and a stretch of a cache."""

    table: Ints  # [contexts, 3]: the view, the place in the cache, and how far back it may see
    cache: Cache = Cache()

    @classmethod
    def at(cls, cache: Cache, places: Ints, reaches: Ints, views: Ints | int = 0) -> Self:
        table = np.empty((len(places), 3), np.int64)
        table[:, 0], table[:, 1], table[:, 2] = views, places, reaches
        return cls(table, cache)

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.zeros((count, 3), np.int64))

    def rows(self, rows: Ints | slice) -> "Scopes":
        return Scopes(self.table[rows], self.cache)

    def repeats(self, phrases: Hashes) -> tuple[Ints, Hashes]:
        """[contexts, PHRASES, DEPTH] twice: the distance and hash of the token after each phrase's latest occurrences.

        The nearest come first, and a distance of 0 means none.
        """
        older, newer, _ = self.cache
        distances, hashes = np.zeros((*phrases.shape, DEPTH), np.int64), np.zeros((*phrases.shape, DEPTH), np.uint64)
        _find_repeats(self.cache.entries, older.hashes, newer.hashes, self.table, phrases, distances, hashes)
        return distances, hashes

    def visible_hashes(self) -> Hashes:
        """Of the tokens that the first context can see."""
        _, place, reach = self.table[0].tolist()
        return self.cache.hashes(max(0, place - reach), place)


@inlined
def latest(index: Index, key: np.uint64, scope: np.ndarray, found: np.ndarray) -> int:
    """Fills `found` with a key's latest occurrences, each as distance << SYMBOL_BITS | symbol, and counts them."""
    asked, count = key & _KEY_MASK | np.uint64(scope[1]) << _PLACE_SHIFT, 0
    for is_older in range(2):
        entries = index[0] if is_older else index[2]
        row = (look_up(entries, index[1], asked) if is_older else bisect(entries, 0, len(entries), asked)) - 1
        while row >= 0 and count < DEPTH and entries[row] & _KEY_MASK == key & _KEY_MASK:
            distance = np.int64((asked >> _PLACE_SHIFT) - (entries[row] >> _PLACE_SHIFT))
            if distance > scope[2]:
                return count
            found[count] = distance << SYMBOL_BITS | np.int64(entries[row] & SYMBOL_MASK)
            count, row = count + 1, row - 1
        if count == DEPTH:
            break
    return count


@kernel
def _find_repeats(
    index: Index,
    older_hashes: np.ndarray,
    newer_hashes: np.ndarray,
    scopes: np.ndarray,
    phrases: np.ndarray,
    distances: np.ndarray,
    hashes: np.ndarray,
) -> None:
    for row in range(len(scopes)):
        for order in range(len(PHRASES)):
            found = distances[row, order]
            for rank in range(latest(index, phrases[row, order], scopes[row], found)):
                found[rank] >>= SYMBOL_BITS
                place = scopes[row, 1] - found[rank]
                is_older = place < len(older_hashes)
                hashes[row, order, rank] = older_hashes[place] if is_older else newer_hashes[place - len(older_hashes)]


@kernel
def _list_entries(
    first_place: int,
    phrases: np.ndarray,
    rare: np.ndarray,
    symbols: np.ndarray,
    starts: np.ndarray,
    folded: np.ndarray,
    entries: np.ndarray,
) -> None:
    size = 0
    for row in range(len(phrases)):
        for order in range(len(PHRASES)):
            entries[size] = phrases[row, order] & _KEY_MASK | np.uint64(first_place + row) << _PLACE_SHIFT
            size += 1
    for word in range(len(rare)):
        prefix_hash = ending = np.uint64(0)
        for at in range(starts[word], starts[word + 1]):
            code = folded[symbols[at]]
            for table in SPELLING_TABLES:
                key = context_key(prefix_hash, ending, table) & _KEY_MASK
                entries[size] = key | np.uint64((first_place + rare[word]) << SYMBOL_BITS | code)
                size += 1
            prefix_hash, ending = folded_after(prefix_hash, ending, code)


@kernel
def _merge(older: np.ndarray, newer: np.ndarray, spare: int, merged: np.ndarray) -> int:
    """Without the first `spare` places."""
    left = right = size = 0
    for _ in range(len(merged)):
        if right == len(newer) or (left < len(older) and older[left] < newer[right]):
            entry, left = older[left], left + 1
        else:
            entry, right = newer[right], right + 1
        merged[size] = entry - (np.uint64(spare) << _PLACE_SHIFT)
        size += entry >> _PLACE_SHIFT & _PLACE_MASK >= np.uint64(spare)
    return size
