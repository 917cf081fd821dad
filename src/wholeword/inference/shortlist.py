"""C(h) at many places: the words whose weight, over all the sources that list their words, passes a floor."""

from typing import NamedTuple, Self

import numpy as np

from wholeword.counts.ngrams import POOLS, count_of, share_of
from wholeword.network.kernels import exp
from wholeword.network.mixer import ORDERS
from wholeword.network.ops import Array, Ops
from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import Ints
from wholeword.text.hashing import HASH_FACTOR, Hashes

SOURCES = 3 + ORDERS  # the lexicon, attention, the repeats, and the n-grams of each length

_SLACK = 0.25  # of the floor: what the n-grams that are passed over at first may add to a word
_HALF = np.uint64(32)

Arrays = tuple[np.ndarray, ...]


class Listed(NamedTuple):
    """A source with a share for each of some words. Neighbouring places may have the same words."""

    values: Array  # [places, words]: the lexicon's probabilities, or the cache's logits
    log_scales: Array  # [places]: from those to shares of u
    words: Hashes  # [groups of places, words]

    @classmethod
    def nothing(cls, places: int) -> Self:
        return cls(np.zeros((places, 0), np.float32), np.zeros(places, np.float32), np.zeros((1, 0), np.uint64))

    def on_numpy(self, ops: Ops, places: int) -> "Listed":
        """Of the first places, which are whole groups."""
        values, log_scales = (np.ascontiguousarray(ops.numpy(own[:places])) for own in self[:2])
        return Listed(values, log_scales, self.words[: max(1, places * len(self.words) // len(self.values))])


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
    shares: np.ndarray  # [words, SOURCES]
    counts: np.ndarray  # [words, ORDERS]: after each phrase in the training text


def shortlist(
    floor: float, lexicon: Listed, lexicon_rows: Ints, attended: Listed, repeated: Listed, counted: Counted
) -> Shortlist:
    """`lexicon_rows` has the lexicon's column for each word of the vocabulary, or the one after its last."""
    size = len(counted.scopes) * int(2 + 1 / floor)
    found = np.empty(size, np.int64), np.empty(size, np.uint64)
    facts = np.empty((size, SOURCES), np.float32), np.empty((size, ORDERS), np.float32)
    cached = attended.words.shape[1] + repeated.words.shape[1]
    others = cached + int(1.5 * ORDERS / _SLACK / floor)
    rows = lexicon.words.shape[1] + others
    table = lexicon_rows, np.zeros(1 << others.bit_length(), np.int32), np.empty(rows, np.uint64)
    space = np.empty(rows, np.int32), np.empty(cached, np.uint32), np.empty((5, rows), np.float32)
    sources = tuple(lexicon), tuple(attended), tuple(repeated), tuple(counted)
    size = _choose(np.float32(floor), *sources, table + space, found + facts)
    return Shortlist._make(field[:size] for field in found + facts)


@inlined
def _row_of(space: Arrays, common: int, size: int, word: np.uint64) -> tuple[int, int]:
    """A word's row of the sums, and their new number. The lexicon's come first; the others are in a hash table."""
    lexicon_rows, slots, words, slot_by_row, _, sums = space
    if word < len(lexicon_rows) and lexicon_rows[word] < common:
        return lexicon_rows[word], size
    slot = np.int64(word * HASH_FACTOR >> _HALF) & len(slots) - 1
    while slots[slot] and words[slots[slot] - 1] != word:
        slot = slot + 1 & len(slots) - 1
    if slots[slot]:
        return slots[slot] - 1, size
    slots[slot], words[size], slot_by_row[size] = size + 1, word, slot
    sums[0, size] = sums[1, size] = sums[2, size] = sums[3, size] = 0
    return size, size + 1


@inlined
def _add_cached(
    values: np.ndarray, log_scale: np.float32, rows: np.ndarray, sums: np.ndarray, spare: np.ndarray
) -> None:
    for column in range(len(values)):
        spare[column] = exp(values[column] + log_scale)
    for column in range(len(values)):
        sums[rows[column]] += spare[column]


@inlined
def _add_counted(counted: Arrays, place: int, least: np.float32, space: Arrays, common: int, size: int) -> int:
    """The entries whose shares are above the least. Gives the new number of rows."""
    entries, counts, is_rare, spans, unit_shares, scopes = counted
    for order in range(ORDERS):
        first, pools = spans[place, order, 0], unit_shares[place, 4 * order :]
        short, again = least - max(pools[0], pools[1]), max(pools[2], pools[3], np.float32(1e-12))
        fewest = int(1 + short / again) if short > 0 else 0
        own = counts[scopes[place, 0], first : spans[place, order, 1]]
        for at in range(len(own)):
            if own[at] > fewest:
                word = np.uint64(np.uint32(entries[first + at]))
                share = share_of(pools, own[at], is_rare[word])
                if share > least and size < len(space[2]):
                    row, size = _row_of(space, common, size, word)
                    space[5][3, row] += share
    return size


@kernel
def _choose(
    floor: np.float32,
    lexicon: Arrays,
    attended: Arrays,
    repeated: Arrays,
    counted: Arrays,
    space: Arrays,
    found: Arrays,
) -> int:
    """The n-grams' small shares are looked up only for words that come near the floor without them.

    Shares add up to 1, which bounds the rows. The checks on them are for weights that are no longer finite.
    """
    (entries, all_counts, _, spans, unit_shares, scopes), (places, words, shares, counts) = counted, found
    lexicon_rows, slots, known, slot_by_row, rows, sums = space
    near, least = floor * np.float32(1 - _SLACK), floor * np.float32(_SLACK / ORDERS)
    common, window, group_size = lexicon[2].shape[1], attended[2].shape[1], len(scopes) // len(attended[2])
    by_lexicon, by_attention, by_repeats, by_ngrams, spare = sums[0], sums[1], sums[2], sums[3], sums[4]
    size, kept, total = common, common, 0
    for place in range(len(scopes)):
        # The rows of the window's words stay for as long as it does.
        is_new = place % group_size == 0
        slots_from = common if is_new else kept
        for row in range(slots_from, size):
            slots[slot_by_row[row]] = 0
        size = slots_from
        for column in range(window * is_new):
            rows[column], size = _row_of(space, common, size, attended[2][place // group_size, column])
        kept, probs, scale = size, lexicon[0][place], exp(lexicon[1][place])
        for row in range(kept):
            by_attention[row] = by_repeats[row] = by_ngrams[row] = 0
        for row in range(common):
            by_lexicon[row] = probs[row] * scale

        for column in range(repeated[2].shape[1]):
            rows[window + column], size = _row_of(space, common, size, repeated[2][place, column])
        _add_cached(attended[0][place], attended[1][place], rows, by_attention, spare)
        _add_cached(repeated[0][place], repeated[1][place], rows[window:], by_repeats, spare)
        size = _add_counted(counted, place, least, space, common, size)
        for row in range(size):
            spare[row] = by_lexicon[row] + by_attention[row] + by_repeats[row] + by_ngrams[row]

        for row in range(size):
            if spare[row] > near and total < len(places):
                word, own = lexicon[2][0, row] if row < common else known[row], shares[total]
                own[0], own[1], own[2] = by_lexicon[row], by_attention[row], by_repeats[row]
                weight, is_trained = own[0] + own[1] + own[2], word < len(lexicon_rows)
                for order in range(ORDERS):
                    count = (
                        count_of(entries, all_counts[scopes[place, 0]], spans[place, order], word) if is_trained else 0
                    )
                    counts[total, order] = count
                    own[3 + order] = share_of(unit_shares[place, 4 * order :], count, row >= common)
                    weight += own[3 + order]
                places[total], words[total] = place, word
                total += weight > floor
    return total
