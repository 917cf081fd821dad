"""The surprisal of words that are given one by one, as a reading study has them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wholeword.decoding.boundaries import log_spaces
from wholeword.decoding.context import Query
from wholeword.decoding.dynamic import true_log_probs
from wholeword.decoding.state import CHUNK, contexts_along
from wholeword.errors import WholewordError
from wholeword.network.network import Network
from wholeword.text.tokens import check_word_length, cut, is_word, normalise


@dataclass(frozen=True)
class Surprisal:
    word: str
    bits: float  # with its punctuation and the white space after it, given the space before it
    unigram_bits: float  # with no context, case or punctuation
    seen: bool


def score_words(network: Network, words: Iterable[str]) -> list[Surprisal]:
    network.settings.check_scores_words()
    if isinstance(words, str):
        raise WholewordError("words is one string; give a list, such as text.split()")
    words, vocabulary, tokens, starts = list(words), network.vocabulary, list[str](), []
    for word in words:
        if not (tidy := " ".join(normalise(word).split())):
            raise WholewordError("a word is empty; leave it out")
        check_word_length(tidy)
        starts.append(len(tokens))
        tokens += cut(vocabulary.space_between(tokens[-1] if tokens else "\n", tidy) + tidy)
    if not words:
        return []

    tokens.append("\n")  # only for the context after the last word
    contexts, parts = contexts_along(network, tokens), []
    for first in range(0, len(tokens), CHUNK):
        chunk = list(islice(contexts, CHUNK))
        own = true_log_probs(network, list(map(Query, chunk)), [[]] * len(chunk), tokens[first : first + CHUNK])
        parts.append(np.stack([own, *log_spaces(network, chunk)]))
    own, space, white = np.hstack(parts).astype(float)

    rows = []
    for word, start, end in zip(words, starts, [*starts[1:], len(tokens) - 1], strict=True):
        ends_at_space = tokens[end][0].isspace() and not vocabulary.habits.runs_on(tokens[end - 1])
        log_prob = own[start:end].sum() - space[start] * tokens[start].startswith(" ") + white[end] * ends_at_space
        bare = list(filter(is_word, tokens[start:end])) or tokens[start:end]
        unigram = sum(map(vocabulary.unigrams.log_prob, bare))
        seen = all(vocabulary.has_seen(token.strip()) for token in bare)
        rows.append(Surprisal(word, max(0.0, -float(log_prob) / math.log(2)), -unigram / math.log(2), seen))
    return rows
