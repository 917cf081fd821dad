"""A person's sentences as one run of tokens, and where each phrase came in it.

A phrase is the keys of the last tokens. All that ends a sentence has one key, which counts once in a row, so that a
sentence follows the same phrase at the start of a text, of a line and after a full stop.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from wholeword.counts.phrases import LONGEST, hash_phrases
from wholeword.runtime.kernels import kernel
from wholeword.text.alphabet import Ints
from wholeword.text.case import key_of
from wholeword.text.compounds import COMPOUND, Compounds
from wholeword.text.hashing import HASH_FACTOR, Hashes
from wholeword.text.sentences import ends_sentence
from wholeword.text.tokenizer import TOKENIZER, Tokenizer

DEPTH = 1000  # the latest occurrences that a look-up gives

_START, _GAP = "\v", "\f"  # before a sentence, and before a part of one; neither is ever offered
_APART = "\r"  # which no normalised text has
_END_KEY = 1
_PLACE_MASK = np.uint64(2**24 - 1)


class Occurrences(NamedTuple):
    places: list[Ints]  # of the tokens that followed each of the PHRASES, oldest first
    follows_end: bool


class SentenceIndex:
    """Most sentences are in sorted arrays. The latest few are searched one by one, and so are cheap to replace."""

    def __init__(self, sentences: Sequence[str], tokenizer: Tokenizer = TOKENIZER) -> None:
        self._tokenizer = tokenizer
        self.tokens: list[str] = []
        self._numbers: dict[str, int] = {}
        self._keys = np.zeros(0, np.uint64)
        self._older, self._older_compounds = self._numbered(sentences)
        entries = self._phrases(self._older).T & ~_PLACE_MASK | np.arange(len(self._older), dtype=np.uint64)
        self._entries = np.ascontiguousarray(entries)
        self._entries.sort()
        self._older_counts = np.bincount(self._older, minlength=len(self.tokens))
        self._older_starts = self._starts(self._older)
        self.set_newer([])

    def set_newer(self, sentences: Sequence[str]) -> None:
        self._newer, compounds = self._numbered(sentences)
        self.compounds = self._older_compounds, compounds
        before = self._older[-4 * LONGEST :]
        self._newer_phrases = self._phrases(np.concatenate([before, self._newer]))[len(before) :].T.copy()
        self.counts = np.bincount(self._newer, minlength=len(self.tokens))
        self.counts[: len(self._older_counts)] += self._older_counts
        self.size = len(self._older) + len(self._newer)
        self._newer_starts = self._starts(self._newer) + len(self._older)
        self._last_keys = self._keys[np.concatenate([before, self._newer])[-2 * LONGEST :]].view(np.int64).tolist()

    def __contains__(self, token: object) -> bool:
        return isinstance(token, str) and token in self._numbers and self.counts[self._numbers[token]] > 0

    def count_of(self, word: str) -> int:
        """With or without a space."""
        return sum(int(self.counts[self._numbers[token]]) for token in (word, " " + word) if token in self._numbers)

    def tail_length(self, sentences: int, most: int) -> int:
        """The tokens in so many of the last sentences."""
        if not sentences:
            return 0
        starts = np.concatenate([self._older_starts[-sentences:], self._newer_starts])[-sentences:]
        return min(most, self.size - int(starts[0])) if len(starts) else 0

    def after(self, tokens: Sequence[str]) -> Occurrences:
        """Where the last tokens of a text came before. A short one follows the latest sentence, as in a routine."""
        keys = [0]
        for key in [*self._last_keys, _END_KEY, *map(_key, tokens)]:
            keys += [key] * (key != _END_KEY or keys[-1] != _END_KEY)
        padded = np.array([0] * LONGEST + keys, np.int64).view(np.uint64)[-LONGEST:]
        places = []
        for phrase, entries, newer in zip(
            hash_phrases(padded, np.array([LONGEST]))[0], self._entries, self._newer_phrases, strict=True
        ):
            first, end = entries.searchsorted(phrase & ~_PLACE_MASK), entries.searchsorted(phrase | _PLACE_MASK)
            older = (entries[max(first, end - DEPTH) : end] & _PLACE_MASK).view(np.int64)
            places.append(np.concatenate([older, np.flatnonzero(newer == phrase) + len(self._older)])[-DEPTH:])
        if keys[-1] != _END_KEY:
            return Occurrences(places, False)
        # A word straight after a dot is inside its sentence, as in "0.5" and "Dr. Who". It comes only after that word.
        is_inside = [self._follows_dot(own) for own in places]
        if "".join(tokens[-1:]) == "." and is_inside[1].any():
            return Occurrences(
                [
                    own[inside]
                    for own, inside in zip([places[1], *places[1:]], [is_inside[1], *is_inside[1:]], strict=True)
                ],
                False,
            )
        return Occurrences([own[~inside] for own, inside in zip(places, is_inside, strict=True)], True)

    def _starts(self, numbers: Ints) -> Ints:
        return np.flatnonzero((numbers == self._numbers.get(_START, -1)) | (numbers == self._numbers.get(_GAP, -1)))

    def _follows_dot(self, places: Ints) -> np.ndarray:
        found = self.numbers_at(places - 1) == self._numbers.get(".", -1)
        found[found] = [self.tokens[number][-1].isalnum() for number in self.numbers_at(places[found]).tolist()]
        return np.asarray(found)

    def numbers_at(self, places: Ints) -> Ints:
        if not (len(self._older) and len(self._newer)):
            return (self._older if len(self._older) else self._newer)[places]
        older, newer = self._older.take(places, mode="clip"), self._newer.take(places - len(self._older), mode="clip")
        return np.where(places < len(self._older), older, newer)

    def rest_of_sentence(self, place: int, most: int) -> tuple[str, ...]:
        """With its last mark, but no line end."""
        numbers = self.numbers_at(np.arange(place, min(place + most, self.size))).tolist()
        return tuple(takewhile(lambda token: token not in ("\n", _START, _GAP), map(self.tokens.__getitem__, numbers)))

    def _numbered(self, sentences: Sequence[str]) -> tuple[Ints, Compounds]:
        """Only the distinct stretches between white space are tokenized, which makes a long text quick to open."""
        if not sentences:
            return np.zeros(0, np.int64), Compounds({})
        text = _START.join(["", *sentences]).replace(_START + " ", _GAP + " ").encode("utf-8", "surrogatepass")
        data = np.frombuffer(text, np.uint8)
        most = int((data <= ord(" ")).sum()) * 2 + 1
        slots, stretches, spans = (
            np.zeros(1 << most.bit_length(), np.int32),
            np.empty(most, np.int32),
            np.empty((most, 3), np.int64),
        )
        count, distinct = _number_stretches(data, slots, stretches, spans)
        joined = _APART.encode().join(
            [text[first:end] for first, end in zip(*spans[:distinct, :2].T.tolist(), strict=True)]
        )
        tokens, numbers = self._tokenizer.tokenize(joined.decode("utf-8", "surrogatepass") + _APART), self._numbers
        new = [token for token in dict.fromkeys(tokens) if token not in numbers]
        numbers.update(zip(new, range(len(numbers), len(numbers) + len(new)), strict=True))
        self.tokens += new
        self._keys = np.concatenate([self._keys, np.array(list(map(_key, new)), np.int64).view(np.uint64)])

        cut = np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))
        ends = np.flatnonzero(cut == numbers[_APART])
        sizes = (np.diff(ends, prepend=-1) - 1)[stretches[:count]]
        rows: Ints = np.repeat(ends[stretches[:count]] - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        compounds, times = Counter[str](), np.bincount(stretches[:count])
        for row in np.unique(
            ends.searchsorted(np.flatnonzero(np.isin(cut, [numbers.get(mark, -1) for mark in "-@"])))
        ).tolist():
            for compound in COMPOUND.findall(text[spans[row, 0] : spans[row, 1]].decode("utf-8", "surrogatepass")):
                compounds[compound] += int(times[row])
        return cut[rows], Compounds(compounds)

    def _phrases(self, numbers: Ints) -> Hashes:
        """[places, PHRASES], and zero where the token is never offered."""
        keys = self._keys[numbers]
        is_end = keys == _END_KEY
        counts = np.concatenate([[True], ~(is_end[1:] & is_end[:-1])])[: len(keys)]
        kept = np.concatenate([np.zeros(LONGEST, np.uint64), keys[counts]])
        phrases = hash_phrases(kept, np.full(len(kept) - LONGEST + 1, LONGEST))[counts.cumsum() - counts]
        for mark in (_START, _GAP):
            phrases[numbers == self._numbers.get(mark, -1)] = 0
        return np.asarray(phrases)


def _key(token: str) -> int:
    """It lasts only as long as the process, so Python's own hash will do."""
    return _END_KEY if not token[-1].isalpha() and ends_sentence(token) else hash(key_of(token)) | 2


@kernel
def _number_stretches(data: np.ndarray, slots: np.ndarray, stretches: np.ndarray, spans: np.ndarray) -> tuple[int, int]:
    """A stretch begins at a space or a control character, and one of those ends it too. `spans` gets the distinct."""
    count = distinct = first = 0
    while first < len(data):
        end, hash_ = first + 1, np.uint64(data[first]) * HASH_FACTOR
        while end < len(data) and data[end] > 32 and data[first] >= 32:
            hash_ = (hash_ ^ hash_ >> np.uint64(29) ^ np.uint64(data[end])) * HASH_FACTOR
            end += 1
        slot = np.int64(hash_ >> np.uint64(32)) & len(slots) - 1
        while slots[slot] and spans[slots[slot] - 1, 2] != np.int64(hash_):
            slot = slot + 1 & len(slots) - 1
        if not slots[slot]:
            spans[distinct, 0], spans[distinct, 1], spans[distinct, 2] = first, end, np.int64(hash_)
            distinct += 1
            slots[slot] = distinct
        stretches[count], count, first = slots[slot] - 1, count + 1, end
    return count, distinct
