"""From the model's distribution over tokens to k different whole words that follow what was typed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from wholeword.inference.beam import search
from wholeword.inference.crf import SOURCES, beam_words, is_rescored, rescored_words, steering_for, weigh, words_of
from wholeword.inference.dynamic_vocabulary import Context, Query, standpoints_of, trained_words
from wholeword.keyboard.slips import OTHER_FORM, meanings
from wholeword.network.network import Network
from wholeword.network.ops import IMPOSSIBLE
from wholeword.text.alphabet import SPACE
from wholeword.text.case import forms_of
from wholeword.text.tokenizer import fold, is_blank, is_word

MAX_SUGGESTIONS = 200
INVENTED_FLOOR = 0.01  # an invented word less likely than this gives way to any known one

_WIDEST_SEARCH = 1024

_Form = tuple[float, str, np.ndarray]  # a log probability, the word, and its sources' shares


@dataclass(frozen=True)
class Suggestion:
    word: str
    probability: float  # given what was typed, summed over the word's case forms
    source: str  # "lexicon", "recent" or "spelled"


@dataclass(frozen=True)
class Policy:
    """Which words may be offered."""

    known_only: bool = False
    fuzzy: bool = False
    invented_floor: float = INVENTED_FLOOR
    is_blocked: Callable[[str], bool] | None = None


BY_PROBABILITY = Policy(invented_floor=0)  # for measuring the model itself


@dataclass(frozen=True)
class Request:
    context: Context
    previous: str  # the last finished token
    prefix: str  # the start of the next token
    word: str  # the word so far
    k: int
    policy: Policy = field(default_factory=Policy)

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
    is_slip: bool = False
    asks_vocabulary: bool = False  # whether the commonest training words with the prefix are candidates too
    has_more_known: bool = False
    beam: list[str] = field(default_factory=list)
    rescored: list[str] = field(default_factory=list)


def suggest(network: Network, requests: Sequence[Request], beam: int) -> list[list[Suggestion]]:
    """`beam` fixes the distribution. Where it yields too few words, wider searches find more in the tail."""
    settings = network.settings
    readings = [_readings(network, request, beam) for request in requests]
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
        reach *= 4
        waiting = [i for i in waiting if len(answers[i]) < requests[i].k]
        may_spell = reach * max(beam, 1) <= _WIDEST_SEARCH and beam > 0
        short = [i for i in waiting if may_spell and not requests[i].policy.known_only]
        waiting = [i for i in waiting if i in short or any(reading.has_more_known for reading in readings[i])]
        widened = [readings[i][0] for i in short]
        for typed, words in zip(widened, _more_words(network, widened, beam * reach), strict=True):
            typed.beam = typed.beam + words
    return answers


def _more_words(network: Network, readings: list[_Reading], width: int) -> list[list[str]]:
    """A search that spends no places on words that are spaced the wrong way."""
    if not readings:
        return []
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


def _readings(network: Network, request: Request, beam: int) -> list[_Reading]:
    """The letters as typed; then with another case, apostrophe or spacing, where a known word begins so; then slips."""
    context, policy = request.context, request.policy
    weights = {prefix: 1.0 if same_case else OTHER_FORM for prefix, same_case in forms_of(request.prefix).items()}
    if is_word(request.prefix) and not request.prefix.startswith(" "):
        weights |= {" " + prefix: OTHER_FORM for prefix in weights}
    readings = [
        _Reading(request, Query(context, prefix), weight)
        for prefix, weight in weights.items()
        if prefix == request.prefix or context.known_total(prefix) > 0
    ]
    prefers_known = policy.invented_floor > 0 and beam > 0 and network.settings.has("counts")
    readings[0].asks_vocabulary = policy.known_only or (prefers_known and bool(readings[0].query.letters))
    if policy.fuzzy and request.word and request.word == request.prefix.removeprefix(" "):
        exact, vocabulary = [reading.query.prefix for reading in readings], network.vocabulary
        meant = meanings(context, trained_words(vocabulary), vocabulary.characters, request.prefix, exact)
        readings += [_Reading(request, Query(context, prefix), chance, True, True) for prefix, chance in meant.items()]
    return readings


def _candidates(network: Network, reading: _Reading, reach: int) -> list[str]:
    """The words to weigh beside the rescored ones, each with its other known forms."""
    request, context, prefix = reading.request, reading.query.context, reading.query.prefix
    count = (request.k + 2 * (not reading.is_slip) if reading.query.letters else 2 * request.k + 6) * reach
    known = context.known(prefix, count)
    trained = trained_words(network.vocabulary).best(prefix, count) if reading.asks_vocabulary else []
    reading.has_more_known = count in (len(known), len(trained))
    tokens = [token for token in reading.beam + known + trained if request.accepts(token)]
    forms = [
        form
        for token in tokens
        for form in forms_of(token)
        if form != token and form.startswith(prefix) and context.known_share(form) > 0
    ]
    rescored = set(reading.rescored)
    return [token for token in dict.fromkeys(tokens + forms) if token not in rescored]


def _rank(network: Network, groups: list[list[_Reading]], reach: int) -> list[list[Suggestion]]:
    readings = [reading for group in groups for reading in group]
    others = [_candidates(network, reading, reach) for reading in readings]
    weighed = weigh(network, [r.query for r in readings], [r.rescored for r in readings], others)
    sources = np.exp(weighed.log_sources - np.logaddexp.reduce(weighed.log_sources, -1, keepdims=True))

    answers, row = [], 0
    for group in groups:
        request = group[0].request
        log_odds = weighed.log_prefix[row : row + len(group)] + np.log([reading.weight for reading in group])
        merged: dict[str, list[_Form]] = {}
        for reading, log_share in zip(group, (log_odds - np.logaddexp.reduce(log_odds)).tolist(), strict=True):
            columns = reading.rescored + others[row], weighed.log_probs[row].tolist(), sources[row]
            for token, log_prob, source in zip(*columns, strict=False):  # rows are padded
                if request.accepts(token):
                    word = _completed(reading, token)
                    merged.setdefault(fold(word), []).append((max(log_share + log_prob, IMPOSSIBLE), word, source))
            row += 1
        answers.append(_chosen(network, request, sorted(merged.values(), key=_probability, reverse=True)))
    return answers


def _chosen(network: Network, request: Request, ranked: list[list[_Form]]) -> list[Suggestion]:
    """The first k that the policy allows. Unlikely invented words only fill the places that are left."""
    policy, chosen, spare = request.policy, [], []
    floor = math.inf if policy.known_only else policy.invented_floor * network.settings.has("counts")
    for place, forms in enumerate(ranked):
        word = forms[0][1]
        if policy.is_blocked and any(policy.is_blocked(form) for _, form, _ in forms):
            continue
        if _probability(forms) >= floor or is_known(network, request.context, word):
            chosen.append(place)
            if len(chosen) == request.k:
                break
        elif not policy.known_only:
            spare.append(place)
    return [_merge(ranked[place]) for place in sorted((chosen + spare)[: request.k])]


def is_known(network: Network, context: Context, word: str) -> bool:
    """Whether the training text, the text so far or the learned words have it, in one of its usual forms."""
    tokens = [space + form for form in forms_of(word) for space in (" ", "")]
    return (
        any(token in network.vocabulary.counts for token in tokens)
        or any(context.recent.share(token) > 0 for token in tokens)
        or context.scope.remembers(tokens)
    )


def _completed(reading: _Reading, token: str) -> str:
    typed, prefix = reading.request.word, reading.query.prefix
    in_capitals = typed.isupper() and len(typed) > 1 and not prefix.isupper()
    if reading.is_slip:
        word = token.removeprefix(" ")
        return word.upper() if in_capitals else word[0].upper() + word[1:] if typed[0].isupper() else word
    rest = token[len(prefix) :].removeprefix(" ")
    return typed + (rest.upper() if in_capitals else rest)


def _probability(forms: list[_Form]) -> float:
    return min(1.0, sum(math.exp(log_prob) for log_prob, _, _ in forms))


def _merge(forms: list[_Form]) -> Suggestion:
    """One suggestion for a word's forms, spelled as the likeliest."""
    top, word, _ = max(forms, key=lambda form: form[0])
    by_source = sum(math.exp(log_prob - top) * source for log_prob, _, source in forms)
    return Suggestion(word, _probability(forms), SOURCES[int(np.argmax(by_source))])
