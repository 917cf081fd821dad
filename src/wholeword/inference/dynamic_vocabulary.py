"""The dynamic vocabulary: every source of the next word in one context h, and the candidates C that they propose."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, get_args

import numpy as np

from wholeword.inference.sources.pretrained import PretrainedWords
from wholeword.inference.sources.source import Name, Source, WordList
from wholeword.inference.sources.speller import SpelledWords
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.settings import Settings

NAMES: tuple[Name, ...] = get_args(Name)


class Exact(NamedTuple):
    """A pretrained model's words with all their pieces, where its lists know only the first."""

    words: PretrainedWords
    log_share: float

    def log_weights(self, words: Sequence[str], prefix: str) -> list[float]:
        return [self.log_share + own for own in (*self.words.log_probs(words), self.words.log_mass(prefix))]


@dataclass
class Context:
    lists: tuple[WordList, ...]
    spelled: SpelledWords
    log_scale: float  # from a logit of the network's to a log weight
    exact: Exact | None = None
    _known_shares: dict[str, float] = field(default_factory=dict, init=False)

    @property
    def sources(self) -> tuple[Source, ...]:
        return *self.lists, self.spelled

    def beside(self, words: WordList, scale: float) -> "Context":
        """With one more list, for which all the others make room."""
        lists, log_scale = tuple(own.with_shares(own.shares * scale) for own in self.lists), math.log(scale)
        spelled = replace(self.spelled, log_share=self.spelled.log_share + log_scale)
        exact = self.exact and self.exact._replace(log_share=self.exact.log_share + log_scale)
        return Context((*lists, words), spelled, self.log_scale + log_scale, exact)

    def named(self, name: Name) -> Iterator[WordList]:
        return (words for words in self.lists if words.name == name)

    def own_words(self) -> Iterator[Sequence[str]]:
        """The sorted words of each list that is not over the training vocabulary."""
        return (own.words for own in self.lists if own.words is not self.spelled.network.vocabulary.words)

    def log_terms(self, prefix: str, words: Sequence[str], is_exact: bool = False) -> np.ndarray:
        """[NAMES, words + 1]: the terms of u(w) for each word, and last of u(p…), the weight of all that begin so."""
        terms: dict[Name, Sequence[float] | np.ndarray] = {}
        for source in self.sources:
            own = source.log_weights(words, [prefix])
            terms[source.name] = np.logaddexp(terms[source.name], own) if source.name in terms else own
        if is_exact and self.exact and prefix in ("", " "):
            terms["pretrained"] = self.exact.log_weights(words, prefix)
        return np.array([terms.get(name, [IMPOSSIBLE] * (len(words) + 1)) for name in NAMES])

    def log_mass(self, prefix: str) -> float:
        """log u(p…)"""
        return float(np.logaddexp.reduce(self.log_terms(prefix, [])[:, 0]))

    def known(self, prefix: str, count: int) -> list[str]:
        """The weightiest listed words that begin with a prefix."""
        words = {word for source in self.lists for word in source.best(prefix, count)}
        return [word for _, word in sorted([(-self.known_share(word), word) for word in words])[:count]]

    def known_share(self, word: str) -> float:
        if (share := self._known_shares.get(word)) is None:
            share = self._known_shares[word] = sum([source.share(word) for source in self.lists], 0.0)
        return share

    def known_total(self, prefix: str) -> float:
        return sum([source.total(prefix) for source in self.lists], 0.0)


class Query(NamedTuple):
    context: Context
    prefix: str = ""  # the start of the token, with its space
    is_exact: bool = False  # whether a pretrained model may take more steps, which it can before the first letter

    @property
    def letters(self) -> str:
        """What C depends on. A space alone is no letter, so that suggestions after it agree with scoring."""
        return "" if self.prefix == " " else self.prefix


def is_rescored(settings: Settings, query: Query) -> bool:
    """Whether a beam's words make a C of their own. Before the first letter a full model's beam would be all cost."""
    return settings.has_beam_crf and (settings.method == "crf" or bool(query.letters))


def beam_words(query: Query, width: int) -> list[str]:
    found = query.context.spelled.best(query.letters, width) if width else []
    return [word for word in found if word.startswith(query.prefix)]


def candidates(settings: Settings, query: Query, beam: list[str] | None = None) -> list[str]:
    """C(h, p): the speller's beam, by default the model's own, and the weightiest listed words."""
    if not is_rescored(settings, query):
        return []
    beam = beam_words(query, settings.beam) if beam is None else beam
    return list(dict.fromkeys(beam + query.context.known(query.prefix, settings.shortlist)))
