"""C(h) at many places: the words whose weight, over all the sources that list their words, passes a floor."""

from typing import NamedTuple, Self

import numpy as np

from wholeword.counts.ngrams import POOLS, count_of, share_of
from wholeword.counts.phrases import PHRASES
from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import HASH_FACTOR, Hashes

ORDERS = len(PHRASES)
SOURCES = 3 + ORDERS  # the lexicon, attention, the repeats, and the n-grams of each length

_SLACK = 0.25  # of the floor: what the n-grams that are passed over at first may add to a word
_HALF = np.uint64(32)
_PROPOSAL = np.dtype([("word", np.uint64), ("slot", np.int32), ("distance", np.int32), ("shares", np.float32, 4)])


class Listed(NamedTuple):
    """A source with a share for each of some words, which may repeat. Neighbouring places may share their words."""

    shares: np.ndarray  # [places, words]
    words: Hashes  # [groups of places, words]
    distances: Ints = np.zeros((0, 0), np.int64)  # [places of a group, or all, words]: back in the cache

    @classmethod
    def nothing(cls, places: int) -> Self:
        return cls(np.zeros((places, 0), np.float32), np.zeros((1, 0), np.uint64))


class Counted(NamedTuple):
    """The n-grams."""

    entries: Hashes
    counts: np.ndarray
    is_rare: np.ndarray
    spans: Ints  # [places, ORDERS, 2]
    unit_shares: np.ndarray  # [places, POOLS]
    scopes: Ints  # as in `Scopes.table`

    @classmethod
    def nothing(cls, scopes: Ints) -> Self:
        table = np.zeros(0, np.uint64), np.zeros((scopes[:, 0].max() + 1, 0), np.uint16), np.zeros(0, bool)
        spans, unit_shares = np.zeros((len(scopes), ORDERS, 2), np.int64), np.zeros((len(scopes), POOLS), np.float32)
        return cls(*table, spans, unit_shares, scopes)


class Shortlist(NamedTuple):
    """Each field has a row for each word of each place's C."""

    places: Ints  # ascending
    words: Hashes
    distances: Ints  # for a word of the cache
    shares: np.ndarray  # [words, SOURCES]
    counts: np.ndarray  # [words, ORDERS]: after each phrase in the training text


def shortlist(
    floor: float, lexicon: Listed, lexicon_rows: Ints, attended: Listed, repeated: Listed, counted: Counted
) -> Shortlist:
    """`lexicon_rows` has the lexicon's column for each word of the vocabulary, or the one after its last."""
    size = len(counted.scopes) * (int(1 / floor) + 1)
    found = Shortlist(
        np.empty(size, np.int64),
        np.empty(size, np.uint64),
        np.empty(size, np.int64),
        np.empty((size, SOURCES), np.float32),
        np.empty((size, ORDERS), np.float32),
    )
    most = attended.words.shape[1] + repeated.words.shape[1] + int(2 * ORDERS / _SLACK / floor)
    slots, proposals = np.zeros(1 << most.bit_length(), np.int32), np.empty(most + 1, _PROPOSAL)
    sources = tuple(lexicon), lexicon_rows, tuple(attended), tuple(repeated), tuple(counted)
    size = _choose(np.float32(floor), *sources, slots, proposals, tuple(found))
    return Shortlist(*(field[:size] for field in found))


@inlined
def _propose(slots: np.ndarray, proposals: np.ndarray, size: int, word: np.uint64) -> tuple[int, int]:
    """A word's row of `proposals`, which is added if need be, and their new number. Row 0 stands for none."""
    slot = np.int64(word * HASH_FACTOR >> _HALF) & len(slots) - 1
    while slots[slot] and proposals[slots[slot]].word != word:
        slot = slot + 1 & len(slots) - 1
    if slots[slot]:
        return slots[slot], size
    new, slots[slot] = proposals[size], size
    new.word, new.slot, new.distance = word, slot, 0
    for source in range(4):
        new.shares[source] = 0
    return size, size + 1


@inlined
def _propose_all(
    listed: tuple[np.ndarray, ...], place: int, source: int, least: np.float32, slots: np.ndarray,
    proposals: np.ndarray, size: int,
) -> int:  # fmt: skip
    shares, words, distances = listed
    own, own_words = shares[place], words[place * len(words) // len(shares)]
    for column in range(len(own)):
        if own[column] > least:
            row, size = _propose(slots, proposals, size, own_words[column])
            proposals[row].shares[source] += own[column]
            if source:
                proposals[row].distance = distances[place % len(distances), column]
    return size


@kernel
def _choose(
    floor: np.float32,
    lexicon: tuple[np.ndarray, ...],
    lexicon_rows: np.ndarray,
    attended: tuple[np.ndarray, ...],
    repeated: tuple[np.ndarray, ...],
    counted: tuple[np.ndarray, ...],
    slots: np.ndarray,
    proposals: np.ndarray,
    found: tuple[np.ndarray, ...],
) -> int:
    """Small shares of the two long lists are passed over, until a word comes near enough for them to matter."""
    entries, all_counts, is_rare, spans, all_units, scopes = counted
    places, words, distances, shares, counts = found
    near, least, total = floor * np.float32(1 - _SLACK), floor * np.float32(_SLACK / ORDERS), 0
    for place in range(len(scopes)):
        own_counts, units = all_counts[scopes[place, 0]], all_units[place]
        size = _propose_all(lexicon, place, 0, near, slots, proposals, 1)
        size = _propose_all(attended, place, 1, np.float32(0), slots, proposals, size)
        size = _propose_all(repeated, place, 2, np.float32(0), slots, proposals, size)
        for order in range(ORDERS):
            first, pools = spans[place, order, 0], units[4 * order :]
            spare, again = least - max(pools[0], pools[1]), max(pools[2], pools[3], np.float32(1e-12))
            fewest, own = int(1 + spare / again) if spare > 0 else 0, own_counts[first : spans[place, order, 1]]
            for at in range(len(own)):
                if own[at] > fewest:
                    word = np.uint64(np.uint32(entries[first + at]))
                    share = share_of(pools, own[at], is_rare[word])
                    if share > least:
                        row, size = _propose(slots, proposals, size, word)
                        proposals[row].shares[3] += share
        for proposal in proposals[1:size]:
            slots[proposal.slot] = 0
            word, own_shares, is_trained = proposal.word, shares[total], proposal.word < len(lexicon_rows)
            is_common = is_trained and lexicon_rows[word] < lexicon[0].shape[1]
            own_shares[0] = lexicon[0][place, lexicon_rows[word]] if is_common else 0
            own_shares[1], own_shares[2] = proposal.shares[1], proposal.shares[2]
            weight = own_shares[0] + own_shares[1] + own_shares[2]
            if weight + proposal.shares[3] > near:
                for order in range(ORDERS):
                    count = count_of(entries, own_counts, spans[place, order], word) if is_trained else 0
                    counts[total, order] = count
                    own_shares[3 + order] = share_of(units[4 * order :], count, not is_common)
                    weight += own_shares[3 + order]
                places[total], words[total], distances[total] = place, word, proposal.distance
                total += weight > floor
    return total
