"""A language model for pyctcdecode: `from wholeword.ctc import build_ctcdecoder`."""

import os
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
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
from wholeword.text.tokenizer import tokenize
from wholeword.text.vocabulary import Vocabulary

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
    """pyctcdecode's AbstractLanguageModel. A word scores alpha · ln p + beta."""

    order = 4  # `decode` merges beams that agree on their last order − 1 words

    def __init__(
        self, labels: Sequence[str], model: Model, alpha: float = ALPHA, beta: float = BETA, score_boundary: bool = True
    ) -> None:
        self.alpha, self.beta, self.score_boundary = alpha, beta, score_boundary
        characters = {c for label in labels if not _SPECIAL_LABEL.fullmatch(label) for c in label}
        _check_labels(characters, model.network.vocabulary)
        has_small, has_capitals = any(map(str.islower, characters)), any(map(str.isupper, characters))
        written = Conventions(has_small, has_capitals, has_punctuation=bool(characters & set(".,。，،।")))
        self._scorer = WordScorer(model.network, written)
        self._unigrams = model.network.vocabulary.unigrams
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
        return self.alpha * log_prob + self.beta * bool(word), State(history)

    def score_partial_token(self, partial_token: str) -> float:
        """What the finished word can expect with no context, so that finished and unfinished words compete fairly."""
        *whole, last = tokenize(unicodedata.normalize("NFC", partial_token)) or [""]
        return self.alpha * (sum(map(self._unigrams.log_prob, whole)) + self._unigrams.log_prefix(last)) + self.beta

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


def _check_labels(characters: Collection[str], vocabulary: Vocabulary) -> None:
    writable, letters = set(fold("".join(characters))), Counter[str]()
    for token, count in vocabulary.counts.items():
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
