"""How far a stage of training has come. It is plain numbers, so that a checkpoint can hold it."""

import math
from dataclasses import dataclass

COOLING_FROM = 0.7  # the progress at which it takes up the schedule
_COOLING_STEPS = 0.2  # of those so far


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
    cooling: tuple[int, int] | None = None  # after an early stop: the first and the last step of a short decay
    # At the last validation:
    checked_progress: float = 0.0
    checked_steps: int = 0
    checked_time: float = 0.0
    check_seconds: float = 0.0
    stale_checks: int = 0

    def progress_at(self, now: float) -> float:
        seconds = self.deadline - self.began - self.check_seconds  # which leaves time for the last check
        progress = max(self.steps / max(self.most_steps, 1), (now - self.began) / max(seconds, 1e-9))
        if not self.cooling:
            return progress
        first, last = self.cooling
        return max(progress, 1 - (1 - COOLING_FROM) * (last - self.steps) / (last - first))

    def cool(self) -> None:
        """Run through the end of the schedule now."""
        self.cooling = self.steps, self.steps + math.ceil(_COOLING_STEPS * self.steps)
