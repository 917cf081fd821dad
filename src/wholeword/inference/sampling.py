"""Sample text from the model, token by token."""

import unicodedata
from collections.abc import Callable, Iterator

import numpy as np

from wholeword.errors import WholewordError, check_range
from wholeword.inference.beam import sample
from wholeword.inference.crf import weigh
from wholeword.inference.dynamic_vocabulary import Query, candidates
from wholeword.inference.incremental import IncrementalReader
from wholeword.inference.sources.source import WordList
from wholeword.inference.state import advance, next_context
from wholeword.network.network import Network
from wholeword.text.tokenizer import MAX_LETTERS, is_word

IsBlocked = Callable[[str], bool]

MAX_WORDS = 100_000
_MAX_DRAWS = 1000  # for one token
_MAX_TOKENS_PER_WORD = 100
_BLOCKED_REACH = 1000  # characters
_UNPRINTABLE = ("Cc", "Cs", "Cn", "Co")


def generate(
    network: Network, text: str, words: int, seed: int | None, blocked_after: Callable[[str], IsBlocked]
) -> str:
    """`text`, its last word finished if need be, and `words` more words."""
    check_range("words", words, 1, MAX_WORDS)
    rng = np.random.default_rng(seed)
    reader = IncrementalReader(network)
    bookmark, prefix, _ = reader.read(read := reader.normalised(text))
    state, previous, before = bookmark.state, bookmark.tokens[-1], read.removesuffix(prefix)
    parts, written = [text], -is_word(prefix)
    for _ in range(_MAX_TOKENS_PER_WORD * (words + 1)):
        token = draw_token(network, Query(next_context(network, state), prefix), previous, rng, blocked_after(before))
        parts.append(token[len(prefix) :])
        written += is_word(token)
        if written >= words:
            return "".join(parts)
        state, previous, prefix = advance(network, state, [token]), token, ""
        before = (before + token)[-_BLOCKED_REACH:]
    raise WholewordError("this model writes hardly any words; train it on more text or for longer")


def draw_token(
    network: Network, query: Query, previous: str, rng: "np.random.Generator", is_blocked: IsBlocked | None = None
) -> str:
    """A draw from the model's distribution, repeated until it is a token that can follow `previous`."""
    context, prefix, _ = query
    rescored = candidates(network.settings, query)
    probs = np.exp(weigh(network, query, rescored, []).log_probs) if rescored else np.zeros(0)
    tail = max(0.0, 1 - probs.sum()) if network.settings.normaliser == "tail" else 0.0
    log_masses = np.array([source.log_weights((), [prefix])[0] for source in context.sources])

    def from_base() -> str:
        source = _pick(np.exp(log_masses - log_masses.max()), rng)
        if source < len(context.lists):
            return _from_list(context.lists[source], prefix, rng)
        alphabet = network.vocabulary.alphabet
        token = alphabet.decode(context.spelled.with_tree(lambda tree: sample(tree, [alphabet.encode(prefix)], rng))[0])
        is_junk = any(unicodedata.category(c) in _UNPRINTABLE and c not in "\n\t" for c in token[len(prefix) :])
        return "" if is_junk else token

    def from_tail() -> str:
        return next((token for _ in range(_MAX_DRAWS) if (token := from_base()) not in rescored), "")

    def draws() -> Iterator[str]:
        for _ in range(_MAX_DRAWS if rescored or tail else 0):
            choice = _pick(np.append(probs, tail), rng) if rescored else 0
            yield rescored[choice] if choice < len(rescored) else from_tail()
        # The model may be all but sure of a blocked word.
        trained = WordList.of_training(network.vocabulary)
        for _ in range(_MAX_DRAWS if trained.total(prefix) else 0):
            yield _from_list(trained, prefix, rng)
        yield prefix

    for token in draws():
        stays_apart = len(previous) >= MAX_LETTERS or network.vocabulary.tokenizer.tokenize(previous + token) == [
            previous,
            token,
        ]
        if (
            network.vocabulary.tokenizer.is_token(token)
            and stays_apart
            and not (is_blocked and token != prefix and is_blocked(token))
        ):
            return token
    raise WholewordError("this model finds no word to write here; train it on more text or for longer")


def _pick(weights: np.ndarray, rng: "np.random.Generator") -> int:
    sums = weights.cumsum(dtype=np.float64)
    return int(sums.searchsorted(rng.random() * sums[-1], "right"))


def _from_list(words: WordList, prefix: str, rng: "np.random.Generator") -> str:
    first, end = words.span(prefix)
    return words.words[int(words.ids[first + _pick(words.shares[first:end], rng)])]
