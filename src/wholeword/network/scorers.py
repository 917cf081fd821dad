"""Scores of a whole word that do not grow with its length.

mean-score     the mean of its symbols' logits
mean-prob      the mean of their probabilities
mean-logprob   the mean of their log probabilities
hidden         q(h) · the speller's last state
"""

from dataclasses import dataclass
from typing import Literal

from wholeword.network.ops import Array, Ops, Weights
from wholeword.network.speller import Spelled
from wholeword.settings import Scorer, Settings

Gain = Literal["logit", "prob", "log_prob"]

_QUERY_SCALE = 0.1
EVIDENCE = 9  # facts about a word that the full model's score sees beside the speller's state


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
