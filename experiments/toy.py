"""The toy task's grid. Every run of one list, file and seed goes on from the same warm start."""

import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

from experiments.store import Row, Store
from wholeword.io.vectors import read_vectors
from wholeword.network.scorers import LIKELIHOOD, STEERING, Steering
from wholeword.settings import Scorer
from wholeword.toy.fitting import Arrays, Crf, fit, fresh_weights
from wholeword.toy.task import Task, accuracy, decode

SCORERS: tuple[Scorer, ...] = get_args(Scorer)
HEADLINE_BEAM = 4
_MOST_WORDS_DECODED = 1000


@dataclass(frozen=True)
class Size:
    name: str
    words: int
    width: int
    warm_epochs: int
    epochs: int
    beams: tuple[int, ...] = (1, 2, 4, 8, 16)
    sweeps: bool = False  # the first seed also tries every training beam and loss


def run(store: Store, path: Path, vectors: str, size: Size, seed: int) -> None:
    common = {"size": size.name, "vectors": vectors, "seed": seed}

    @cache
    def start() -> tuple[Task, Arrays]:
        task = Task.of(read_vectors(path, size.words))
        return task, fit(task, fresh_weights(task, size.width, seed), seed, epochs=size.warm_epochs).weights

    def cell(key: Row, steerings: dict[str, Steering], crf: Crf | None = None, **budget: float) -> None:
        if store.rows(**common, **key):
            return
        task, warm = start()
        fitted = fit(task, warm, seed, crf, clock=time.process_time, **budget)
        result: Row = {"seconds": fitted.seconds, "steps": len(fitted.losses)}
        result["loss_from_to"] = [fitted.losses[0], fitted.losses[-1]]
        for name, steering in steerings.items():
            result[name] = {beam: _measure(task, fitted.weights, beam, steering) for beam in size.beams}
        store.add(common | key, result)

    crfs = [Crf(scorer, HEADLINE_BEAM) for scorer in SCORERS]
    if size.sweeps and seed == 0:
        crfs += [Crf(scorer, beam) for scorer in SCORERS for beam in size.beams if beam != HEADLINE_BEAM]
        crfs += [Crf(scorer, HEADLINE_BEAM, "word") for scorer in SCORERS]
        crfs.append(Crf("mean-score", HEADLINE_BEAM, "printed"))
    for crf in crfs:
        key = {"method": crf.scorer, "beam": crf.beam, "loss": crf.loss}
        cell(key, {"decoded": STEERING[crf.scorer]}, crf, epochs=size.epochs)

    both = {"decoded": LIKELIHOOD, "normalised": Steering(mean=True)}
    seconds = max(row["seconds"] for row in store.rows(**common, beam=HEADLINE_BEAM, loss="prefix"))
    cell({"method": "baseline", "equal": "steps"}, both, epochs=size.epochs)
    cell({"method": "baseline", "equal": "time"}, both, seconds=seconds)


def _measure(task: Task, weights: Arrays, beam: int, steering: Steering) -> Row:
    result = {}
    for name, rows in (("training", task.training), ("held_out", task.held_out)):
        rows = rows[:: -(-len(rows) // _MOST_WORDS_DECODED)]
        result[name] = accuracy(task, rows, decode(task, weights, rows, beam, steering))
        if (name, beam) != ("training", HEADLINE_BEAM):
            del result[name]["by_length"]
    return result
