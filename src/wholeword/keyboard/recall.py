"""A person's n-grams in the dynamic vocabulary. They propose the candidates C, and the CRF gives each a weight:

    exp s(w) = u(w) + exp r(w, h)   for w in C, and u(w) for every other word
    Z        = 1 + Σ_{w∈C} exp r(w, h)

r reads only counts, ages and u, so one set of weights serves every model. `experiments/recall.py` fits them.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from wholeword.counts.phrases import PHRASES
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.sources.source import WordList
from wholeword.keyboard.sentence_index import SentenceIndex
from wholeword.network.ops import NUMPY, Array, Ops
from wholeword.text.tokenizer import is_word
from wholeword.text.vocabulary import Vocabulary

_CANDIDATES = 160
_COMPARED = 24  # of them, whose weight in u is looked up
_HALF_AGE = 30_000  # tokens, at which a use counts half
_PER_USE = 0.75  # what each later use of a phrase leaves of an earlier one, in the count that follows new habits
_ORDERS = np.arange(len(PHRASES))
_MOST = 8  # of r


class Candidates(NamedTuple):
    words: list[str]
    facts: np.ndarray  # [words, facts]


def age_weights(index: SentenceIndex, places: np.ndarray) -> np.ndarray:
    return np.asarray(_HALF_AGE / (_HALF_AGE + index.size - places))


def respaced(vocabulary: Vocabulary, previous: str, token: str) -> str:
    """A sentence is kept without the space before it."""
    word = token.removeprefix(" ")
    return vocabulary.space_between(previous, word) + word if is_word(token) else token


def candidates(index: SentenceIndex, context: Context, before: Sequence[str], cached: int = 0) -> Candidates | None:
    """`before` is the text's last tokens. The index's last `cached` are left out, since u counts them already."""
    found, vocabulary = index.after(before), context.spelled.network.vocabulary
    if cached:
        found = found._replace(places=[own[own < index.size - cached] for own in found.places])
    if not len(found.places[0]):
        return None
    places, sizes = np.concatenate(found.places), np.array(list(map(len, found.places)))
    orders = np.repeat(_ORDERS, sizes)
    numbers, rows = np.unique(index.numbers_at(places), return_inverse=True)
    cells, shape = rows * len(PHRASES) + orders, (len(numbers), len(PHRASES))
    later_uses = sizes.cumsum()[orders] - 1 - np.arange(len(places))
    counts, recent = (
        np.bincount(cells, own, shape[0] * shape[1]).reshape(shape)
        for own in (age_weights(index, places), _PER_USE**later_uses)
    )
    latest = np.zeros(len(numbers), np.int64)
    latest[rows] = places  # of the longest phrase
    totals, kinds = counts.sum(0), (counts > 0).sum(0)
    shares, recent = counts / (totals + 1e-9), recent / (recent.sum(0) + 1e-9)
    chosen = np.argsort(-(shares + recent) @ 2.0**_ORDERS, kind="stable")[:_CANDIDATES]

    words = list(map(index.tokens.__getitem__, numbers[chosen].tolist()))
    if found.follows_end:
        words = [respaced(vocabulary, before[-1], word) for word in words]
    listed = np.zeros(len(words))
    listed[:_COMPARED] = list(map(context.known_share, words[:_COMPARED]))
    of_words = [
        np.log(listed + 1e-5) / 3 + 2,
        np.arange(len(words)) >= _COMPARED,
        np.log(index.counts[numbers[chosen]] / index.size) / 3 + 2,
        np.log(index.size - latest[chosen]) / 3 - 2,
        [not word[-1].isalnum() for word in words],
        [word == "\n" for word in words],
    ]
    of_place = [
        *np.log1p(totals) / 2,
        *(kinds / (sizes + 1)),
        np.log(index.size) / 2 - 4,
        found.follows_end,
        before[-1] == "\n",
    ]
    by_order = np.log1p(counts[chosen]), np.log(shares[chosen] + 0.003) / 3 + 1, 2 * recent[chosen]
    facts = np.hstack([*by_order, np.array(of_words).T, np.broadcast_to(of_place, (len(words), len(of_place)))])
    return Candidates(words, facts.astype(np.float32))


def log_gains(ops: Ops, weights: Mapping[str, Array], facts: Array) -> Array:
    """[words]: r"""
    units = ops.tanh(facts @ weights["units"] + weights["unit_bias"])
    return (units @ weights["output"] + facts @ weights["direct"] + weights["bias"]).clip(max=_MOST)


def recalled(index: SentenceIndex, context: Context, before: Sequence[str], cached: int = 0) -> Context:
    if not (found := candidates(index, context, before, cached)):
        return context
    gains, shares = np.exp(log_gains(NUMPY, _weights(), found.facts).astype(float)), dict[str, float]()
    scale = 1 / (1 + gains.sum())
    for word, share in zip(found.words, (gains * scale).tolist(), strict=True):
        shares[word] = shares.get(word, 0) + share
    return context.beside(WordList.of("recent", shares), scale)


@cache
def _weights() -> dict[str, np.ndarray]:
    stored = json.loads(files(__package__).joinpath("recall.json").read_text("utf-8"))
    return {name: np.array(weight, np.float32) for name, weight in stored.items()}
