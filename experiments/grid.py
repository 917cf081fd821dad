"""Every experiment, as jobs that can run side by side and that skip what is already on disk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from experiments import closed_vocabulary, facts, language, toy, wrong_guesses
from experiments.lab import Lab, Scale
from experiments.store import Store

Job = Callable[[], None]

ENGLISH, CZECH = "en-chat", "cs-novels"
VECTORS = {"GloVe": "glove-6B-100d-50k.txt.gz", "fastText": "fasttext-explosion-300d-50k.txt.gz"}
TOY_SIZES = (toy.Size("roomy", 4000, 128, 8, 5, sweeps=True), toy.Size("small", 3000, 48, 40, 5))


@dataclass(frozen=True)
class Grid:
    data: Path
    results: Path
    cache: Path  # trained models, so that a stopped run need not train them again
    scale: Scale = field(default_factory=Scale)
    toy_sizes: tuple[toy.Size, ...] = TOY_SIZES
    seeds: tuple[int, ...] = (0, 1, 2)

    def store(self, name: str) -> Store:
        return Store(self.results / f"{name}.jsonl")

    def jobs(self) -> dict[str, Job]:
        """No two jobs train the same model."""
        jobs: dict[str, Job] = {}
        for corpus in (ENGLISH, CZECH):
            for equal in ("words", "time"):
                jobs[f"bare/{corpus}/{equal}"] = partial(self._bare, corpus, equal)
                jobs[f"full/{corpus}/{equal}"] = partial(self._full, corpus, equal)
        for size in self.toy_sizes:
            for seed in self.seeds:
                for name, file in VECTORS.items():
                    job = partial(toy.run, self.store("toy"), self.data / "vectors" / file, name, size, seed)
                    jobs[f"toy/{size.name}/{name}/{seed}"] = job
        return jobs | {"metric": self._metric}

    def _lab(self, corpus: str) -> Lab:
        return Lab(self.data / "corpora" / corpus, self.cache, self.scale)

    def _bare(self, corpus: str, equal: str) -> None:
        lab = self._lab(corpus)
        language.compare(self.store("language"), lab, language.BARE_MODELS, equal, "test")
        if (corpus, equal) == (ENGLISH, "words"):
            language.compare(self.store("language"), lab, language.BARE_ATTEMPTS, equal, "valid")
            self._wrong_guesses(lab, [language.BASELINE, language.DEFAULT_CRF, language.BEAM_CRF])
        if (corpus, equal) == (ENGLISH, "time"):
            language.flattery(self.store("flattery"), lab)
            language.trace(self.store("trace"), lab)

    def _full(self, corpus: str, equal: str) -> None:
        lab = self._lab(corpus)
        language.compare(self.store("language"), lab, language.FULL_MODELS[equal], equal, "test")
        if equal == "time":
            facts.run(self.store("facts"), lab)
        if (corpus, equal) == (ENGLISH, "time"):
            for seed in self.seeds:
                language.seeds(self.store("seeds"), lab, seed)
        if (corpus, equal) == (ENGLISH, "words"):
            self._wrong_guesses(lab, [language.FULL])

    def _wrong_guesses(self, lab: Lab, variants: list[language.Variant]) -> None:
        wrong_guesses.run(self.store("wrong_guesses"), lab, self.data / "vectors" / VECTORS["GloVe"], variants, "words")

    def _metric(self) -> None:
        closed_vocabulary.run(self.store("closed_vocabulary"), self._lab(ENGLISH))


def run_on_one_core(job: Job) -> None:
    torch.set_num_threads(1)
    torch.optim.AdamW([torch.zeros(1)])  # the first optimizer imports for seconds, which no model should pay for
    with threadpool_limits(1):
        job()
