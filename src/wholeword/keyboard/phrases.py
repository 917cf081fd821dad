"""Continuations of several words: the person's own sentences first, and then the model's likeliest words in a row."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from wholeword.inference.crf import true_log_prob
from wholeword.inference.dynamic_vocabulary import Context, Query
from wholeword.inference.state import State, advance
from wholeword.keyboard.readings import Request
from wholeword.keyboard.recall import age_weights, respaced
from wholeword.keyboard.sentence_index import SentenceIndex
from wholeword.keyboard.suggesting import Suggestion
from wholeword.network.network import Network
from wholeword.text.case import fold
from wholeword.text.sentences import ends_sentence
from wholeword.text.tokenizer import is_blank, is_unspaced, is_word

MAX_PHRASES = 20

_MOST_TOKENS = 30
_DEPTH = 300  # the latest occurrences of a phrase whose continuations are compared
_FAINT = 0.01  # a probability below which a phrase is followed no further

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Phrase:
    text: str
    probability: float  # given what was typed
    replaces: str  # the end of the text, as `word_so_far` gives it


class Lookahead:
    """The contexts past the cursor, which serve all the keys of a word. A pretrained model would be too slow there."""

    def __init__(
        self, network: Network, context_of: Callable[[State], Context], state: State, context: Context
    ) -> None:
        self.network, self._context_of = network, context_of
        self._found: dict[Tokens, tuple[State, Context]] = {(): (state._replace(trail=None), context)}

    def context(self, tokens: Tokens) -> Context:
        if tokens not in self._found:
            self.context(tokens[:-1])
            state = advance(self.network, self._found[tokens[:-1]][0], tokens[-1:])
            self._found[tokens] = state, self._context_of(state)
        return self._found[tokens][1]

    def probability(self, tokens: Tokens, prefix: str = "") -> float:
        """Of the last, after the others."""
        return math.exp(true_log_prob(self.network, Query(self.context(tokens[:-1]), prefix), tokens[-1]))


@dataclass(frozen=True)
class PhraseSearch:
    ahead: Lookahead
    request: Request
    is_blocked: Callable[[str, str], bool]  # of a token, after some more text
    is_empty: bool  # whether the box is

    def best(self, index: SentenceIndex, before: Sequence[str], words: Sequence[Suggestion]) -> list[tuple[str, float]]:
        """Each phrase's text and probability. It must save more keys than the last of `words`, whose place it takes."""
        request, found = self.request, dict[str, tuple[str, float]]()
        bar = words[-1].probability * (len(words[-1].word) - len(request.word)) if words else 0.0
        stored = self._stored(index, before)
        for tokens in stored[: request.k + 1]:
            if own := self._cut(tokens, 0 if self.is_empty else bar, self.is_empty):
                found.setdefault(fold(own[0]), own)
        found = dict(sorted(found.items(), key=lambda item: -item[1][1] * (1 if self.is_empty else len(item[0]))))
        for word in words:
            if len(found) < request.k and not any(key.startswith(fold(word.word)) for key in found):
                space = " " * (request.prefix.startswith(" ") or request.may_add_space)
                if own := self._cut(self._likeliest(space + word.word, word.probability), bar, False):
                    found.setdefault(fold(own[0]), own)
        upper = self.ahead.network.vocabulary.case.upper if request.shouts else str
        return [(upper(text), probability) for text, probability in list(found.values())[: request.k]]

    def _stored(self, index: SentenceIndex, before: Sequence[str]) -> list[Tokens]:
        """What followed the longest phrases, commonest first."""
        found, request, weights = index.after(before), self.request, Counter[Tokens]()
        typed, vocabulary = fold(request.prefix), self.ahead.network.vocabulary
        for order, places in enumerate(found.places):
            places = places[-_DEPTH:]
            columns = places.tolist(), index.numbers_at(places).tolist(), age_weights(index, places).tolist()
            for place, number, weight in zip(*columns, strict=True):
                token = index.tokens[number]
                token = respaced(vocabulary, before[-1], token) if found.follows_end else token
                if fold(token).startswith(typed) and request.accepts(token):
                    tokens = token, *index.rest_of_sentence(place + 1, _MOST_TOKENS)
                    weights[tokens] += weight * 4**order * (sum(map(is_word, tokens)) > 1)
        return [tokens for tokens, weight in weights.most_common() if weight]

    def _likeliest(self, first: str, probability: float) -> Tokens:
        """To a sentence's end, or a token past where it is too faint."""
        tokens: Tokens = (first,)
        while len(tokens) < _MOST_TOKENS and probability >= _FAINT:
            context = self.ahead.context(tokens)
            token = "".join(context.known("", 1)) or "\n"
            if is_blank(token) or (ends_sentence(tokens[-1]) and (token[0] == " " or is_unspaced(tokens[-1]))):
                break
            tokens, probability = (*tokens, token), probability * context.known_share(token)
        return tokens

    def _cut(self, following: Tokens, bar: float, is_whole: bool) -> tuple[str, float] | None:
        """The start of some tokens that is expected to save the most keys, if that is more than one word of it does."""
        tokens: Tokens = ()
        probability, best, typed = 1.0, None, self.request.word
        for token in following:
            if self.is_blocked(token, "".join(tokens)):
                return None if is_whole else best
            tokens += (token,)
            probability *= self.ahead.probability(tokens, token[: len(self.request.prefix)] * (len(tokens) == 1))
            text = "".join(tokens).removeprefix(" ")
            saved = probability * (len(text) - len(typed))
            if is_whole or (saved > bar and _may_end(following, len(tokens))):
                bar, best = saved, (text, probability) if sum(map(is_word, tokens)) > 1 else None
            if probability < _FAINT and not is_whole:
                break
        return best


def _may_end(tokens: Tokens, count: int) -> bool:
    """After a word or a sentence, and not inside "2.5", a compound or an address."""
    last, rest = tokens[count - 1], takewhile(lambda token: token[0] != " ", tokens[count:])
    return (is_word(last) or ends_sentence(last)) and (is_unspaced(last) or not any(map(is_word, rest)))
