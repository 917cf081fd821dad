"""The surprisal of words that are given one by one, as a reading study has them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wholeword.errors import WholewordError
from wholeword.inference.boundaries import log_spaces
from wholeword.inference.crf import true_log_probs, weigh
from wholeword.inference.dynamic_vocabulary import Context, Query
from wholeword.inference.state import CHUNK, contexts_along
from wholeword.network.network import Network
from wholeword.text.tokenizer import check_word_length, is_word, tokenize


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
        tokens += tokenize(vocabulary.space_between(tokens[-1] if tokens else "\n", tidy) + tidy)
    if not words:
        return []

    tokens.append("\n")  # only for the context after the last word
    contexts, parts, entropies, firsts = contexts_along(network, tokens), [], {}, set(starts)
    for first in range(0, len(tokens), CHUNK):
        chunk = list(islice(contexts, CHUNK))
        own = true_log_probs(network, list(map(Query, chunk)), [[]] * len(chunk), tokens[first : first + CHUNK])
        parts.append(np.stack([own, *log_spaces(network, chunk)]))
        for place, context in enumerate(chunk, first):
            if with_entropy and place in firsts:
                entropies[place] = _entropy(network, context, " " * tokens[place].startswith(" "))
    own, space, white = np.hstack(parts).astype(float)

    rows = []
    for word, start, end in zip(words, starts, [*starts[1:], len(tokens) - 1], strict=True):
        ends_at_space = tokens[end][0].isspace() and not vocabulary.conventions.runs_on(tokens[end - 1])
        log_probs = own[start:end].copy()
        log_probs[0] -= space[start] * tokens[start].startswith(" ")
        marks = log_probs[[not is_word(token) for token in tokens[start:end]]]
        bare = list(filter(is_word, tokens[start:end])) or tokens[start:end]
        unigram = sum(map(vocabulary.unigrams.log_prob, bare))
        seen = all(vocabulary.has_seen(token.strip()) for token in bare)
        bits = _bits(log_probs.sum() + white[end] * ends_at_space)
        rows.append(Surprisal(word, bits, _bits(unigram), seen, _bits(marks.sum()), entropies.get(start)))
    return rows


def _entropy(network: Network, context: Context, prefix: str) -> float:
    """The words that the speller alone can give count as if they were spread like the training text's rare ones."""
    lexicon, recent = context.lexicon, context.recent
    span = lexicon.span(prefix)
    shares = dict(zip(lexicon.places[span].tolist(), lexicon.shares[span].tolist(), strict=True))
    span = recent.span(prefix)
    words = recent.words[span]
    for word, row, share in zip(words, network.vocabulary.rows(words).tolist(), recent.shares[span], strict=True):
        shares[row if row >= 0 else word] = shares.get(row, 0.0) + share
    known = np.array(list(shares.values()), float)
    total = math.exp(weigh(network, [Query(context, prefix)], [[]], [[]]).log_prefix[0])
    probs = np.append(known, max(total - known.sum(), 0))
    probs /= probs.sum()
    return float(probs[-1] * network.vocabulary.rare_entropy - probs[probs > 0] @ np.log2(probs[probs > 0]))


def _bits(log_prob: float) -> float:
    return max(0.0, -float(log_prob) / math.log(2))
