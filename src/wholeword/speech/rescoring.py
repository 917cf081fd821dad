"""Choose from n-best lists by score + weight · ln p + word_bonus · words, and tune those two on references."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

import numpy as np
import regex

from wholeword.errors import WholewordError, check_installed
from wholeword.inference.histories import START
from wholeword.io.nbest import Utterance
from wholeword.network.network import Network
from wholeword.speech.word_scorer import WordScorer
from wholeword.text.case import fold, key_of
from wholeword.text.conventions import Conventions
from wholeword.text.tokenizer import is_word, tokenize

# Recognisers' scores come on any scale, so the weights span several orders of magnitude.
_WEIGHTS = [0.0, *(float(f"{weight:.2g}") for weight in np.geomspace(0.001, 100, 41))]
_BONUSES_BY_WEIGHT = range(-6, 10)
_USUAL_WEIGHT = 0.5  # for scores that are log probabilities
_CONTEXT_WEIGHT = 0.1  # times the usual gap between the two best scores
_MISSPELLING = 0.4  # how much more often the disputed words are unseen than the agreed ones, if letters are guessed
_ENOUGH_DISPUTED = 20

_UNKNOWN = regex.compile(r"(?i)[<\[](?:unk|oov)[>\]]|⁇")
# Such as <sil>, [noise], {breath}, ++UM++, !SIL and %HESITATION.
_MARKER = regex.compile(r"<[^<>\s]+>|\[[\p{L}_ -]+\]|\{[\p{L}_-]+\}|\+\+\w+\+\+|(?<!\S)[!%]\p{L}+(?!\S)")
_NOT_SPOKEN = regex.compile(r"\p{P}+")


@dataclass(frozen=True)
class Weights:
    weight: float
    word_bonus: float | None  # with none to pay for words, a hypothesis that leaves some out cannot be chosen
    context_only: bool = False  # weigh ln p less what the same words have with no context


def safe_weights(network: Network, utterances: Sequence[Utterance], word_bonus: float | None = None) -> Weights:
    """For lists with no references. Scores may be means over tokens, so the gaps between rivals give the scale.

    A recogniser that offers real words knows which are common, and to count that again trades rare words for them.
    """
    distinct = (np.unique(utterance.first_pass()) for utterance in utterances)
    if not (gaps := [scores[-1] - scores[-2] for scores in distinct if len(scores) > 1]):
        return Weights(_USUAL_WEIGHT, word_bonus)
    context_only = not _misspells(network, utterances)
    weight = np.median(gaps) * (_CONTEXT_WEIGHT if context_only else 1)
    return Weights(min(_USUAL_WEIGHT, float(f"{weight:.2g}")), word_bonus, context_only)


@dataclass(frozen=True)
class Weighing:
    terms: np.ndarray  # [hypotheses, 4]: the recogniser's score, ln p, the number of words, ln p with no context
    leaves_out: np.ndarray  # [hypotheses]: whether it lacks something that the recogniser's choice has

    def totals(self, weights: Weights) -> np.ndarray:
        return np.asarray(
            self.terms @ [1, weights.weight, weights.word_bonus or 0, -weights.weight * weights.context_only]
        )

    def best(self, weights: Weights) -> int:
        return int(np.where(self.leaves_out & (weights.word_bonus is None), -np.inf, self.totals(weights)).argmax())


def weigh_lists(network: Network, utterances: Sequence[Utterance], weights: Weights, carry: bool) -> list[Weighing]:
    """With `carry`, what `weights` choose is the context of the next utterance of the same document."""
    scorer, weighings, history, document = WordScorer(network, _conventions(utterances)), [], START, None
    for utterance in utterances:
        sentences = list(map(_words, utterance.texts))
        steps = scorer.sentences(history if carry and utterance.document == document else START, sentences)
        terms = utterance.first_pass(), [log_prob for log_prob, _ in steps], list(map(len, sentences))
        alone = [sum(map(network.vocabulary.unigrams.log_prob, _folded(text))) for text in utterance.texts]
        first = sentences[int(np.argmax(terms[0]))]
        leaves_out = np.array([_leaves_out(first, words) for words in sentences])
        weighings.append(Weighing(np.column_stack([*terms, alone]), leaves_out))
        history, document = steps[weighings[-1].best(weights)][1], utterance.document
    return weighings


def _conventions(utterances: Sequence[Utterance]) -> Conventions:
    texts = (_MARKER.sub(" ", text) for utterance in utterances for text in utterance.texts)
    return Conventions.of(Counter(token for text in texts for token in tokenize(text)))


def _misspells(network: Network, utterances: Sequence[Utterance]) -> bool:
    """Whether rivals differ mostly in words that training never had, as a CTC model's do."""
    agreed, disputed = list[str](), list[str]()
    for utterance in utterances:
        rivals = [set(_folded(text)) for text in utterance.texts]
        agreed += (shared := set.intersection(*rivals))
        disputed += set.union(*rivals) - shared
    if len(disputed) < _ENOUGH_DISPUTED and _conventions(utterances).has_both_cases:
        return False  # one rare name proves nothing, and few that guess letters write case

    def unseen(words: list[str]) -> float:
        return sum(word not in network.vocabulary.spellings for word in words) / max(1, len(words))

    return unseen(disputed) - unseen(agreed) > _MISSPELLING


def _folded(text: str) -> list[str]:
    return [key_of(token) for token in tokenize(" ".join(_words(text))) if is_word(token)]


def _words(text: str) -> list[str]:
    """A noise is no word. An unknown word costs what a short unseen one does."""
    return _MARKER.sub(" ", _UNKNOWN.sub("unk", text)).split()


def _leaves_out(first: Sequence[str], rival: Sequence[str]) -> bool:
    """Whether the rival has, somewhere, under half of the letters that the first has there."""
    ours, theirs = ([_NOT_SPOKEN.sub("", fold(word)) for word in words] for words in (first, rival))
    return any(
        2 * sum(map(len, theirs[start:end])) < sum(map(len, ours[first_start:first_end]))
        for _, first_start, first_end, start, end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    )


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
