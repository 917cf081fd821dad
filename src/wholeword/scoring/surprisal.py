"""The surprisal of words that are given one by one, as a reading study has them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from wholeword.errors import WholewordError
from wholeword.inference.boundaries import log_spaces
from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.state import CHUNK, read, start_state
from wholeword.network.network import Network
from wholeword.text.tokenizer import check_word_length, is_word


@dataclass(frozen=True)
class Surprisal:
    word: str
    bits: float  # with its punctuation and the white space after it, given the space before it
    unigram_bits: float  # with no context, case or punctuation
    seen: bool
    punctuation_bits: float  # the part of `bits` that its marks take
    entropy: float | None  # in bits, of the word that is to come at its place


def score_words(network: Network, words: Iterable[str], with_entropy: bool = False) -> list[Surprisal]:
    network.settings.check_scores_words()
    if isinstance(words, str):
        raise WholewordError("words is one string; give a list, such as text.split()")
    words, vocabulary, tokens, starts = list(words), network.vocabulary, list[str](), []
    for word in words:
        check_word_length(word)
        # A cell that holds only an invisible character is still a row.
        if not (tidy := " ".join((vocabulary.typography.plain(word).strip() or word).split())):
            raise WholewordError("a word is empty; leave it out")
        starts.append(len(tokens))
        tokens += vocabulary.tokenizer.tokenize(vocabulary.space_between(tokens[-1] if tokens else "\n", tidy) + tidy)
    if not words:
        return []

    tokens.append("\n")  # only for the context after the last word
    parts, entropies, firsts = [], {}, set(starts * with_entropy)
    for number, chunk in enumerate(read(network, start_state(network), tokens)):
        mixture = chunk.mixture(network)
        parts.append(np.stack([mixture.log_probs(chunk.tokens)[0], *log_spaces(network, mixture)]))
        for place, token in enumerate(chunk.tokens.texts):
            if (start := number * CHUNK + place) in firsts:
                entropies[start] = _entropy(network, mixture.context(place), " " * token.startswith(" "))
    own, space, white = np.hstack(parts).astype(float)

    rows, unigram_of, has_seen = [], cache(vocabulary.unigrams.log_prob), cache(vocabulary.has_seen)
    for word, start, end in zip(words, starts, [*starts[1:], len(tokens) - 1], strict=True):
        ends_at_space = tokens[end][0].isspace() and not vocabulary.conventions.runs_on(tokens[end - 1])
        log_probs = own[start:end].copy()
        log_probs[0] -= space[start] * tokens[start].startswith(" ")
        marks = log_probs[[not is_word(token) for token in tokens[start:end]]]
        bare = list(filter(is_word, tokens[start:end])) or tokens[start:end]
        unigram = sum(map(unigram_of, bare))
        seen = all(has_seen(token.strip()) for token in bare)
        bits = _bits(log_probs.sum() + white[end] * ends_at_space)
        rows.append(Surprisal(word, bits, _bits(unigram), seen, _bits(marks.sum()), entropies.get(start)))
    return rows


def _entropy(network: Network, context: Context, prefix: str) -> float:
    """The words that the speller alone can give count as if they were spread like the training text's rare ones."""
    spans = [(words, slice(*words.span(prefix))) for words in context.lists]
    longest = network.first_pieces if network.pretrained else network.vocabulary
    numbers, ids = dict[str, int](), list[Any]([[]])
    for words, span in spans:
        if words.words is longest.words:
            ids.append(words.ids[span])
        else:
            texts = [words.words[at] for at in words.ids[span].tolist()]
            ids.append([longest.ids.get(text, numbers.setdefault(text, -1 - len(numbers))) for text in texts])
    shares = np.concatenate([[], *(words.shares[span] for words, span in spans)])
    known = np.bincount(np.unique(np.concatenate(ids), return_inverse=True)[1], shares)
    tail = math.exp(context.spelled.log_weights((), [prefix])[0])
    if context.exact:  # and what the first pieces leave to unknown words
        listed = sum(words.total(prefix) for words in context.named("pretrained"))
        tail += max(0.0, math.exp(context.exact.log_weights((), prefix)[0]) - listed)
    probs = np.append(known, tail)
    probs /= probs.sum()
    return float(probs[-1] * network.vocabulary.rare_entropy - probs[probs > 0] @ np.log2(probs[probs > 0]))


def _bits(log_prob: float) -> float:
    return max(0.0, -float(log_prob) / math.log(2))
