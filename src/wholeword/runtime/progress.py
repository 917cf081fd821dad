"""What training tells whoever is watching."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str  # "words", then "crf"
    seconds_left: float  # at most: training may stop early
    tokens_seen: int
    valid_bits_per_char: float | None  # the best so far


Report = Callable[[Progress], None]
