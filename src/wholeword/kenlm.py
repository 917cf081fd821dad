"""KenLM's Python API over a wholeword model: `from wholeword import kenlm`. Scores are log₁₀."""

import math
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from wholeword.counts.cache import Scopes
from wholeword.counts.phrases import LONGEST, PHRASES, hash_phrases
from wholeword.errors import WholewordError
from wholeword.inference.histories import START, History, extended
from wholeword.model import load
from wholeword.speech.word_scorer import WordScorer
from wholeword.text.conventions import Conventions

_BEGIN, _END, _UNKNOWN = _SPECIAL = "<s>", "</s>", "<unk>"
_WORD = re.compile(r"\S+", re.ASCII)  # a no-break space does not cut, in KenLM either
_FEWEST_TO_JUDGE = 4  # words


class LoadError(WholewordError, OSError):
    """KenLM's callers catch OSError."""


class LoadMethod(IntEnum):
    LAZY = 0
    POPULATE_OR_LAZY = 1
    POPULATE_OR_READ = 2
    READ = 3
    PARALLEL_READ = 4


class ARPALoadComplain(IntEnum):
    ALL = 0
    EXPENSIVE = 1
    NONE = 2


@dataclass
class Config:
    """KenLM's three settings change nothing here.

    `transcripts` says that the text has one case and no punctuation. With `cache`, what it repeats becomes cheap.
    """

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL
    transcripts: bool = False
    cache: bool = False


@dataclass(order=True, unsafe_hash=True)
class State:
    """The tokens so far. The model overwrites it in place."""

    _history: History = ()


@dataclass(frozen=True)
class FullScoreReturn:
    log_prob: float
    ngram_length: int
    oov: bool


class Model:
    order = LONGEST + 1  # of the longest counted phrase; the network looks much further back

    def __init__(self, path: str | bytes | os.PathLike[str], config: Config | None = None) -> None:
        self.path, self._config = os.path.abspath(os.fsencode(path)), config or Config()
        written = Conventions(has_capitals=False, has_punctuation=False) if self._config.transcripts else None
        try:
            self._network = load(os.fsdecode(self.path)).network
            self._scorer = WordScorer(self._network if self._config.cache else self._network.without_cache, written)
        except WholewordError as error:
            raise LoadError(str(error)) from error

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        return sum(self._scores(_words(sentence, eos), bos), 0.0)

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        words, history = _words(sentence, eos), START if bos else ()
        for word, log_prob in zip(words, self._scores(words, bos), strict=True):
            yield log_prob, self._ngram_length(history, word), word not in self
            history = extended(history, self._tokens(history, word))[-LONGEST - 1 :]

    def perplexity(self, sentence: str | bytes) -> float:
        exponent = -self.score(sentence) / len(_words(sentence, True))
        return 10.0**exponent if exponent < 308 else math.inf

    def BeginSentenceWrite(self, state: State) -> None:
        state._history = START

    def NullContextWrite(self, state: State) -> None:
        state._history = ()

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        log_prob, out_state._history = self._step(in_state._history, _text(word))
        return log_prob / math.log(10)

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        length = self._ngram_length(in_state._history, _text(word))
        return FullScoreReturn(self.BaseScore(in_state, word, out_state), length, word not in self)

    def has_seen(self, word: str | bytes) -> bool:
        """Whether the training text had this word, in any case. KenLM answers that with `in`."""
        return self._network.vocabulary.has_seen(_text(word))

    def __contains__(self, word: str | bytes) -> bool:
        """Every word has a probability of its own, so no caller should add a penalty for it."""
        return _text(word) != _UNKNOWN

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self._config)

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"

    def _scores(self, words: list[str], bos: bool) -> list[float]:
        self._check_case([word for word in words if word not in _SPECIAL])
        history, found = START if bos else (), []
        for is_special, run in groupby(words, _SPECIAL.__contains__):
            if not is_special:
                log_probs, history = self._scorer.along(history, list(run))
                found += log_probs
            for word in run if is_special else ():
                log_prob, history = self._step(history, word)
                found.append(log_prob)
        return [log_prob / math.log(10) for log_prob in found]

    def _step(self, history: History, word: str) -> tuple[float, History]:
        if word == _BEGIN:
            return 0.0, START
        if word == _END:
            return self._scorer.end(history)
        return self._scorer.unknown(history) if word in (_UNKNOWN, "") else self._scorer.step(history, word)

    def _tokens(self, history: History, word: str) -> list[str]:
        return ["\n"] if word in (_BEGIN, _END) else self._scorer.tokens_of(history, word)

    def _ngram_length(self, history: History, word: str) -> int:
        """The words in the longest phrase that the n-grams hold with this word's first token, itself included."""
        ngrams, tail, tokens = self._network.ngrams, history[-LONGEST:], self._tokens(history, word)
        if not (ngrams and tail and tokens):
            return 1
        numbers, scope = self._network.vocabulary.tokens([*tail, tokens[0]]), Scopes.blank(1)
        phrases = hash_phrases(np.pad(numbers.keys, (LONGEST - len(tail), 0)), np.array([len(tail)]))
        amounts = ngrams.amounts(ngrams.find(phrases, scope)[0], scope, numbers.ids[-1:]).reshape(len(PHRASES), -1)
        length = max((n for n, own in zip(PHRASES, amounts, strict=True) if own.any() and n <= len(tail)), default=0)
        pairs = list(pairwise(("", *history[-LONGEST - 1 :])))[-length:] if length else []
        return 1 + sum(token[0].isspace() or before == "\n" for before, token in pairs)

    def _check_case(self, words: list[str]) -> None:
        is_shouted = len(words) >= _FEWEST_TO_JUDGE and "".join(words).isupper()
        if is_shouted and not self._config.transcripts and self._network.vocabulary.conventions.has_small_letters:
            advice = "for transcripts, load it with kenlm.Config(transcripts=True)"
            warnings.warn(f"this text is all in capitals and the model's was not; {advice}", stacklevel=3)


class LanguageModel(Model):
    pass


def _text(text: str | bytes) -> str:
    return text.decode("utf-8", "surrogateescape") if isinstance(text, bytes) else text


def _words(sentence: str | bytes, eos: bool) -> list[str]:
    return _WORD.findall(_text(sentence)) + [_END] * bool(eos)
