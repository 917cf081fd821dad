"""From the model's distribution over tokens to k different whole words that follow what was typed."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wholeword.inference.crf import weigh
from wholeword.inference.dynamic_vocabulary import NAMES, Context, beam_words, candidates, is_rescored
from wholeword.inference.sources.source import WordList
from wholeword.keyboard.readings import Policy, Reading, Request, readings_of
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.network import Network
from wholeword.text.alphabet import SPACE
from wholeword.text.case import fold, key_of
from wholeword.text.hashing import hash_untrained
from wholeword.text.offensive import offensive_in
from wholeword.text.tokenizer import is_word
from wholeword.text.vocabulary import Vocabulary

MAX_SUGGESTIONS = 200
_LISTED_FACTOR = 3  # on the floor, where a word list makes an unknown word more suspect
_FILLING_FACTOR = 0.1  # on the floor: below that, and below the floor itself with a word list, its place stays empty

_COMPLETE_BOOST = 15  # on another case of the typed letters, where they are a whole word that is written so
_WIDEST_SEARCH = 1024


class _Form(NamedTuple):
    """One way to write a word."""

    log_prob: float
    word: str
    log_terms: list[float]  # of its base weight
    is_name: bool  # by its capitals
    is_trained: bool  # whether it stands for a training token


@dataclass(frozen=True)
class Suggestion:
    word: str
    probability: float  # given what was typed, summed over the word's case forms
    source: str  # "lexicon", "recent", "listed", "pretrained" or "spelled"


BY_PROBABILITY = Policy(offensive=True, invented_floor=0)  # for measuring the model itself


class _Answer(NamedTuple):
    suggestions: list[Suggestion]
    places: int  # with those that are left empty for want of a likely word, which no wider search would bring


def suggest(network: Network, request: Request, beam: int) -> list[Suggestion]:
    """`beam` fixes the distribution. Where it yields too few words, wider searches find more in the tail."""
    settings = network.settings
    typed, *_ = readings = readings_of(network, request, beam)
    if beam and (typed.query.letters or not settings.has("lexicon") or is_rescored(settings, typed.query)):
        typed.beam = beam_words(typed.query, beam)
        typed.rescored = candidates(settings, typed.query, typed.beam)
    reach = 1
    while (answer := _rank(network, readings, reach)).places < request.k:
        reach *= 4
        if 0 < reach * beam <= _WIDEST_SEARCH and not request.policy.known_only:
            typed.beam = typed.beam + _more_words(network, typed, beam * reach)
        elif not any(reading.has_more_known for reading in readings):
            break
    return answer.suggestions


def _more_words(network: Network, reading: Reading, width: int) -> list[str]:
    """A search that spends no places on words that are spaced the wrong way."""
    request = reading.request
    prefix, bans = " " if request.may_add_space else reading.query.prefix, np.zeros(network.vocabulary.alphabet.size)
    bans[SPACE] = IMPOSSIBLE
    return request.context.spelled.best(
        prefix, width, None if prefix else lambda rows, _: np.tile(bans, (len(rows), 1))
    )


def _others(network: Network, reading: Reading, reach: int) -> list[str]:
    """The words to weigh beside the rescored ones, each with its other known forms."""
    request, context, prefix = reading.request, reading.query.context, reading.query.prefix
    count = (request.k + 2 * (not reading.is_slip) if reading.query.letters else 2 * request.k + 6) * reach
    is_in_c = reading.rescored and count <= network.settings.shortlist
    known = reading.rescored if is_in_c else context.known(prefix, count)
    trained = WordList.of_training(network.vocabulary).best(prefix, count) if reading.asks_vocabulary else []
    listed = _listed_words(network, prefix, count) if reading.asks_vocabulary else []
    reading.has_more_known = count <= max(len(known), len(trained), len(listed))
    tokens = list(filter(request.accepts, dict.fromkeys(reading.beam + known + trained + listed)))
    others = (form for token in tokens for form in _other_forms(network, token, prefix))
    forms = [form for form in others if context.known_share(form) > 0]
    rescored = set(reading.rescored)
    return [token for token in dict.fromkeys(tokens + forms) if token not in rescored]


def _other_forms(network: Network, token: str, start: str) -> list[str]:
    """Those that begin with `start`, as the token does."""
    word = token.removeprefix(" ")
    if start[-1:].islower() and word.isascii() and word.isalpha() and word[1:].islower():
        return []  # the usual case, and ten times as fast
    forms = (token.removesuffix(word) + form for form in _forms_of(network, word))
    return [form for form in forms if form != token and form.startswith(start)]


def _forms_of(network: Network, word: str) -> list[str]:
    """In its usual cases, and with either apostrophe."""
    case = network.vocabulary.case
    cased = word, (small := case.lower(word)), case.title(small), case.upper(word)
    return list(dict.fromkeys(form for own in cased for form in (own, own.replace("'", "’"), own.replace("’", "'"))))


def _listed_words(network: Network, prefix: str, count: int) -> list[str]:
    """The commonest in the word lists, beginning as the prefix does."""
    if not (listed := network.vocabulary.listed):
        return []
    key = " " + key_of(prefix)
    return [prefix + word[len(key) :] for word in WordList.of_listed(listed).best(key, count)]


def _rank(network: Network, readings: list[Reading], reach: int) -> _Answer:
    request, others = readings[0].request, [_others(network, reading, reach) for reading in readings]
    weighed = [weigh(network, r.query, r.rescored, own) for r, own in zip(readings, others, strict=True)]
    log_odds = [own.log_prefix + math.log(r.weight) for r, own in zip(readings, weighed, strict=True)]
    totals, found = list(log_odds), []
    for reading, own, (log_probs, _, log_terms), log_odd in zip(readings, others, weighed, log_odds, strict=True):
        columns = reading.rescored + own, log_probs.tolist(), log_terms.T.tolist()
        for token, log_prob, terms in zip(*columns, strict=True):
            if request.accepts(token):
                word, is_own_case = reading.completed(token)
                if is_own_case and reading.weight < 1 and token == reading.query.prefix:
                    totals.append(log_odd + (log_prob := log_prob + math.log(_COMPLETE_BOOST)))
                found.append((log_odd + log_prob, word, terms, is_own_case, token in network.vocabulary.counts))
    log_total, merged = float(np.logaddexp.reduce(totals)), dict[str, list[_Form]]()
    for log_prob, word, terms, is_name, is_trained in found:
        form = _Form(max(log_prob - log_total, IMPOSSIBLE), word, terms, is_name, is_trained)
        merged.setdefault(fold(word), []).append(form)
    return _chosen(network, request, sorted(merged.values(), key=_probability, reverse=True))


def _chosen(network: Network, request: Request, ranked: list[list[_Form]]) -> _Answer:
    """The first k that the policy allows. An unlikely invented word is offered only if there is no other at all."""
    policy, context, vocabulary = request.policy, request.context, network.vocabulary
    floor = policy.invented_floor * network.settings.has("counts") * (_LISTED_FACTOR if vocabulary.listed else 1)
    chosen, spare, invented = list[Suggestion](), list[Suggestion](), 0
    for forms in ranked:
        if policy.is_blocked and any(policy.is_blocked(form.word) for form in forms):
            continue
        found = _merge(forms)
        is_listed = vocabulary.listed is not None and found.word in vocabulary.listed
        if not any(form.is_trained for form in forms):
            is_offensive = not policy.offensive and _is_offensive(vocabulary, found.word)
            is_likely = not policy.known_only and (found.probability >= floor or found.source == "pretrained")
            is_likely = is_likely and is_word(found.word)  # an emoji is not made up
            if (is_offensive or not (is_listed or is_likely)) and not is_written(network, context, found.word):
                spare += [found] * (is_word(found.word) and not is_offensive and not policy.known_only)
                continue
            is_invented = not is_listed and found.source == "spelled"
            takes_last = floor and is_invented and 0 < len(chosen) == invented == request.k - 1
            if takes_last and not is_written(network, context, found.word):  # that place is for a known word
                spare.append(found)
                continue
            invented += is_invented
        chosen.append(replace(found, source="listed") if is_listed and found.source == "spelled" else found)
        if len(chosen) == request.k:
            break
    filling = [own for own in spare if own.probability >= floor * (1 if vocabulary.listed else _FILLING_FACTOR)]
    offered = sorted((chosen + filling)[: request.k], key=lambda own: -own.probability)
    return _Answer(offered or spare[:1], len(chosen) + len(spare))


def _is_offensive(vocabulary: Vocabulary, word: str) -> bool:
    return offensive_in(vocabulary.likely_language, bool(vocabulary.language))(word)


def is_written(network: Network, context: Context, word: str) -> bool:
    """Whether the training text, the text so far or the learned words have it, in one of its usual forms."""
    tokens = [space + form for form in _forms_of(network, word) for space in (" ", "")]
    return (
        any(token in network.vocabulary.counts for token in tokens)
        or any(recent.share(token) > 0 for recent in context.named("recent") for token in tokens)
        or bool((context.spelled.scope.visible_hashes().view(np.int64) == [[hash_untrained(t)] for t in tokens]).any())
    )


def _probability(forms: list[_Form]) -> float:
    return min(1.0, sum([math.exp(form.log_prob) for form in forms]))


def _merge(forms: list[_Form]) -> Suggestion:
    """One suggestion for a word's forms, spelled as a name or else as the likeliest."""
    top, by_source = max(form.log_prob for form in forms), [0.0] * len(NAMES)
    word = max(forms, key=lambda form: (form.is_name, form.log_prob)).word
    for form in forms:
        largest = max(form.log_terms)
        terms = [math.exp(term - largest) for term in form.log_terms]
        scale = math.exp(form.log_prob - top) / sum(terms)
        by_source = [own + scale * term for own, term in zip(by_source, terms, strict=True)]
    return Suggestion(word, _probability(forms), NAMES[by_source.index(max(by_source))])
