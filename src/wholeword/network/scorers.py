"""Scores of a whole word that do not grow with its length.

mean-score     the mean of its symbols' logits
mean-prob      the mean of their probabilities
mean-logprob   the mean of their log probabilities
hidden         q(h) · the speller's last state; at every step, q(h) · a hidden layer over the word and its facts
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from wholeword.network.ops import Array, Ops, Weights
from wholeword.network.speller import Spelled
from wholeword.settings import Scorer, Settings
from wholeword.text.alphabet import Ints

Gain = Literal["logit", "prob", "log_prob"]

_QUERY_SCALE = 0.1
_FACT_SCALE = 0.4
MOST_CORRECTION = 6
EVIDENCE = 9  # facts about a word that the full model's score sees beside the speller's state, after a letter

# Those that it sees at every step. See `inference.facts`.
_FACT_COUNTS = {"shares": 10, "n-grams": 20, "cache": 7, "skip-grams": 4, "endings": 5}
FACT_COLUMNS = dict(
    zip(_FACT_COUNTS, (slice(*s) for s in pairwise([0, *accumulate(_FACT_COUNTS.values())])), strict=True)
)
STEP_FACTS = sum(_FACT_COUNTS.values())


@dataclass(frozen=True)
class Steering:
    """A score built symbol by symbol, which can therefore rank a beam's prefixes."""

    gain: Gain = "log_prob"
    mean: bool = False

    def totals(self, ops: Ops, spelled: Spelled) -> Array:
        gains = spelled.logits if self.gain == "logit" else spelled.log_probs
        return (ops.exp(gains) * spelled.present if self.gain == "prob" else gains).sum(-1)


LIKELIHOOD = Steering()
STEERING: dict[Scorer, Steering] = {
    "mean-score": Steering("logit", mean=True),
    "mean-prob": Steering("prob", mean=True),
    "mean-logprob": Steering("log_prob", mean=True),
    "hidden": LIKELIHOOD,  # steering by the state would take an LSTM step for every symbol of every prefix
}


def steering_for(settings: Settings) -> Steering:
    """A beam beside a tail should hold the likeliest words; a beam alone holds those that score best."""
    return STEERING[settings.scorer] if settings.normaliser == "beam" else LIKELIHOOD


def word_scores(ops: Ops, weights: Weights, scorer: Scorer, spelled: Spelled, states: Array, owners: Array) -> Array:
    """[spellings]: the scorer's value for each spelling, in the context `states[owner]`."""
    if scorer == "hidden":
        query = _QUERY_SCALE * ops.matmul(states, weights["crf.query"]) + weights["crf.query_bias"]
        return (ops.take(query, owners) * spelled.last_state).sum(-1)
    return STEERING[scorer].totals(ops, spelled) / spelled.present.sum(-1).clip(min=1)


def corrections(ops: Ops, weights: Weights, scores: Array, evidence: Array | None) -> Array:
    """r(w, h), the log of the factor on a word's base weight. It starts at zero."""
    correction = weights["crf.gain"] * scores + weights["crf.offset"]
    if evidence is not None:
        units = ops.tanh(evidence @ weights["crf.evidence"] + weights["crf.evidence_bias"])
        correction = correction + units @ weights["crf.evidence_output"]
    return correction


def step_corrections(
    ops: Ops, weights: Weights, facts: Array, states: Array, embedded: Array, places: Ints, rows: Ints
) -> Array:
    """[words]: r(w, h) for the word `embedded[row]` in the context `states[place]`. It starts at zero."""
    by_fact = ops.matmul(facts, _FACT_SCALE * weights["crf.facts"])
    by_word = ops.matmul(embedded, 2 * _QUERY_SCALE * weights["crf.word"])
    by_place = 2 * _QUERY_SCALE * ops.matmul(states, weights["crf.state"]) + weights["crf.unit_bias"]
    queries = 0.2 * _QUERY_SCALE * ops.matmul(states, weights["crf.output_query"]) + 0.3 * weights["crf.output"]
    r = ops.unit_scores(by_fact, by_word, by_place, queries, rows, places)
    return r.clip(-MOST_CORRECTION, MOST_CORRECTION)
