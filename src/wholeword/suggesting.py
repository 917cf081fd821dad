"""From the model's distribution over tokens to k different whole words that follow what was typed."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import regex

from wholeword.decoding.beam import search
from wholeword.decoding.context import Context, Query, standpoints_of
from wholeword.decoding.dynamic import SOURCES, beam_words, is_rescored, rescored_words, steering_for, weigh, words_of
from wholeword.network.network import Network
from wholeword.network.ops import IMPOSSIBLE
from wholeword.text.alphabet import SPACE
from wholeword.text.tokens import APOSTROPHES, fold, is_blank, is_word, split_typed

MAX_SUGGESTIONS = 200

_OTHER_FORM = 0.02  # the weight of a word that the model knows in another case or spacing than was typed
_WIDEST_SEARCH = 1024
_STYLE_REACH = 2000  # characters before the cursor that set the style of accents and apostrophes
_DECOMPOSED = 4  # the most code points that one character may have been typed as
_WORD_MARGIN = 8  # characters before a word that show where it begins
_LAST_APOSTROPHE = regex.compile(rf"(?r)\p{{L}}([{APOSTROPHES}])(?=\p{{L}}|$)")


@dataclass(frozen=True)
class Suggestion:
    word: str
    probability: float  # given what was typed, summed over the word's case forms
    source: str  # "lexicon", "recent" or "spelled"


@dataclass(frozen=True)
class Request:
    context: Context
    previous: str  # the last finished token
    prefix: str  # the start of the next token
    word: str  # the word so far
    k: int

    @property
    def may_add_space(self) -> bool:
        """Straight after punctuation the next word may still get its space; elsewhere that would be a new token."""
        return not (self.prefix or self.word or is_blank(self.previous))

    def accepts(self, token: str) -> bool:
        return is_word(token) and (bool(self.prefix) or self.may_add_space or not token.startswith(" "))


@dataclass
class _Reading:
    """One way to read a request's letters, and the candidates under it."""

    request: Request
    query: Query
    weight: float
    beam: list[str] = field(default_factory=list)
    rescored: list[str] = field(default_factory=list)


def suggest(network: Network, requests: Sequence[Request], beam: int) -> list[list[Suggestion]]:
    """`beam` fixes the distribution. Where it yields too few words, wider searches find more in the tail."""
    settings = network.settings
    readings = [_readings(request) for request in requests]
    searched = [
        typed
        for typed, *_ in readings
        if typed.query.letters or not settings.has("lexicon") or is_rescored(settings, typed.query)
    ]
    for typed, words in zip(searched, beam_words(network, [r.query for r in searched], beam), strict=True):
        typed.beam, typed.rescored = words, rescored_words(settings, typed.query, words) if beam else []

    answers: list[list[Suggestion]] = [[] for _ in requests]
    waiting, reach = list(range(len(requests))), 1
    while waiting:
        for index, answer in zip(waiting, _rank(network, [readings[i] for i in waiting], reach), strict=True):
            answers[index] = answer
        waiting = [i for i in waiting if len(answers[i]) < requests[i].k]
        reach *= 4
        if reach * max(beam, 1) > _WIDEST_SEARCH:
            break
        short = [readings[i][0] for i in waiting]
        for typed, words in zip(short, _more_words(network, short, beam * reach), strict=True):
            typed.beam = typed.beam + words
    return answers


def in_typed_style(suggestions: list[Suggestion], text: str, word: str) -> list[Suggestion]:
    """Respell suggestions for the normalised `word` as the raw `text` spells things."""
    tail = text[-_STYLE_REACH - _DECOMPOSED * len(word) :]
    typed = split_typed(tail[-_DECOMPOSED * len(word) - _WORD_MARGIN :])[2] if word else ""
    apostrophe = _LAST_APOSTROPHE.search(tail)
    is_decomposed = not unicodedata.is_normalized("NFC", tail) and unicodedata.is_normalized("NFD", typed)
    styled = []
    for suggestion in suggestions:
        rest = suggestion.word[len(word) :]
        if apostrophe:
            rest = regex.sub(f"[{APOSTROPHES}]", apostrophe[1], rest)
        styled.append(replace(suggestion, word=typed + (unicodedata.normalize("NFD", rest) if is_decomposed else rest)))
    return styled


