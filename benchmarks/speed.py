"""The speed and size of the default en-wiki model, each beside its peer. These need the machine to themselves."""

import compileall
import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import wholeword
from benchmarks import interfaces
from benchmarks.job import Entrant, run_measured
from benchmarks.peers import GPT2, PRESAGE
from benchmarks.plan import CORES, CORPORA, STANDARD, Plan
from benchmarks.speech.tables import varied
from experiments.store import Row

CORPUS = CORPORA[0]
TORCHRUN_CORPUS = CORPORA[1]
COPIES = (1, 10)
USUAL_WORDS = {"train": 100_000, "score": 30_000, "evaluate": 30_000}
TORCHRUN = Entrant("wholeword under torchrun", "ours", {"minutes": 1, "processes": CORES}, CORES)
_SHELL_RUNS = 9
_GPT2_CHARACTERS = 10_000


@dataclass(frozen=True)
class Speed:
    plan: Plan

    def run(self) -> None:
        for name in ("keys", "bulk", "shell", "eight_bit", "torchrun", "growth"):
            self.result(name)
        self.interfaces()

    def result(self, name: str) -> Row:
        store = self.plan.ours.store
        if not store.rows(speed=name):
            store.add({"speed": name}, getattr(self, f"_{name}")())
        return store.one(speed=name)

    def interfaces(self) -> list[Row]:
        store = self.plan.ours.store
        if missing := [name for name in interfaces.CALLS if not store.rows(call=name)]:
            places = self.plan.ours.corpora / CORPUS, varied(self.plan) / "long", self.plan.ours.scratch
            for row in interfaces.measure(missing, self._model, *places):
                store.add({"call": row.pop("call")}, row)
        return [store.one(call=name) for name in interfaces.CALLS]

    @property
    def _model(self) -> Path:
        return self.plan.model(STANDARD, CORPUS)

    def _text(self, split: str) -> Path:
        return self.plan.ours.text(CORPUS, split)

    def _keys(self) -> Row:
        presage = self.plan.peers.model_folder(PRESAGE, CORPUS)
        return json.loads(_python(1, "benchmarks.keys", self._model, presage, self._text("valid"))[0])

    def _bulk(self) -> Row:
        """By the clock, on both cores."""
        short = self.plan.ours.scratch / "gpt-2 slice.txt"
        short.write_text(self._text("valid").read_text("utf-8")[:_GPT2_CHARACTERS], "utf-8")
        ours = STANDARD.score(self._text("valid"), self._model.parent, CORES)
        return {"wholeword": ours, "gpt2": GPT2.score(short, self.plan.peers.model_folder(GPT2, CORPUS), CORES)}

    def _shell(self) -> Row:
        compileall.compile_dir(Path(wholeword.__file__).parent, quiet=1)  # as an install does
        runs = [
            _python(CORES, "wholeword", "predict", self._model, "He was born in Ber")[1] for _ in range(_SHELL_RUNS)
        ]
        return {name: statistics.median(run[name] for run in runs) for name in ("seconds", "peak_mb")}

    def _eight_bit(self) -> Row:
        folder = self.plan.ours.scratch / "eight bit"
        folder.mkdir(exist_ok=True)
        _python(1, "wholeword", "shrink", self._model, "-o", folder / "model")
        return STANDARD.score(self._text("valid"), folder, CORES) | {"file_mb": (folder / "model").stat().st_size / 1e6}

    def _growth(self) -> Row:
        """On one core, over the start of the training text."""
        path, words = self.plan.ours.scratch / "growth.txt", self._text("train").read_text("utf-8").split(" ")
        arguments = {"train": [path, "-o", path.with_suffix(".ww"), "--epochs", "1"]}

        def cost(name: str, copies: int) -> Row:
            path.write_text(" ".join(words[: copies * USUAL_WORDS[name]]), "utf-8")
            return _python(1, "wholeword", name, *arguments.get(name, [self._model, path]))[1]

        return {name: [cost(name, copies) for copies in COPIES] for name in USUAL_WORDS}

    def _torchrun(self) -> Row:
        return {"bits_per_char": self.plan.ours.scored(TORCHRUN, TORCHRUN_CORPUS, "valid")["bits_per_char"]}


def _python(cores: int, module: str, *arguments: str | Path) -> tuple[str, Row]:
    return run_measured([sys.executable, "-m", module, *arguments], cores)
