"""Join a pretrained model to ours. A gate gives it some odds, and the CRF rescales our listed words by what it says:

    exp s(w) = odds(h) · pretrained(w) + ours(w) + listed(w) · (exp r(w, h) − 1)
    Z        = odds(h) + 1 + Σ_{w∈C} listed(w) · (exp r(w, h) − 1)

C(h) is the words whose weight in one of our lists passes the floor, so Z is exact as at every other step.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wholeword.inference.dynamic_vocabulary import Context, Exact
from wholeword.inference.mixture import Mixture
from wholeword.inference.sources.pretrained import Distributions, PretrainedWords, Trail
from wholeword.inference.step_crf import faded
from wholeword.network.network import Network
from wholeword.network.ops import NUMPY, Array, Ops
from wholeword.network.scorers import MOST_CORRECTION
from wholeword.pretrained.pieces import Kind
from wholeword.text.alphabet import Ints
from wholeword.text.tokenizer import is_word
from wholeword.text.vocabulary import Tokens

_FLOOR = 0.001
_FAINT = 1e-5


class Candidates(NamedTuple):
    """C at one place. A word has a row for each list that proposes it."""

    rows: list[Ints]  # of each list
    words: list[str]
    rescaled: np.ndarray  # [words]: the weight that r acts on
    word_facts: np.ndarray  # [words, WORD_FACTS]
    place_facts: np.ndarray  # [PLACE_FACTS]


def candidates_at(ours: Context, theirs: PretrainedWords) -> Candidates:
    rows = [np.flatnonzero(own.shares > _FLOOR) for own in ours.lists]
    pairs = list(zip(ours.lists, rows, strict=True))
    words = [own.words[at] for own, chosen in pairs for at in own.ids[chosen].tolist()]
    shares = np.concatenate([[], *(own.shares[chosen] for own, chosen in pairs)])
    is_recent = np.repeat([own.name == "recent" for own in ours.lists], list(map(len, rows)))
    listed = np.array(list(map(ours.known_share, words)))
    given = np.array([sum([own.share(word) for own in theirs.lists]) for word in words])

    ratio, level = np.log((given + _FAINT) / listed) / 2, np.log(30 * listed) / 2
    is_sign = np.array([not is_word(word) for word in words])
    is_break = np.array([word == "\n" for word in words])
    facts = np.stack(
        [
            np.ones(len(words)),
            ratio,
            np.abs(ratio),
            level,
            np.log1p(-listed.clip(max=0.99)),
            is_sign,
            is_sign * ratio,
            is_break,
        ],
        1,
    )
    rescaled, kind = faded(shares, _FLOOR), theirs.place.kind
    agreement = float(np.minimum(given, listed) @ (rescaled / listed))
    place_facts = np.array(
        [1, kind == Kind.SIGN, kind == Kind.BREAK, 4 * agreement - 1.5, ours.spelled.log_share / 2 + 1]
    )
    return Candidates(rows, words, rescaled, np.hstack([facts, facts * is_recent[:, None]]), place_facts)


def odds_and_gains(
    ops: Ops, share_weights: Array, word_weights: Array, place_facts: Array, word_facts: Array, rescaled: Array
) -> tuple[Array, Array]:
    """The log odds at each place, and what r adds to each candidate's weight."""
    r = (word_facts @ word_weights).clip(-MOST_CORRECTION, MOST_CORRECTION)
    return place_facts @ share_weights, rescaled * (ops.exp(r) - 1)


class _Joint(NamedTuple):
    ours: Context
    theirs: PretrainedWords
    candidates: Candidates
    gains: np.ndarray
    log_ours: float  # 1 / Z
    log_theirs: float  # odds / Z

    def log_weight(self, log_ours: float, is_counted: list[bool], log_theirs: float) -> float:
        if gained := float(self.gains[is_counted].sum()):
            log_ours = math.log(max(math.exp(log_ours) + gained, _FLOOR * math.exp(-MOST_CORRECTION)))
        return float(np.logaddexp(self.log_ours + log_ours, self.log_theirs + log_theirs))


class Joined:
    """It answers as a `Mixture` does."""

    def __init__(self, network: Network, base: Mixture, trail: Trail) -> None:
        assert network.pretrained
        self.base, self._network, self._pretrained = base, network, network.pretrained
        self._places, self._size, self._distributions = trail.places, len(trail.places), Distributions(trail)
        self._joints: dict[int, _Joint] = {}

    def theirs(self, place: int) -> PretrainedWords:
        return PretrainedWords(self._network, self._distributions, self._places[place])

    def log_probs(self, tokens: Tokens) -> tuple[Array, Array]:
        (ours, alone), found = self.base.log_probs(tokens), np.empty(self._size)
        for place, token in enumerate(tokens.texts):
            joint = self._joint(place)
            is_token = [word == token for word in joint.candidates.words]
            found[place] = joint.log_weight(ours[place], is_token, *joint.theirs.log_probs([token]))
        return found, alone

    def log_masses(self, prefix: str) -> Array:
        ours, found = self.base.log_masses(prefix), np.empty(self._size)
        for place, joint in enumerate(map(self._joint, range(self._size))):
            fits = [word.startswith(prefix) for word in joint.candidates.words]
            found[place] = joint.log_weight(ours[place], fits, joint.theirs.log_mass(prefix))
        return found

    def context(self, place: int) -> Context:
        ours, theirs, candidates, gains, log_ours, log_theirs = self._joint(place)
        lists, first = [], 0
        for own, rows in zip(ours.lists, candidates.rows, strict=True):
            shares = own.shares.astype(float)
            shares[rows] += gains[first : (first := first + len(rows))]
            lists.append(own.with_shares(shares * math.exp(log_ours)))
        lists += [own.with_shares(own.shares * math.exp(log_theirs)) for own in theirs.lists]
        spelled = replace(ours.spelled, log_share=ours.spelled.log_share + log_ours)
        return Context(tuple(lists), spelled, ours.log_scale + log_ours, Exact(self.theirs(place), log_theirs))

    def _joint(self, place: int) -> _Joint:
        if place not in self._joints:
            ours, theirs, own = self.base.context(place), self.theirs(place), self._pretrained
            found = candidates_at(ours, theirs)
            facts = found.place_facts, found.word_facts, found.rescaled
            odds, gains = odds_and_gains(NUMPY, own.share_weights, own.word_weights, *facts)
            log_z = float(np.logaddexp(odds, np.log1p(gains.sum())))
            self._joints[place] = _Joint(ours, theirs, found, gains, -log_z, float(odds) - log_z)
        return self._joints[place]
