"""The words to spell, and how well some weights spell them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from wholeword.counts.cache import Scopes
from wholeword.errors import WholewordError
from wholeword.inference.beam import search
from wholeword.inference.spelling_tree import SpellingTree
from wholeword.io.vectors import Vectors
from wholeword.network.ops import NUMPY, Weights
from wholeword.network.scorers import Steering, word_scores
from wholeword.network.speller import Speller
from wholeword.text.alphabet import Alphabet, Ints, Spelling, Spellings

_HELD_OUT_EVERY = 10
_WORDS_AT_ONCE = 250
_CONTEXT_SIZE = 10  # the speller damps its context, which here is all that there is to learn from


@dataclass(frozen=True)
class Task:
    words: list[str]
    spellings: list[Spelling]
    contexts: np.ndarray  # [words, dimensions]
    alphabet: Alphabet
    training: Ints
    held_out: Ints  # every tenth word, so that both sets span the same frequencies

    @classmethod
    def of(cls, vectors: Vectors) -> Self:
        words = vectors.words
        if len(words) < _HELD_OUT_EVERY:
            raise WholewordError(f"there are only {len(words)} words; give at least {_HELD_OUT_EVERY}")
        characters = Alphabet.for_words(Counter(words), min_count=1).characters
        alphabet = Alphabet(characters, max_letters=max(map(len, words)))
        # Norms vary with frequency; the direction is what tells words apart.
        centred = vectors.values - vectors.values.mean(0)
        contexts = _CONTEXT_SIZE * centred / np.sqrt((centred**2).mean(1, keepdims=True) + 1e-12)
        rows = np.arange(len(words))
        is_held_out = rows % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1
        spellings = [alphabet.encode_word(word) for word in words]
        return cls(words, spellings, contexts, alphabet, rows[~is_held_out], rows[is_held_out])


def decode(task: Task, weights: Weights, rows: Ints, beam: int, steering: Steering) -> list[str]:
    """The best word for each row. Weights with a hidden-state score choose among the beam's words by it."""
    speller = Speller(NUMPY, weights, task.alphabet, None)
    best = []
    for first in range(0, len(rows), _WORDS_AT_ONCE):
        states = task.contexts[rows[first : first + _WORDS_AT_ONCE]]
        beams = search(SpellingTree(speller, states), [()] * len(states), beam, steering).words
        if "crf.query" in weights:
            beams = _by_hidden_score(speller, states, beams)
        best += [task.alphabet.decode(words[0]) for words in beams]
    return best


def accuracy(task: Task, rows: Ints, guesses: Sequence[str]) -> dict[str, Any]:
    pairs = [(task.words[row], guess) for row, guess in zip(rows, guesses, strict=True)]
    words = Counter(len(word) for word, _ in pairs)
    right = Counter(len(word) for word, guess in pairs if word == guess)
    return {
        "words": len(pairs),
        "exact_match": right.total() / len(pairs),
        "edit_distance": sum(Levenshtein.distance(*pair) for pair in pairs) / len(pairs),
        "by_length": {str(n): {"words": words[n], "exact_match": right[n] / words[n]} for n in sorted(words)},
    }


def _by_hidden_score(speller: Speller, states: np.ndarray, beams: list[list[Spelling]]) -> list[list[Spelling]]:
    owners = np.repeat(np.arange(len(beams)), [len(words) for words in beams])
    spelled = speller.spell(
        states, owners, Spellings.of([w for words in beams for w in words]), Scopes.blank(len(beams))
    )
    scores = word_scores(NUMPY, speller.weights, "hidden", spelled, states, owners)
    return [[words[int(scores[owners == owner].argmax())]] for owner, words in enumerate(beams)]
