"""Show training's progress on standard error: a bar in a terminal, plain lines anywhere else."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from wholeword.runtime.progress import Progress, Report

_SECONDS_BETWEEN_LINES = 15
_STAGES = {"words": "learning words", "crf": "training the CRF"}


def watch_training() -> AbstractContextManager[Report]:
    return _bar() if sys.stderr.isatty() else _lines()


def _status(progress: Progress) -> str:
    minutes, seconds = divmod(round(progress.seconds_left), 60)
    bits = progress.valid_bits_per_char
    return f"{minutes}:{seconds:02} left" + ("" if bits is None else f", validation {bits:.3f} bits/char")


@contextmanager
def _lines() -> Iterator[Report]:
    last_time, last_stage = -math.inf, ""

    def report(progress: Progress) -> None:
        nonlocal last_time, last_stage
        if progress.stage != last_stage or time.monotonic() - last_time >= _SECONDS_BETWEEN_LINES:
            last_time, last_stage = time.monotonic(), progress.stage
            print(
                f"{_STAGES[progress.stage]}: {progress.tokens_seen:,} tokens, {_status(progress)}",
                file=sys.stderr,
            )

    yield report


@contextmanager
def _bar() -> Iterator[Report]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(20),
        rich.TextColumn("{task.fields[status]}"),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        task, began = bar.add_task("reading the text", total=None, status=""), time.monotonic()

        def report(progress: Progress) -> None:
            spent = time.monotonic() - began
            total = spent + progress.seconds_left
            bar.update(
                task,
                description=_STAGES[progress.stage],
                completed=spent,
                total=total,
                status=_status(progress),
            )

        yield report
