"""A pretrained model's probability of the next token. With D(q | window) its distribution of the next piece:

    ended(place) = D(last) · Σ_q D(q | … last) · ends(q) + Σ_{longer q} D(q) · ends(the rest of q)
    P(w | place) = Π_{pieces of w but the last} D(q) · ended(the place after w) / ended(place)

So a token pays for its own end, and not for that of the one before.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple, Self

import numpy as np

from wholeword.inference.sources.source import WordList
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.network import Network
from wholeword.pretrained.attached import Pretrained
from wholeword.pretrained.first_pieces import first_token
from wholeword.pretrained.pieces import Kind, Path, Pieces, Place
from wholeword.pretrained.transformer import Attention, Window

_LONGER_PIECES = 32  # that are offered
_TINY = 1e-30


class Trail(NamedTuple):
    """The pretrained model's part of a reading."""

    pieces: Pieces
    attention: Attention
    places: Sequence[Place]
    paths: Sequence[Path] = ()  # from each place, where its token is known

    @classmethod
    def at_start(cls, pretrained: Pretrained) -> Self:
        attention, place = pretrained.primed
        return cls(pretrained.loaded.pieces, attention.copy(), [place])

    def along(self, tokens: Sequence[str], restart: "Trail | None") -> tuple["Trail", "Trail"]:
        """The trail of some tokens, and the one place after them. The model itself does not run yet."""
        places, paths = [self.places[-1]], []
        for token in tokens:
            paths.append(path := self.pieces.path(places[-1], token))
            places.append(restart.places[0] if restart and token == "\n" else path.place)
        return self._replace(places=places[:-1], paths=paths), self._replace(places=places[-1:])


class Distributions:
    """Those that a trail needs are read together, and any other when it is asked for."""

    def __init__(self, trail: Trail) -> None:
        self.pieces, self._attention, windows = trail.pieces, trail.attention, []
        for place, path in zip_longest(trail.places, trail.paths):
            windows += self._around(place) + (self._along(path) if path else [])
        self._known = self._attention.after(windows)

    def following(self, place: Place) -> tuple[np.ndarray, np.ndarray]:
        """The two terms of ended(place): for every next piece, and for the longer pieces."""
        before, after = self._after(self._around(place))
        own, longer = self._last(place, before)
        return after * self.pieces.ends[place.kind] * own, longer

    def log_prob(self, place: Place, path: Path) -> float:
        if not path.chance:
            return IMPOSSIBLE
        before, *along = self._after([place.before, *self._along(path, path.place.kind != Kind.BREAK)])
        probs = [own[piece] for own, (_, piece) in zip(along, path.steps, strict=False)]
        probs += [path.chance, 1.0 if path.replaces else self._last(place, before)[0]]
        ended = self._ended(path.place, *along[len(path.steps) :])
        log_prob = sum(math.log(max(own, _TINY)) for own in (*probs, ended))
        return min(0.0, log_prob - math.log(self._ended(place, *self._after(self._around(place)))))

    def _ended(self, place: Place, before: np.ndarray, after: np.ndarray | None = None) -> float:
        own, longer = self._last(place, before)
        ends = 1.0 if after is None else float(after @ self.pieces.ends[place.kind])
        return max(own * ends + float(longer.sum()), _TINY)

    def _last(self, place: Place, before: np.ndarray) -> tuple[float, np.ndarray]:
        """The weights of a place's last piece, and of the longer ones."""
        (longer, chances), opens = self.pieces.longer(place), self.pieces.ends[place.opened]
        return max(float(before[place.last] * opens[place.last]), _TINY), before[longer] * opens[longer] * chances

    def _around(self, place: Place) -> list[Window]:
        return [place.before, self.pieces.extended(place.before, place.last)]

    def _along(self, path: Path, looks_past: bool = True) -> list[Window]:
        return [window for window, _ in path.steps] + self._around(path.place)[: 1 + looks_past]

    def _after(self, windows: Sequence[Window]) -> list[np.ndarray]:
        more = self._attention.after(missing) if (missing := [w for w in windows if w not in self._known]) else {}
        return [more[window] if window in more else self._known[window] for window in windows]


@dataclass
class PretrainedWords:
    """At one place."""

    network: Network
    distributions: Distributions
    place: Place

    def log_probs(self, words: Iterable[str]) -> list[float]:
        """Exact, for a step or more each."""
        pieces = self.distributions.pieces
        return [self.distributions.log_prob(self.place, pieces.path(self.place, word)) for word in words]

    def log_mass(self, prefix: str) -> float:
        """Of all tokens, or of those that begin with a space."""
        if not prefix:
            return 0.0
        spaced = sum(share for rest, share in self._longer if rest.startswith(b" "))
        return math.log(max(float(self._next[0] @ self.distributions.pieces.is_spaced) + spaced, _TINY))

    @cached_property
    def lists(self) -> list[WordList]:
        """From the one step that has been taken: by each token's first piece."""
        table, joined = self.network.first_pieces, defaultdict[str, float](float)
        for rest, share in sorted(self._longer, key=lambda pair: -pair[1])[:_LONGER_PIECES]:
            if token := first_token(rest):
                joined[token] += share
        spread = WordList("pretrained", table.words, table.rows, table.spread(self._next[0]), table.ids)
        return [spread] + [WordList.of("pretrained", joined)] * bool(joined)

    @cached_property
    def _next(self) -> tuple[np.ndarray, np.ndarray]:
        probs, longer = self.distributions.following(self.place)
        total = max(float(probs.sum() + longer.sum()), _TINY)
        return probs / total, longer / total

    @cached_property
    def _longer(self) -> list[tuple[bytes, float]]:
        """What each longer piece adds, and its probability."""
        pieces = self.distributions.pieces
        own, longer = len(pieces.bytes[self.place.last]), pieces.longer(self.place)[0].tolist()
        return [(pieces.bytes[piece][own:], share) for piece, share in zip(longer, self._next[1].tolist(), strict=True)]
