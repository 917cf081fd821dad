"""The probability of what comes next in a text that may stop inside a token: one character, or a given string."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from wholeword.inference.crf import log_prefixes, true_log_prob
from wholeword.inference.dynamic_vocabulary import Context, Query
from wholeword.inference.state import State, advance
from wholeword.network.network import Network
from wholeword.text.sorted_words import branches
from wholeword.text.tokenizer import Tokenizer, can_grow

OTHER = ""  # stands for all the characters that are not listed

ContextOf = Callable[[State], Context]


def next_characters(network: Network, context_of: ContextOf, state: State, tokens: Sequence[str]) -> dict[str, float]:
    """`tokens` are the text's last two, and `state` is the one before them.

    A character either joins the last token, or ends it and begins another. After "haven'" it may also join both.
    """
    listed = dict.fromkeys(network.vocabulary.characters + network.vocabulary.alphabet.characters)
    ways: list[tuple[float, Context, str, str]] = []  # the log weight of the finished tokens; the last; the prefix
    log_weight, tokenizer = 0.0, network.vocabulary.tokenizer
    if len(tokens) == 2 and not (tokenizer.may_join(*tokens) and tokenizer.is_token(tokens[0] + tokens[1] + "א")):
        state, tokens = advance(network, state, tokens[:1]), tokens[1:]
    for first, token in enumerate(tokens):
        ways.append((log_weight, context := context_of(state), "", "".join(tokens[first:])))
        log_weight += true_log_prob(network, Query(context), token)
        state = advance(network, state, [token])
    ways.append((log_weight, context_of(state), "".join(tokens), ""))
    for _, context, _, prefix in ways:
        listed |= dict.fromkeys(c for words in context.own_words() for c, _ in branches(words, prefix))

    examples = dict(zip(kinds := [_kind(tokenizer, c) for c in listed], listed, strict=True))
    log_weights = np.full(len(listed) + 1, -np.inf)
    for log_weight, context, finished, prefix in ways:
        found = log_prefixes(context, prefix, list(listed))
        # The speller leaks a little to sequences that the tokenizer never makes, such as "the" and then "re".
        fits = {
            k: _joins(tokenizer, tokens, prefix, c) if prefix else tokenizer.tokenize(finished + c)[-1] == c
            for k, c in examples.items()
        }
        is_cut_so = map(fits.__getitem__, kinds)
        log_weights = np.logaddexp(log_weights, np.where([*is_cut_so, True], log_weight + found, -np.inf))
    probabilities = np.exp(log_weights - np.logaddexp.reduce(log_weights)).tolist()
    return dict(sorted(zip([*listed, OTHER], probabilities, strict=True), key=lambda pair: -pair[1]))


def log_prob(network: Network, context_of: ContextOf, state: State, prefix: str, continuation: str) -> float:
    """Of the continuation as whole tokens, given the `prefix` that follows the state.

    If it leaves the prefix as a token of its own, the end of that token is taken as given.
    """
    tokens, total = network.vocabulary.tokenizer.tokenize(prefix + continuation), 0.0
    if tokens and tokens[0] == prefix:
        state, tokens, prefix = advance(network, state, tokens[:1]), tokens[1:], ""
    for token in tokens:
        query = Query(context_of(state), prefix if token.startswith(prefix) else "", is_exact=True)
        total += true_log_prob(network, query, token)
        state, prefix = advance(network, state, [token]), ""
    return min(total, 0.0)


@lru_cache(maxsize=1 << 14)
def _kind(tokenizer: Tokenizer, character: str) -> tuple[int, ...]:
    """Characters of one kind are cut alike."""
    cuts = (len(tokenizer.tokenize(before + character)) for before in ("a", ".", " ", ".\u200d", "🇪", 'א"'))
    return tokenizer.may_join("a", character), character == '"', character == " ", *cuts


def _joins(tokenizer: Tokenizer, tokens: Sequence[str], prefix: str, character: str) -> bool:
    if len(tokens) == 2 and prefix == tokens[1] and can_grow(character):
        return False  # the apostrophe would belong to the word before
    return len(tokenizer.tokenize(prefix + character + "א" * tokenizer.may_join(prefix, character))) == 1