def _more_words(network: Network, readings: list[_Reading], width: int) -> list[list[str]]:
    """A search that spends no places on words that are spaced the wrong way."""
    if not readings or not width:
        return [[] for _ in readings]
    alphabet, queries = network.vocabulary.alphabet, [reading.query for reading in readings]
    prefixes = [" " if reading.request.may_add_space else reading.query.prefix for reading in readings]
    bans = np.zeros((len(readings), alphabet.size), np.float32)
    bans[[not prefix for prefix in prefixes], SPACE] = -np.inf
    states, steering = np.stack([query.context.state for query in queries]), steering_for(network.settings)
    spellings = list(map(alphabet.encode, prefixes))
    found = search(
        network.speller, states, spellings, width, steering, standpoints_of(queries), lambda owners, _: bans[owners]
    )
    return words_of(network, queries, found)


@lru_cache(maxsize=1 << 14)
def _forms(token: str) -> dict[str, bool]:
    """A token in its usual cases and with either apostrophe, itself first; and whether each keeps its case."""
    word = token.removeprefix(" ")
    space = token[: len(token) - len(word)]
    return {
        space + form: cased == word
        for cased in (word, word.lower(), word[:1].upper() + word[1:].lower(), word.upper())
        for form in (cased, cased.replace("'", "’"), cased.replace("’", "'"))
        if len(form) == len(word)
    }


def _readings(request: Request) -> list[_Reading]:
    """The letters as typed; then with another case, apostrophe or spacing, where a known word begins so."""
    context = request.context
    weights = {prefix: 1.0 if same_case else _OTHER_FORM for prefix, same_case in _forms(request.prefix).items()}
    if is_word(request.prefix) and not request.prefix.startswith(" "):
        weights |= {" " + prefix: _OTHER_FORM for prefix in weights}
    return [
        _Reading(request, Query(context, prefix), weight)
        for prefix, weight in weights.items()
        if prefix == request.prefix or context.lexicon.total(prefix) + context.recent.total(prefix) > 0
    ]


def _candidates(reading: _Reading, reach: int) -> list[str]:
    """The words to weigh beside the rescored ones, each with its other known forms."""
    request, context, prefix = reading.request, reading.query.context, reading.query.prefix
    count = (request.k + 2 if reading.query.letters else 2 * request.k + 6) * reach
    tokens = [token for token in reading.beam + context.known(prefix, count) if request.accepts(token)]
    forms = [
        form
        for token in tokens
        for form in _forms(token)
        if form != token and form.startswith(prefix) and context.lexicon.share(form) + context.recent.share(form) > 0
    ]
    rescored = set(reading.rescored)
    return [token for token in dict.fromkeys(tokens + forms) if token not in rescored]


def _rank(network: Network, groups: list[list[_Reading]], reach: int) -> list[list[Suggestion]]:
    readings = [reading for group in groups for reading in group]
    others = [_candidates(reading, reach) for reading in readings]
    weighed = weigh(network, [r.query for r in readings], [r.rescored for r in readings], others)
    sources = np.exp(weighed.log_sources - np.logaddexp.reduce(weighed.log_sources, -1, keepdims=True))

    answers, row = [], 0
    for group in groups:
        request = group[0].request
        log_odds = weighed.log_prefix[row : row + len(group)] + np.log([reading.weight for reading in group])
        merged: dict[str, list[tuple[float, str, np.ndarray]]] = {}
        for reading, log_share in zip(group, (log_odds - np.logaddexp.reduce(log_odds)).tolist(), strict=True):
            columns = reading.rescored + others[row], weighed.log_probs[row].tolist(), sources[row]
            for token, log_prob, source in zip(*columns, strict=False):  # rows are padded
                if request.accepts(token):
                    word = _completed(request, reading.query.prefix, token)
                    merged.setdefault(fold(word), []).append((max(log_share + log_prob, IMPOSSIBLE), word, source))
            row += 1
        ranked = sorted(merged.values(), key=lambda forms: -sum(math.exp(form[0]) for form in forms))
        answers.append([_merge(forms) for forms in ranked[: request.k]])
    return answers


def _completed(request: Request, prefix: str, token: str) -> str:
    rest = token[len(prefix) :].removeprefix(" ")
    in_capitals = request.word.isupper() and len(request.word) > 1 and not prefix.isupper()
    return request.word + (rest.upper() if in_capitals else rest)


def _merge(forms: list[tuple[float, str, np.ndarray]]) -> Suggestion:
    """One suggestion for a word's forms, spelled as the likeliest."""
    top, word, _ = max(forms, key=lambda form: form[0])
    by_source = sum(math.exp(log_prob - top) * source for log_prob, _, source in forms)
    probability = min(1.0, sum(math.exp(log_prob) for log_prob, _, _ in forms))
    return Suggestion(word, probability, SOURCES[int(np.argmax(by_source))])
