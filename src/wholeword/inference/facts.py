"""What r knows of each word of C(h): facts that a mixture cannot use, since they count only against each other."""

import numpy as np

from wholeword.counts.cache import DEPTH, Index, latest
from wholeword.counts.phrases import LONGEST, hash_phrases
from wholeword.counts.skipgrams import PAIRS, SKIP_TABLES, STEPS_PER_NAT
from wholeword.inference.reading import Reading
from wholeword.inference.shortlist import SOURCES, Shortlist
from wholeword.network.kernels import F
from wholeword.network.mixer import ORDERS
from wholeword.network.network import Network
from wholeword.network.scorers import FACT_COLUMNS, STEP_FACTS
from wholeword.runtime.kernels import inlined, kernel
from wholeword.text.alphabet import SYMBOL_BITS, Ints
from wholeword.text.vocabulary import Tokens

_SHARES, _NGRAMS, _CACHE, _PAIRS, _ = (columns.start for columns in FACT_COLUMNS.values())
_SCALES = (F(10), F(200), F(3000))  # tokens, at which an occurrence in the cache counts half
_RATIOS = np.exp((np.arange(256).astype(np.int8) / STEPS_PER_NAT).clip(-8, 8)).astype(F)  # by a skip-gram's byte
_NO_SKIPGRAMS = np.zeros((0, 0, 0, 0), np.int8)
_YES = F(4)  # against 1 for no


def facts_of(
    network: Network, reading: Reading, totals: np.ndarray, found: Shortlist, tokens: Tokens, rows: Ints
) -> np.ndarray:
    """[words, STEP_FACTS]. The words are `tokens` at `rows`, and `totals` are the sizes of the n-grams' pools."""
    facts, size, scopes = np.ones((len(rows), STEP_FACTS), F), len(tokens.ids), reading.scopes
    keys = np.concatenate([np.zeros(LONGEST - 1, np.uint64), tokens.keys])
    words = tokens.ids, tokens.classes, hash_phrases(keys, np.ones(size, np.int64), [1])
    places = scopes.table, totals, reading.phrases, reading.classes
    skipgrams = _NO_SKIPGRAMS if network.skipgrams is None else network.skipgrams
    counted = network.frequencies, network.vocabulary.is_rare, skipgrams.view(np.uint8), scopes.cache.entries
    _describe(found.places, rows, found.shares, found.counts, words, places, *counted, np.empty(DEPTH, np.int64), facts)
    return np.log(facts, out=facts)


@kernel
def _describe(
    places: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    counts: np.ndarray,
    of_words: tuple[np.ndarray, ...],
    of_places: tuple[np.ndarray, ...],
    frequencies: np.ndarray,
    is_rare: np.ndarray,
    skipgrams: np.ndarray,
    index: Index,
    found: np.ndarray,
    facts: np.ndarray,
) -> None:
    """Each fact is a ratio that is usually near 1, of which r takes the log."""
    (ids, classes, keys), (scopes, totals, phrases, before) = of_words, of_places
    for at in range(len(places)):
        place, row, own = places[at], rows[at], facts[at]
        view, weight = scopes[place, 0], F(0)
        for source in range(SOURCES):
            weight += shares[at, source]
        for source in range(SOURCES):
            own[_SHARES + source] = F(20) * shares[at, source] / weight + F(0.1)
        frequency = frequencies[min(view, len(frequencies) - 1), ids[row]]
        own[_SHARES + SOURCES], own[_SHARES + SOURCES + 1] = F(150) * weight, F(1000) * frequency
        own[_SHARES + SOURCES + 2] = _YES if ids[row] < 0 or is_rare[ids[row]] else F(1)

        for order in range(ORDERS):
            pools, count, first = totals[place, 4 * order :], counts[at, order] + F(0.5), _NGRAMS + 5 * order
            kinds, total = pools[0] + pools[1], pools[0] + pools[1] + pools[2] + pools[3]
            own[first], own[first + 1] = count, np.sqrt(total + F(1)) / F(4)
            own[first + 2] = (total + F(1)) / (kinds + F(1))
            own[first + 3], own[first + 4] = count / (total * frequency + F(0.5)), count / (total * weight + F(0.5))

        _recall(index, keys[row, 0], scopes[place], frequency, found, own[_CACHE:])
        own[_CACHE + 6] = _YES if keys[row, 0] == phrases[place, 0] else F(1)

        for pair in range(len(PAIRS) if len(skipgrams) else 0):
            table, earlier = PAIRS[pair, 0], before[place, PAIRS[pair, 1] - 1, PAIRS[pair, 2]]
            if earlier >= 0:
                ratio = skipgrams[min(view, len(skipgrams) - 1), table, earlier, classes[row, PAIRS[pair, 3]]]
                own[_PAIRS + table] *= _RATIOS[ratio]
        for back in range(2):
            own[_PAIRS + SKIP_TABLES + back] = _YES if before[place, back, 1] == classes[row, 1] else F(1)


@inlined
def _recall(
    index: Index, key: np.uint64, scope: np.ndarray, frequency: np.float32, found: np.ndarray, facts: np.ndarray
) -> None:
    """How lately and how often the cache has a word in any of its cases. Its entries are those of the next token."""
    count = latest(index, key, scope, found)
    for rank in range(count):
        distance = F(found[rank] >> SYMBOL_BITS)
        for scale in range(len(_SCALES)):
            facts[scale] += _SCALES[scale] / (_SCALES[scale] + distance)
    stretch = found[DEPTH - 1] >> SYMBOL_BITS if count == DEPTH else scope[2]
    facts[3], facts[4] = F(1 + count) / F(4), (F(count) + F(0.5)) / (F(stretch) * frequency + F(0.5))
    facts[5] = np.sqrt(F(found[0] >> SYMBOL_BITS if count else scope[2] + 1) / F(100))
