"""Choose from n-best lists by score + weight · ln p + word_bonus · words, and tune those two on references."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from wholeword.decoding.histories import START
from wholeword.errors import WholewordError, check_installed
from wholeword.network.network import Network
from wholeword.pipelines.nbest import Utterance
from wholeword.pipelines.words import WordScorer
from wholeword.text.habits import Habits
from wholeword.text.tokens import cut

# Recognisers' scores come on any scale, so the weights span several orders of magnitude.
_WEIGHTS = [0.0, *(float(f"{weight:.2g}") for weight in np.geomspace(0.001, 100, 41))]
_BONUSES_BY_WEIGHT = range(-6, 10)
_USUAL_WEIGHT = 0.5


@dataclass(frozen=True)
class Weights:
    weight: float
    word_bonus: float

    @classmethod
    def given(cls, weight: float | None = None, word_bonus: float | None = None) -> "Weights":
        return cls(_USUAL_WEIGHT if weight is None else weight, word_bonus or 0.0)


@dataclass(frozen=True)
class Weighing:
    terms: np.ndarray  # [hypotheses, 3]: the recogniser's score, ln p, and the number of words

    def totals(self, weights: Weights) -> np.ndarray:
        return np.asarray(self.terms @ [1, weights.weight, weights.word_bonus])

    def best(self, weights: Weights) -> int:
        return int(self.totals(weights).argmax())


def weigh_lists(network: Network, utterances: Sequence[Utterance], weights: Weights, carry: bool) -> list[Weighing]:
    """With `carry`, what `weights` choose is the context of the next utterance of the same document."""
    written = Habits.of(Counter(token for utterance in utterances for text in utterance.texts for token in cut(text)))
    scorer, weighings, history, document = WordScorer(network, written), [], START, None
    for utterance in utterances:
        sentences = [text.split() for text in utterance.texts]
        steps = scorer.sentences(history if carry and utterance.document == document else START, sentences)
        terms = utterance.first_pass(), [log_prob for log_prob, _ in steps], list(map(len, sentences))
        weighings.append(Weighing(np.column_stack(terms)))
        history, document = steps[weighings[-1].best(weights)][1], utterance.document
    return weighings


class Errors:
    """Each hypothesis's edits against its reference, in words or in characters."""

    def __init__(self, utterances: Sequence[Utterance], by_character: bool = False) -> None:
        check_installed("jiwer", "an error rate", "run pip install jiwer")
        import jiwer

        def edits(reference: str, text: str) -> int:
            if not reference:
                return len(text if by_character else text.split())
            found = jiwer.process_characters(reference, text) if by_character else jiwer.process_words(reference, text)
            return found.substitutions + found.deletions + found.insertions

        references = [" ".join((utterance.reference or "").split()) for utterance in utterances]
        self._size = sum(len(reference if by_character else reference.split()) for reference in references)
        if not self._size:
            raise WholewordError("the references have no words; give some that do")
        self._edits = [
            [edits(reference, " ".join(text.split())) for text in utterance.texts]
            for reference, utterance in zip(references, utterances, strict=True)
        ]

    def rate(self, weighings: Sequence[Weighing], weights: Weights) -> float:
        return sum(edits[w.best(weights)] for edits, w in zip(self._edits, weighings, strict=True)) / self._size

    def oracle(self) -> float:
        return sum(map(min, self._edits)) / self._size

    def tuned(self, weighings: Sequence[Weighing], weight: float | None, word_bonus: float | None) -> Weights:
        """The best of a grid, for whichever is None. A tie goes to the one with the best neighbours."""
        weights = _WEIGHTS if weight is None else [weight]
        ratios = _BONUSES_BY_WEIGHT if word_bonus is None else [0]
        grid = [Weights(w, word_bonus or round(w * ratio, 4)) for w, ratio in product(weights, ratios)]
        rates = np.array([self.rate(weighings, point) for point in grid]).reshape(len(weights), -1)
        around = np.lib.stride_tricks.sliding_window_view(np.pad(rates, 1, "edge"), (3, 3)).mean((2, 3))
        return grid[int(np.lexsort((around.ravel(), rates.ravel()))[0])]
