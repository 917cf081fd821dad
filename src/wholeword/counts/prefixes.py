"""How often each symbol came next in the training words: after the whole prefix, and after its last letters."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from wholeword.counts.sorted_keys import directory_of
from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import SYMBOL_BITS, SYMBOL_MASK, Alphabet, Ints, folded_after
from wholeword.text.hashing import HASH_FACTOR
from wholeword.text.vocabulary import Vocabulary

ENDINGS = (2, 3, 5)  # lengths of the endings that are counted beside the whole prefix
TABLES = 1 + len(ENDINGS)
TALLY = np.dtype([("symbol", np.uint32), ("first", np.float32), ("second", np.float32)])  # a folded symbol, twice

_LEXICON_WEIGHT = 0.3  # the speller is mostly asked for words outside the lexicon
_MOST_SPELLED = 3  # times that a sign counts, for the same reason
_LISTED_TOKENS = 1e8  # so that the rarest listed words count about once
_ENDING_MASKS = np.array([0, *(2 ** (SYMBOL_BITS * length) - 1 for length in ENDINGS)], np.uint64)


class PrefixCounts:
    """Sorted contexts, each with a tally of every next symbol for each view of the corpus.

    A model in use has one view. Training has one for each part of the corpus, which leaves that part out.
    """

    def __init__(
        self, alphabet: Alphabet, words: Sequence[str], weights: NDArray[np.floating], tables: int = TABLES
    ) -> None:
        """`weights` is [views, words]."""
        self.weights, self.tables = weights, tables
        by_word, word_bits = np.ascontiguousarray(weights.T, np.float32), len(words).bit_length()
        self.context_mask = ~np.uint64(2 ** (SYMBOL_BITS + word_bits) - 1)
        symbols, starts, _ = alphabet.spell(words)
        steps = np.empty(len(symbols), np.uint64)
        # Room for the most that there can be. What is never written takes no memory.
        keys, firsts = np.empty(tables * len(steps), np.uint64), np.empty(tables * len(steps) + 1, np.int32)
        tallies, sums = np.zeros((len(keys), len(weights)), TALLY), np.zeros((len(keys), len(weights), 2), np.float32)
        sizes = 0, 0
        for table in range(tables):
            _list_steps(symbols, starts, alphabet.folded, table, self.context_mask, word_bits, steps)
            steps.sort()
            sizes = _add_up(steps, self.context_mask, word_bits, by_word, *sizes, keys, firsts, tallies, sums)
        self.keys, self.firsts = keys[: sizes[0]].copy(), firsts[: sizes[0] + 1].copy()
        self.tallies = tallies[: sizes[1]].T.copy()  # [views, entries]
        self.sums = sums[: sizes[0]].copy()  # [contexts, views, 2]: of a context's tallies
        self.directory = directory_of(self.keys)


class SpellingCounts:
    """Some prefix counts, whose tables follow each other."""

    def __init__(self, *parts: PrefixCounts) -> None:
        self.parts, self.tables = parts, sum(part.tables for part in parts)
        self.tallies = np.concatenate([part.tallies.ravel() for part in parts])
        self.offsets = [0, *accumulate(part.tallies.size for part in parts)]
        for part, (first, end) in zip(parts, pairwise(self.offsets), strict=True):
            part.tallies = self.tallies[first:end].reshape(part.tallies.shape)


def count_prefixes(vocabulary: Vocabulary, views: Ints, listed: PrefixCounts | None = None) -> SpellingCounts:
    """From counts of the vocabulary's words, given as [views, words], and from its word lists if not yet counted."""
    weights = np.sqrt(views) * np.where(vocabulary.is_rare, 1.0, _LEXICON_WEIGHT)
    trained, listed = PrefixCounts(vocabulary.alphabet, vocabulary.words, weights), listed or count_listed(vocabulary)
    return SpellingCounts(trained, listed) if listed else SpellingCounts(trained)


def count_listed(vocabulary: Vocabulary) -> PrefixCounts | None:
    """Whole prefixes only. The lists lack punctuation and numbers, which come from the training text."""
    if not (listed := vocabulary.listed):
        return None
    signs = [token for token in vocabulary.words if not token.strip()[:1].isalpha()]
    counts = np.array([vocabulary.counts[sign] for sign in signs]).clip(max=_MOST_SPELLED)
    frequencies = np.append(listed.values, counts / vocabulary.counts_by_id.sum())
    return PrefixCounts(vocabulary.alphabet, [*listed.words, *signs], _LISTED_TOKENS * frequencies[None], 1)


@inlined
def context_key(prefix_hash: np.uint64, ending: np.uint64, table: int) -> np.uint64:
    """The table's number in the top two bits, then a hash of its context."""
    context = ending & _ENDING_MASKS[table] if table else prefix_hash
    return context * HASH_FACTOR >> np.uint64(2) | np.uint64(table) << np.uint64(62)


@kernel
def _list_steps(
    symbols: np.ndarray,
    starts: np.ndarray,
    folded: np.ndarray,
    table: int,
    context_mask: np.uint64,
    word_bits: int,
    steps: np.ndarray,
) -> None:
    """For every symbol of every word: its context, its folded form and its word, from the high bits to the low."""
    for word in range(len(starts) - 1):
        prefix_hash = ending = np.uint64(0)
        for at in range(starts[word], starts[word + 1]):
            code = folded[symbols[at]]
            steps[at] = context_key(prefix_hash, ending, table) & context_mask | np.uint64(code << word_bits | word)
            prefix_hash, ending = folded_after(prefix_hash, ending, code)


@kernel
def _add_up(
    steps: np.ndarray,
    context_mask: np.uint64,
    word_bits: int,
    by_word: np.ndarray,
    contexts: int,
    entries: int,
    keys: np.ndarray,
    firsts: np.ndarray,
    tallies: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int]:
    """Append one table, and give the new numbers of contexts and entries."""
    shift, at = np.uint64(word_bits), 0
    while at < len(steps):
        step, own = steps[at], tallies[entries]
        if not at or step & context_mask != keys[contexts - 1]:
            keys[contexts], firsts[contexts] = step & context_mask, entries
            contexts += 1
        while at < len(steps) and steps[at] >> shift == step >> shift:
            for view in range(len(own)):
                own[view].first += by_word[steps[at] ^ step >> shift << shift, view]
            at += 1
        for view in range(len(own)):
            tally = own[view]
            tally.symbol, tally.second = step >> shift & SYMBOL_MASK, tally.first > 0
            tally.first = math.log(np.float32(1) + tally.first)
            sums[contexts - 1, view, 0] += tally.first
            sums[contexts - 1, view, 1] += tally.second
        entries += 1
    firsts[contexts] = entries
    return contexts, entries
