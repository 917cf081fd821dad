"""From the model's distribution over tokens to k different whole words that follow what was typed."""

import math
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from wholeword.inference.crf import weigh
from wholeword.inference.dynamic_vocabulary import NAMES, Context, Query, beam_words, candidates, is_rescored
from wholeword.inference.sources.source import WordList
from wholeword.keyboard.slips import OTHER_FORM, meanings
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.network import Network
from wholeword.text.alphabet import SPACE
from wholeword.text.case import fold, forms_of, key_of, other_forms
from wholeword.text.hashing import hash_untrained
from wholeword.text.offensive import offensive_in
from wholeword.text.tokenizer import is_blank, is_word

MAX_SUGGESTIONS = 200
INVENTED_FLOOR = 0.01  # an invented word less likely than this gives way to any known one
_LISTED_FACTOR = 3  # on the floor, where a word list makes an unknown word more suspect
_FILLING_FACTOR = 0.1  # on the floor: below that, and below the floor itself with a word list, its place stays empty

_NEGLIGIBLE = 1e-3  # another case of the typed letters, against them
_WIDEST_SEARCH = 1024

_Form = tuple[float, str, list[float]]  # a log probability, the word, and the log terms of its base weight


@dataclass(frozen=True)
class Suggestion:
    word: str
    probability: float  # given what was typed, summed over the word's case forms
    source: str  # "lexicon", "recent", "listed", "pretrained" or "spelled"


@dataclass(frozen=True)
class Policy:
    """Which words may be offered."""

    known_only: bool = False
    fuzzy: bool = False
    offensive: bool = False
    invented_floor: float = INVENTED_FLOOR
    is_blocked: Callable[[str], bool] | None = None


BY_PROBABILITY = Policy(offensive=True, invented_floor=0)  # for measuring the model itself


@dataclass(frozen=True)
class Request:
    context: Context
    previous: str  # the last finished token
    prefix: str  # the start of the next token
    word: str  # the word so far
    k: int
    policy: Policy = field(default_factory=Policy)
    names: Container[str] = ()  # holds a token with a space if the person has written it so inside a sentence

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


class _Answer(NamedTuple):
    suggestions: list[Suggestion]
    places: int  # with those that are left empty for want of a likely word, which no wider search would bring


def suggest(network: Network, request: Request, beam: int) -> list[Suggestion]:
    """`beam` fixes the distribution. Where it yields too few words, wider searches find more in the tail."""
    settings = network.settings
    typed, *_ = readings = _readings(network, request, beam)
    if beam and (typed.query.letters or not settings.has("lexicon") or is_rescored(settings, typed.query)):
        typed.beam = beam_words(typed.query, beam)
        typed.rescored = candidates(settings, typed.query, typed.beam)
    reach = 1
    while (answer := _rank(network, readings, reach)).places < request.k:
        reach *= 4
        if 0 < reach * beam <= _WIDEST_SEARCH and not request.policy.known_only:
            typed.beam = typed.beam + _more_words(network, request, beam * reach)
        elif not any(reading.has_more_known for reading in readings):
            break
    return answer.suggestions


def _more_words(network: Network, request: Request, width: int) -> list[str]:
    """A search that spends no places on words that are spaced the wrong way."""
    prefix, bans = " " if request.may_add_space else request.prefix, np.zeros(network.vocabulary.alphabet.size)
    bans[SPACE] = IMPOSSIBLE
    return request.context.spelled.best(
        prefix, width, None if prefix else lambda rows, _: np.tile(bans, (len(rows), 1))
    )


def _readings(network: Network, request: Request, beam: int) -> list[_Reading]:
    """The letters as typed; then with another case, apostrophe or spacing, where a known word begins so; then slips."""
    context, policy = request.context, request.policy
    weights = {prefix: 1.0 if same_case else OTHER_FORM for prefix, same_case in forms_of(request.prefix).items()}
    if is_word(request.prefix) and not request.prefix.startswith(" "):
        weights |= {" " + prefix: OTHER_FORM for prefix in weights}
    least = _NEGLIGIBLE * context.known_total(request.prefix) if len(weights) > 1 else 0
    readings = [
        _Reading(request, Query(context, prefix), weight)
        for prefix, weight in weights.items()
        if prefix == request.prefix or weight * context.known_total(prefix) > least
    ]
    prefers_known = policy.invented_floor > 0 and beam > 0 and network.settings.has("counts")
    readings[0].asks_vocabulary = policy.known_only or (prefers_known and bool(readings[0].query.letters))
    if policy.fuzzy and request.word and request.word == request.prefix.removeprefix(" "):
        meant = meanings(context, network.vocabulary, request.prefix, [reading.query.prefix for reading in readings])
        readings += [_Reading(request, Query(context, prefix), chance, True, True) for prefix, chance in meant.items()]
    return readings


def _others(network: Network, reading: _Reading, reach: int) -> list[str]:
    """The words to weigh beside the rescored ones, each with its other known forms."""
    request, context, prefix = reading.request, reading.query.context, reading.query.prefix
    count = (request.k + 2 * (not reading.is_slip) if reading.query.letters else 2 * request.k + 6) * reach
    is_in_c = reading.rescored and count <= network.settings.shortlist
    known = reading.rescored if is_in_c else context.known(prefix, count)
    trained = WordList.of_training(network.vocabulary).best(prefix, count) if reading.asks_vocabulary else []
    listed = _listed_words(network, prefix, count) if reading.asks_vocabulary else []
    reading.has_more_known = count <= max(len(known), len(trained), len(listed))
    tokens = list(filter(request.accepts, dict.fromkeys(reading.beam + known + trained + listed)))
    forms = [form for token in tokens for form in other_forms(token, prefix) if context.known_share(form) > 0]
    rescored = set(reading.rescored)
    return [token for token in dict.fromkeys(tokens + forms) if token not in rescored]


