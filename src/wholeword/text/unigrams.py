"""A word's probability with no context, whatever its case: its count, mixed with a letter model for unseen words."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from wholeword.text.case import key_of
from wholeword.text.frequencies import Frequencies
from wholeword.text.sorted_words import span_of

_ORDER = 4
_EDGE = " "  # before and after a word, which never holds one
_CODE_POINTS = 0x110000
_MOST_SPELLINGS = 50_000  # words that the letter model counts


class Unigrams:
    def __init__(self, counts: Mapping[str, int], listed: Frequencies | None = None, weight: float = 0) -> None:
        """The word lists count as `weight` more tokens."""
        self._listed, self._weight = listed, weight
        self._counts: Counter[str] = Counter()
        for token, count in counts.items():
            if token.strip():
                self._counts[key_of(token)] += count
        self._words = sorted(self._counts)
        self._sums = np.cumsum([0, *map(self._counts.__getitem__, self._words)])
        total = self._counts.total() + (weight * listed.sums[-1] if listed else 0)
        # Good and Turing: a new word is as likely as one that came once.
        unseen = (list(self._counts.values()).count(1) + 1) / (self._counts.total() + weight + 2)
        self._log_unseen, self._each_count = math.log(unseen), (1 - unseen) / total

        spellings = [_padded(word) + _EDGE for word in self._words[:: len(self._words) // _MOST_SPELLINGS + 1]]
        longest = Counter(word[end - _ORDER : end] for word in spellings for end in range(_ORDER, len(word) + 1))
        self._grams, self._totals = Counter[str](), Counter[str]()
        for gram, count in longest.items():
            for start in range(_ORDER):
                self._grams[gram[start:]] += count
                self._totals[gram[start:-1]] += count
        self._kinds = Counter(gram[:-1] for gram in self._grams)
        self._log_letters = dict.fromkeys(longest, 0.0)  # of the training text's own, once they are asked for

    def log_prob(self, token: str) -> float:
        word = key_of(token)
        prior = self._listed.frequency(word) if self._listed else 0
        return self._mixed(self._counts[word] + self._weight * prior, word + _EDGE)

    def log_prefix(self, start: str) -> float:
        """Of all the words that begin so."""
        first, end = span_of(self._words, start := key_of(start))
        count = float(self._sums[end] - self._sums[first])
        if listed := self._listed:
            first, end = span_of(listed.words, " " + start)
            count += self._weight * float(listed.sums[end] - listed.sums[first])
        return self._mixed(count, start)

    def _mixed(self, count: float, letters: str) -> float:
        padded = _padded(letters)
        spelled = self._log_unseen + sum(self._log_letter(padded[at : at + _ORDER]) for at in range(len(letters)))
        return math.log(count * self._each_count + math.exp(spelled)) if count else spelled

    def _log_letter(self, gram: str) -> float:
        """Witten and Bell's interpolation."""
        if found := self._log_letters.get(gram):
            return found
        probability = 1 / _CODE_POINTS
        for start in reversed(range(_ORDER)):
            if not (kinds := self._kinds.get(before := gram[start:-1])):
                break
            probability = (self._grams.get(gram[start:], 0) + kinds * probability) / (self._totals[before] + kinds)
        if found is not None:
            self._log_letters[gram] = math.log(probability)
        return math.log(probability)


def _padded(word: str) -> str:
    return _EDGE * (_ORDER - 1) + word
