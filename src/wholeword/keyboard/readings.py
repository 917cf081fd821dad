"""What the typed letters may be the start of: themselves, another case, half a syllable, a word after "l'", a slip."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from wholeword.inference.dynamic_vocabulary import Context, Query
from wholeword.keyboard.known_prefixes import KnownPrefixes
from wholeword.keyboard.slips import OTHER_FORM, meanings, spacings
from wholeword.network.network import Network
from wholeword.text.case import fold, with_final_sigma
from wholeword.text.hangul import is_hangul, keys_of
from wholeword.text.sorted_words import branches
from wholeword.text.tokenizer import is_blank, is_emoji, is_word, shared_length
from wholeword.text.vocabulary import Vocabulary

INVENTED_FLOOR = 0.01  # an invented word less likely than this gives way to any known one

_NEGLIGIBLE = 3e-3  # a reading's worth, against that of the best
_MOST_READINGS = 8
_ELIDED = 0.5  # the chance that the word after an elided article is one that never came after it
_LONGEST_ARTICLE = 7  # with its apostrophe, as in "lorsqu'"
_SHORTEST_NAME = 4


@dataclass(frozen=True)
class Policy:
    """Which words may be offered."""

    known_only: bool = False
    fuzzy: bool = False
    offensive: bool = False
    invented_floor: float = INVENTED_FLOOR
    is_blocked: Callable[[str], bool] | None = None


@dataclass(frozen=True)
class Request:
    context: Context
    previous: str  # the last finished token
    prefix: str  # the start of the next token
    word: str  # the word so far
    k: int
    policy: Policy = field(default_factory=Policy)
    names: Container[str] = ()  # holds a token with a space if the person has written it so inside a sentence
    shouts: bool = False  # whether caps lock seems to be on

    @property
    def may_add_space(self) -> bool:
        """Straight after punctuation the next word may still get its space; elsewhere that would be a new token."""
        return not (self.prefix or self.word or is_blank(self.previous))

    def accepts(self, token: str) -> bool:
        is_spaced_right = bool(self.prefix) or self.may_add_space or not token.startswith(" ")
        return is_spaced_right and (is_word(token) or is_emoji(token))


@dataclass
class Reading:
    """One way to read a request's letters, and the candidates under it."""

    request: Request
    query: Query
    weight: float
    is_slip: bool = False
    asks_vocabulary: bool = False  # whether the commonest training words with the prefix are candidates too
    article: str = ""  # the start of the word so far, which the query leaves out
    stand_in: int = 0  # letters at the start of the query that take its place
    has_more_known: bool = False
    beam: list[str] = field(default_factory=list)
    rescored: list[str] = field(default_factory=list)

    def completed(self, token: str) -> tuple[str, bool]:
        """The word to offer for a token, and whether it has capitals of its own that were not typed."""
        request, prefix = self.request, self.query.prefix
        typed, letters = request.word[len(self.article) :], prefix.removeprefix(" ")[self.stand_in :]
        case, rest = request.context.spelled.network.vocabulary.case, token[len(prefix) :].removeprefix(" ")
        if request.word != request.prefix.removeprefix(" "):  # the token is the end of a long word
            return request.word + rest, False
        word, is_own_case = letters + rest, False
        if request.shouts or (len(typed) > 1 and typed.isupper() and not (letters == typed and self._is_known(token))):
            word = typed + case.upper(rest) if fold(typed) == fold(letters) else case.upper(word)
        elif letters != typed or not typed:
            is_own_case = (
                word != case.lower(word) and (not typed or typed != word[: len(typed)]) and _is_name(request, word)
            )
            if not is_own_case and typed:
                rest = case.lower(rest) if word.isupper() and typed != letters else rest
                word = typed + rest if fold(typed) == fold(letters) else case.lower(word)
                word = case.title(word) if typed[0].isupper() else word
        return self.article + (with_final_sigma(word) if rest else word), is_own_case and bool(typed)

    def _is_known(self, token: str) -> bool:
        context = self.request.context
        return token in context.spelled.network.vocabulary.counts or context.known_share(token) > 0


def is_shouting(vocabulary: Vocabulary, before: Sequence[str], word: str) -> bool:
    """The line's last two words are in capitals, and one of them is no abbreviation."""
    if word != word.upper():
        return False
    line = before[max((at + 1 for at, token in enumerate(before) if token == "\n"), default=0) :]
    last = [token.strip() for token in line if token != token.lower() or token != token.upper()][-2:]
    is_loud = (
        len(own) > 1 and vocabulary.count_of(vocabulary.case.lower(own)) > vocabulary.count_of(own) for own in last
    )
    return all(own.isupper() for own in last) and (any(is_loud) or sum(len(own) > 1 for own in last) > 1)