def _listed_words(network: Network, prefix: str, count: int) -> list[str]:
    """The commonest in the word lists, beginning as the prefix does."""
    if not (listed := network.vocabulary.listed):
        return []
    key = " " + key_of(prefix)
    return [prefix + word[len(key) :] for word in WordList.of_listed(listed).best(key, count)]


def _rank(network: Network, readings: list[_Reading], reach: int) -> _Answer:
    request, others = readings[0].request, [_others(network, reading, reach) for reading in readings]
    weighed = [weigh(network, r.query, r.rescored, own) for r, own in zip(readings, others, strict=True)]
    log_odds = [own.log_prefix + math.log(r.weight) for r, own in zip(readings, weighed, strict=True)]
    log_total = float(np.logaddexp.reduce(log_odds))
    merged: dict[str, list[_Form]] = {}
    for reading, own, (log_probs, _, log_terms), log_odd in zip(readings, others, weighed, log_odds, strict=True):
        columns = reading.rescored + own, log_probs.tolist(), log_terms.T.tolist()
        for token, log_prob, terms in zip(*columns, strict=True):
            if request.accepts(token):
                word = _completed(reading, token)
                merged.setdefault(fold(word), []).append((max(log_odd - log_total + log_prob, IMPOSSIBLE), word, terms))
    return _chosen(network, request, sorted(merged.values(), key=_probability, reverse=True))


def _chosen(network: Network, request: Request, ranked: list[list[_Form]]) -> _Answer:
    """The first k that the policy allows. An unlikely invented word is offered only if there is no other at all."""
    policy, context, vocabulary, chosen, spare = request.policy, request.context, network.vocabulary, [], []
    floor = policy.invented_floor * network.settings.has("counts") * (_LISTED_FACTOR if vocabulary.listed else 1)
    for forms in ranked:
        if policy.is_blocked and any(policy.is_blocked(form) for _, form, _ in forms):
            continue
        found = _merge(forms)
        is_listed = vocabulary.listed is not None and found.word in vocabulary.listed
        if " " + found.word not in vocabulary.counts:
            is_offensive = not policy.offensive and offensive_in(vocabulary.likely_language)(found.word)
            is_likely = not policy.known_only and (found.probability >= floor or found.source == "pretrained")
            if (is_offensive or not (is_listed or is_likely)) and not is_written(network, context, found.word):
                spare += [found] * (not is_offensive and not policy.known_only)
                continue
        chosen.append(replace(found, source="listed") if is_listed and found.source == "spelled" else found)
        if len(chosen) == request.k:
            break
    filling = [] if vocabulary.listed else [own for own in spare if own.probability >= _FILLING_FACTOR * floor]
    offered = sorted((chosen + filling)[: request.k], key=lambda own: -own.probability)
    return _Answer(offered or spare[:1], len(chosen) + len(spare))


def is_written(network: Network, context: Context, word: str) -> bool:
    """Whether the training text, the text so far or the learned words have it, in one of its usual forms."""
    tokens = [space + form for form in forms_of(word) for space in (" ", "")]
    return (
        any(token in network.vocabulary.counts for token in tokens)
        or any(recent.share(token) > 0 for recent in context.named("recent") for token in tokens)
        or bool((context.spelled.scope.visible_hashes().view(np.int64) == [[hash_untrained(t)] for t in tokens]).any())
    )


def _completed(reading: _Reading, token: str) -> str:
    typed, prefix = reading.request.word, reading.query.prefix
    in_capitals = typed.isupper() and len(typed) > 1 and not prefix.isupper()
    if reading.is_slip:
        word = token.removeprefix(" ")
        return word.upper() if in_capitals else word[0].upper() + word[1:] if typed[0].isupper() else word
    rest = token[len(prefix) :].removeprefix(" ")
    if (
        prefix.removeprefix(" ") != typed
        and typed.islower()
        and _keeps_case(reading.request, word := token.removeprefix(" "))
    ):
        return word
    return typed + (rest.upper() if in_capitals else rest)


def _keeps_case(request: Request, word: str) -> bool:
    """Whether its capitals are its own, and no sentence's or shout's."""
    vocabulary, small = request.context.spelled.network.vocabulary, " " + word.lower()
    if small in vocabulary.counts or small in request.names or request.word != request.prefix.removeprefix(" "):
        return False
    return word[1:] != word[1:].lower() or " " + word in request.names or small not in (vocabulary.listed or ())


def _probability(forms: list[_Form]) -> float:
    return min(1.0, sum([math.exp(form[0]) for form in forms]))


def _merge(forms: list[_Form]) -> Suggestion:
    """One suggestion for a word's forms, spelled as the likeliest."""
    top, word, _ = max(forms, key=lambda form: form[0])
    by_source = [0.0] * len(NAMES)
    for log_prob, _, log_terms in forms:
        largest = max(log_terms)
        terms = [math.exp(term - largest) for term in log_terms]
        scale = math.exp(log_prob - top) / sum(terms)
        by_source = [own + scale * term for own, term in zip(by_source, terms, strict=True)]
    return Suggestion(word, _probability(forms), NAMES[by_source.index(max(by_source))])
