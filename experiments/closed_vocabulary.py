"""Shrink a word bigram model's vocabulary, and watch perplexity and reveal disagree."""

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

import wholeword
from experiments.lab import Lab
from experiments.store import Store
from wholeword.text.case import fold, key_of
from wholeword.text.tokenizer import is_word, split_typed

SIZES = (30, 100, 300, 1000, 3000, 10_000)
_DISCOUNT = 0.75


class Bigrams:
    """Absolute discounting over the commonest words. The last row stands for <unk>."""

    def __init__(self, words: list[str], size: int) -> None:
        self.words = sorted(word for word, _ in Counter(words).most_common(size))
        self._rows = {word: row for row, word in enumerate(self.words)}
        rows = [self.row(word) for word in words]
        self._unigram = (np.bincount(rows, minlength=len(self.words) + 1) + 1) / (len(rows) + len(self.words) + 1)
        self._followers: dict[int, Counter[int]] = defaultdict(Counter)
        for before, after in pairwise(rows):
            self._followers[before][after] += 1

    def row(self, word: str) -> int:
        return self._rows.get(word, len(self.words))

    def after(self, word: str) -> np.ndarray:
        followers = self._followers[self.row(word)]
        if not followers:
            return self._unigram
        probs = self._unigram * _DISCOUNT * len(followers)
        probs[list(followers)] += np.array(list(followers.values())) - _DISCOUNT
        return probs / followers.total()

    def perplexity(self, words: list[str]) -> float:
        return float(np.exp(-np.mean([np.log(self.after(a)[self.row(b)]) for a, b in pairwise(words)])))

    def predict(self, text: str, k: int) -> list[str]:
        finished, _, typed = split_typed(text[-200:])
        probs = self.after(["", *words_of(finished)][-1])
        first, last = (bisect_left(self.words, fold(typed) + end) for end in ("", "\U0010ffff"))
        return [self.words[first + row] for row in np.argsort(-probs[first:last])[:k]]


def words_of(tokens: list[str]) -> list[str]:
    return [key_of(token) for token in tokens if is_word(token)]


def run(store: Store, lab: Lab) -> None:
    for size in SIZES:
        if not store.rows(corpus=lab.name, size=size):
            text = lab.text("test")
            model = Bigrams(words_of([lab.corpus.words[i] for i in lab.corpus.ids]), size)
            words = words_of(split_typed(text)[0])
            unknown = sum(model.row(word) == len(model.words) for word in words) / len(words)
            result = {"perplexity": model.perplexity(words), "unknown": unknown}
            store.add({"corpus": lab.name, "size": size}, result | wholeword.measure(model.predict, text))