def readings_of(network: Network, request: Request, beam: int) -> list[Reading]:
    """The likeliest comes first, and gets the beam."""
    context, policy, vocabulary = request.context, request.policy, network.vocabulary
    typed = Reading(request, Query(context, request.prefix), 1.0)
    prefers_known = policy.invented_floor > 0 and beam > 0 and network.settings.has("counts")
    typed.asks_vocabulary = policy.known_only or (prefers_known and bool(typed.query.letters))
    if not request.word or request.word != request.prefix.removeprefix(" "):
        return [typed]

    known = KnownPrefixes(context, vocabulary, spells=bool(beam))
    weights = _other_prefixes(request, vocabulary, known.lists)
    worths = {prefix: weight * known.worth(prefix) for prefix, weight in weights.items()}
    own_worth = known.worth(request.prefix) if worths else 0
    least = _NEGLIGIBLE * max([own_worth, *worths.values()])
    readings = [typed]
    for prefix in sorted(worths, key=worths.__getitem__, reverse=True)[:_MOST_READINGS]:
        if worths[prefix] > least:
            readings.append(Reading(request, Query(context, prefix), weights[prefix], False, typed.asks_vocabulary))
    if len(readings) > 1 and not own_worth and network.settings.has_step_crf:
        readings[:2] = readings[1], typed

    readings += _beside_apostrophe(request, vocabulary, known.worth)
    if policy.fuzzy:
        meant = meanings(context, vocabulary, request.prefix, [reading.query.prefix for reading in readings])
        readings += [Reading(request, Query(context, prefix), chance, True, True) for prefix, chance in meant.items()]
    return readings


def _beside_apostrophe(request: Request, vocabulary: Vocabulary, worth: Callable[[str], float]) -> list[Reading]:
    """After "l'" comes any word. After a name that has had no ending, come those of the name most like it."""
    cut, context = fold(request.word).rfind("'") + 1, request.context
    head, rest, start = (
        request.word[:cut],
        request.word[cut:],
        request.prefix[: len(request.prefix) - len(request.word) + cut],
    )
    if cut > _SHORTEST_NAME and head[0].isupper() and not worth(start) and vocabulary.inflected_names:
        other = max(vocabulary.inflected_names, key=lambda name: shared_length(name[-2::-1], head[-2::-1]))
    elif 0 < cut <= _LONGEST_ARTICLE and rest:
        other = " "
    else:
        return []
    rest = rest if worth(other + rest) else vocabulary.case.lower(rest)
    if not worth(other + rest):
        return []
    own, others = context.log_mass(start), context.log_mass(other)
    weight = _ELIDED * math.exp(min(max(own - others, -50), 0))
    return [Reading(request, Query(context, other + rest), weight, False, True, head, len(other.removeprefix(" ")))]


def _other_prefixes(request: Request, vocabulary: Vocabulary, lists: Sequence[Sequence[str]]) -> dict[str, float]:
    """That some known word has, each with the chance that it would be typed so. None begins with another."""
    typed, found = request.word, dict[str, float]()
    spaces = spacings(request.prefix)
    other_case = 1.0 if request.shouts else OTHER_FORM
    for words in lists:
        for space, chance in spaces.items():
            if is_hangul(typed[-1]):
                found |= dict.fromkeys(_with_same_keys(words, space + typed[:-1], keys_of(typed[-1])), chance)
            else:
                variants = vocabulary.case.variants(words, space, typed).items()
                found |= {prefix: chance * (1.0 if is_same else other_case) for prefix, is_same in variants}
    found.pop(request.prefix, None)
    return found


def _with_same_keys(words: Sequence[str], stem: str, keys: tuple[str, ...]) -> list[str]:
    """A last syllable may gain more keys, or lose its last consonant to the next."""
    found = []
    for letter, _ in branches(words, stem):
        own = keys_of(letter)
        if own[: len(keys)] == keys:
            found.append(stem + letter)
        elif own == keys[:-1]:
            found += _with_same_keys(words, stem + letter, keys[-1:])
    return found


def _is_name(request: Request, word: str) -> bool:
    """Whether its capitals are its own, and no sentence's or shout's."""
    vocabulary = request.context.spelled.network.vocabulary
    if (small := vocabulary.case.lower(word)) == word:
        return False
    if own := vocabulary.count_of(word):
        others = {small, vocabulary.case.title(small)} - {word}
        return own > max(map(vocabulary.count_of, others)) and word not in vocabulary.openers
    if vocabulary.count_of(small) or " " + small in request.names or not request.context.known_share(" " + word):
        return False
    return word[1:] != small[1:] or " " + word in request.names or small not in (vocabulary.listed or ())
