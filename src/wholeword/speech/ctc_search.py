"""pyctcdecode 0.5.0's beam search, mended for a model under which every word, finished or not, has a cost."""

from itertools import groupby
from typing import Any

import numpy as np
from pyctcdecode import BeamSearchDecoderCTC

from wholeword.text.tokenizer import is_unspaced

SURE = 0.8  # a word is clear if each of its labels is this likely in some frame

_NEVER = -1000.0  # finite, since pyctcdecode subtracts scores
_WORD_START = "▁"  # in an alphabet of word pieces
_PARTIAL_WORD = 2  # its place in a beam, whose score comes last


class Decoder(BeamSearchDecoderCTC):  # type: ignore[misc]
    def _decode_logits(self, logits: np.ndarray, *args: Any, **options: Any) -> Any:
        """Saying less is always likelier, so the model may respell a clear word but not leave out any of it."""
        labels, logits = self._alphabet.labels, logits.copy()
        silent = [index for index, label in enumerate(labels) if not label.strip(" " + _WORD_START)]
        logits[np.ix_(_clear_frames(logits, labels), silent)] = _NEVER
        return super()._decode_logits(logits, *args, **options)

    def _get_lm_beams(
        self, beams: Any, hotword_scorer: Any, states: Any, estimates: Any, *args: Any, **options: Any
    ) -> Any:
        """The start of a hotword pays the model like any other. Its bonus keeps it in the beam, but never puts it
        ahead of the best, where it would prune the right word and then turn out not to be the hotword.
        """
        scored = super()._get_lm_beams(beams, _Finished(hotword_scorer), states, estimates, *args, **options)
        for place, beam in enumerate(scored):
            if not (letters := beam[_PARTIAL_WORD]).isascii() and any(map(is_unspaced, letters)):
                in_context = self._language_model.score_letters(states[beam[0], False][2], letters)
                scored[place] = *beam[:-1], beam[-1] - estimates[letters] + in_context
        if "" not in hotword_scorer:  # there are none
            return scored
        scored.sort(key=lambda beam: -beam[-1])  # so that those lifted to the best stay in order
        best, bonus = scored[0][-1], hotword_scorer.score_partial_token
        return [(*beam[:-1], min(best, beam[-1] + bonus(beam[_PARTIAL_WORD]))) for beam in scored]


class _Finished:
    """A hotword scorer that knows only whole words."""

    def __init__(self, hotword_scorer: Any) -> None:
        self.score = hotword_scorer.score

    def __contains__(self, partial_word: str) -> bool:
        return False


def _clear_frames(log_probs: np.ndarray, labels: list[str]) -> list[int]:
    """The surest frame of each label of each clear word on the likeliest path."""
    best, peaks = log_probs.argmax(1), log_probs.max(1)
    words: list[list[int]] = [[]]
    for index, frames in groupby(range(len(best)), best.__getitem__):
        if labels[index].startswith((" ", _WORD_START)) or is_unspaced(labels[index]):
            words.append([])
        if labels[index].strip(" " + _WORD_START):
            words[-1].append(max(frames, key=peaks.__getitem__))
    return [frame for word in words if (peaks[word] >= np.log(SURE)).all() for frame in word]
