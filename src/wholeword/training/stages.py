"""How far a stage of training has come. It is plain numbers, so that a checkpoint can hold it."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """A stage ends at `deadline` or after `steps`, whichever comes first."""

    deadline: float = math.inf
    steps: float = math.inf


@dataclass
class Stage:
    name: str  # "words" or "crf"
    deadline: float
    most_steps: float
    began: float
    steps: int = 0
    progress: float = 0.0  # from 0 to 1
    failed_steps: int = 0  # in a row, whose gradients were not finite
    # At the last validation:
    checked_progress: float = 0.0
    checked_steps: int = 0
    checked_time: float = 0.0
    check_seconds: float = 0.0
    stale_checks: int = 0

    def progress_at(self, now: float) -> float:
        seconds = self.deadline - self.began - self.check_seconds  # which leaves time for the last check
        return max(self.steps / max(self.most_steps, 1), (now - self.began) / max(seconds, 1e-9))
