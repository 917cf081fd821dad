"""Sample text from the model, token by token."""

import math
import unicodedata
from collections.abc import Callable, Iterator

import numpy as np

from wholeword.errors import WholewordError, check_range
from wholeword.inference.beam import sample
from wholeword.inference.crf import rescored_for, weigh
from wholeword.inference.dynamic_vocabulary import Query, Source, trained_words
from wholeword.inference.incremental import IncrementalReader, checked_context
from wholeword.inference.state import advance, next_context
from wholeword.keyboard.blocklist import Blocklist
from wholeword.network.network import Network
from wholeword.text.tokenizer import MAX_LETTERS, is_token, is_word, tokenize

MAX_WORDS = 100_000
_MAX_DRAWS = 1000  # for one token
_MAX_TOKENS_PER_WORD = 100
_BLOCKED_REACH = 1000  # characters
_UNPRINTABLE = ("Cc", "Cs", "Cn", "Co")


def generate(network: Network, text: str, words: int, seed: int | None, blocked: Blocklist) -> str:
    """`text`, its last word finished if need be, and `words` more words."""
    check_range("words", words, 1, MAX_WORDS)
    rng = np.random.default_rng(seed)
    read = checked_context(text)
    mark, prefix, _ = IncrementalReader(network).read(read)
    state, previous, before = mark.state, mark.tokens[-1], read.removesuffix(prefix)
    parts, written = [text], -is_word(prefix)
    for _ in range(_MAX_TOKENS_PER_WORD * (words + 1)):
        token = draw_token(network, Query(next_context(network, state), prefix), previous, rng, blocked.after(before))
        parts.append(token[len(prefix) :])
        written += is_word(token)
        if written >= words:
            return "".join(parts)
        state, previous, prefix = advance(network, state, [token]), token, ""
        before = (before + token)[-_BLOCKED_REACH:]
    raise WholewordError("this model writes hardly any words; train it on more text or for longer")


def draw_token(
    network: Network,
    query: Query,
    previous: str,
    rng: "np.random.Generator",
    is_blocked: Callable[[str], bool] | None = None,
) -> str:
    """A draw from the model's distribution, repeated until it is a token that can follow `previous`."""
    context, prefix = query.context, query.prefix
    rescored = rescored_for(network, [query])[0]
    weighed = weigh(network, [query], [rescored], [[]])
    probs = np.exp(weighed.log_probs[0, : len(rescored)])
    tail = max(0.0, 1 - probs.sum()) if network.settings.normaliser == "tail" else 0.0
    lexicon, recent = context.lexicon.total(prefix), context.recent.total(prefix)
    spelled = max(math.exp(weighed.log_prefix[0]) - lexicon - recent, 1e-300)

    def from_base() -> str:
        source = _pick(np.array([lexicon, recent, spelled]), rng)
        if source < 2:
            return _from_source((context.lexicon, context.recent)[source], prefix, rng)
        alphabet = network.vocabulary.alphabet
        token = alphabet.decode(
            sample(network.speller, context.state[None], [alphabet.encode(prefix)], context.scope, rng)[0]
        )
        is_junk = any(unicodedata.category(c) in _UNPRINTABLE and c not in "\n\t" for c in token[len(prefix) :])
        return "" if is_junk else token

    def from_tail() -> str:
        return next((token for _ in range(_MAX_DRAWS) if (token := from_base()) not in rescored), "")

    def draws() -> Iterator[str]:
        for _ in range(_MAX_DRAWS if rescored or tail else 0):
            choice = _pick(np.append(probs, tail), rng)
            yield rescored[choice] if choice < len(rescored) else from_tail()
        # The model may be all but sure of a blocked word.
        trained = trained_words(network.vocabulary)
        for _ in range(_MAX_DRAWS if trained.total(prefix) else 0):
            yield _from_source(trained, prefix, rng)
        yield prefix

    for token in draws():
        stays_apart = len(previous) >= MAX_LETTERS or tokenize(previous + token) == [previous, token]
        if is_token(token) and stays_apart and not (is_blocked and token != prefix and is_blocked(token)):
            return token
    raise WholewordError("this model finds no word to write here; train it on more text or for longer")


def _pick(weights: np.ndarray, rng: "np.random.Generator") -> int:
    weights = weights.astype(np.float64)
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def _from_source(source: Source, prefix: str, rng: "np.random.Generator") -> str:
    span = source.span(prefix)
    return source.word(int(span.start) + _pick(source.shares[span], rng))
