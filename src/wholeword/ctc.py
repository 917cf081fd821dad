"""A language model for pyctcdecode: `from wholeword.ctc import build_ctcdecoder`."""

import os
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn, Self

import regex

from wholeword.errors import WholewordError, check_installed
from wholeword.inference.histories import START, History
from wholeword.model import Model, load
from wholeword.speech.word_scorer import WordScorer
from wholeword.text.case import fold
from wholeword.text.conventions import Conventions
from wholeword.text.tokenizer import is_unspaced
from wholeword.text.unigrams import Unigrams

# Every word costs alpha · ln p, so without a bonus words are run together wherever a space is in doubt.
ALPHA = 0.7
BETA = 1.5

_SPECIAL_LABEL = regex.compile(r"<.+>|\[.+\]")
_FEW_MISSING, _MOST_MISSING = 0.03, 0.5  # shares of the training text's letters that no label can write


@dataclass(frozen=True)
class State:
    history: History

    def get_mp_safe_state(self) -> Self:
        return self


class LanguageModel:
    """pyctcdecode's AbstractLanguageModel. A word scores alpha · ln p + beta, as does a letter with no spaces."""

    order = 4  # `decode` merges beams that agree on their last order − 1 words

    def __init__(
        self, labels: Sequence[str], model: Model, alpha: float = ALPHA, beta: float = BETA, score_boundary: bool = True
    ) -> None:
        self.alpha, self.beta, self.score_boundary = alpha, beta, score_boundary
        characters = {c for label in labels if not _SPECIAL_LABEL.fullmatch(label) for c in label}
        has_small, has_capitals = any(map(str.islower, characters)), any(map(str.isupper, characters))
        written = Conventions(has_small, has_capitals, has_punctuation=bool(characters & set(".,。，،।")))
        self._scorer, vocabulary = WordScorer(model.network, written), model.network.vocabulary
        self._tokenize, counts = vocabulary.tokenizer.tokenize, Counter[str]()
        for token, count in vocabulary.counts.items():
            counts[vocabulary.case.upper(token) if has_capitals and not has_small else token] += count
        _check_labels(characters, counts)
        self._unigrams = Unigrams(counts, vocabulary.listed, vocabulary.listed_weight)
        # The last frame asks again, and so does a search for weights.
        self._step = lru_cache(1 << 14)(self._scorer.step)
        self._end = lru_cache(1 << 10)(self._scorer.end)

    def get_start_state(self) -> State:
        return State(START if self.score_boundary else ())

    def score(self, prev_state: State, word: str, is_last_word: bool = False) -> tuple[float, State]:
        """The word is empty where an utterance ends on a space."""
        log_prob, history = self._step(prev_state.history, word) if word else (0.0, prev_state.history)
        if is_last_word and self.score_boundary:
            log_prob += self._end(history)[0]
        return self.alpha * log_prob + self.beta * (sum(map(is_unspaced, self._tokenize(word))) or bool(word)), State(
            history
        )

    def score_partial_token(self, partial_token: str) -> float:
        """What the finished word can expect with no context, so that finished and unfinished words compete fairly."""
        *whole, last = self._tokenize(unicodedata.normalize("NFC", partial_token)) or [""]
        return self.alpha * (sum(map(self._unigrams.log_prob, whole)) + self._unigrams.log_prefix(last)) + self.beta

    def score_letters(self, prev_state: State, partial_token: str) -> float:
        """For a script without spaces, whose letters are tokens: their score in context, before any space has come."""
        total, history = 0.0, prev_state.history
        for token in self._tokenize(unicodedata.normalize("NFC", partial_token)):
            log_prob, history = self._step(history, token)
            total += self.alpha * log_prob + self.beta * is_unspaced(token)
        return total

    def reset_params(self, **params: Any) -> None:
        for name in ("alpha", "beta", "score_boundary"):
            if params.get(name) is not None:
                setattr(self, name, params[name])

    def save_to_dir(self, filepath: str) -> NoReturn:
        raise NotImplementedError("pyctcdecode can only load KenLM's files; keep the model, and build the decoder anew")


def build_ctcdecoder(
    labels: Sequence[str],
    kenlm_model_path: Model | str | os.PathLike[str] | None = None,
    unigrams: Collection[str] | None = None,
    alpha: float = ALPHA,
    beta: float = BETA,
    unk_score_offset: float = 0.0,
    lm_score_boundary: bool = True,
) -> Any:
    """pyctcdecode's function of this name, for a wholeword model or its path.

    No word is unknown, so `unigrams` and `unk_score_offset` change nothing.
    """
    check_installed("pyctcdecode", "CTC decoding", "run pip install --no-deps pyctcdecode pygtrie")
    from pyctcdecode import Alphabet, BeamSearchDecoderCTC

    from wholeword.speech.ctc_search import Decoder

    model = load(kenlm_model_path) if isinstance(kenlm_model_path, str | os.PathLike) else kenlm_model_path
    alphabet = Alphabet.build_alphabet(list(labels))
    if model is None:
        return BeamSearchDecoderCTC(alphabet)
    return Decoder(alphabet, LanguageModel(labels, model, alpha, beta, lm_score_boundary))


def _check_labels(characters: Collection[str], counts: Mapping[str, int]) -> None:
    writable, letters = set(fold("".join(characters))), Counter[str]()
    for token, count in counts.items():
        for letter in filter(str.isalpha, fold(token)):
            letters[letter] += count
    missing = [
        letter
        for letter, _ in letters.most_common()
        if letter not in writable and not writable.issuperset(unicodedata.normalize("NFD", letter))
    ]
    share = sum(letters[letter] for letter in missing) / max(1, letters.total())
    message = (
        f"the labels cannot write {share:.0%} of the letters in the model's training text, such as "
        f"{' '.join(missing[:5])}; train on text that is written with the labels' letters"
    )
    if share > _MOST_MISSING:
        raise WholewordError(message)
    if share > _FEW_MISSING:
        warnings.warn(message, stacklevel=4)
