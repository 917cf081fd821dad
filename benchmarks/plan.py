"""What the benchmark runs."""

import json
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import scripts
from benchmarks.arena import Arena
from benchmarks.job import Entrant, run_measured
from benchmarks.peers import GPT2, PEERS, ZPAQ
from experiments.store import Row

CORPORA = ("en-wiki", "en-chat", "cs-novels", "fi-tdt")
ENGLISH = CORPORA[:2]
CORES = 2


def wholeword_for(minutes: float) -> Entrant:
    return Entrant("wholeword", "ours", {"minutes": minutes}, CORES)


BRIEF, STANDARD = map(wholeword_for, (1, 5))
WITHOUT_CRF = STANDARD.but(without="crf")
FINNISH = STANDARD.but(language="fi")


@dataclass(frozen=True)
class Plan:
    """Two arenas, so that the peers' results can stay while ours are measured anew."""

    peers: Arena
    ours: Arena

    def run_quick(self) -> None:
        self._run_ours([(BRIEF, corpus, "valid") for corpus in CORPORA])

    def run(self) -> None:
        side_by_side([partial(self._run_peer, peer) for peer in reversed(PEERS)])
        side_by_side(partial(self.peers.scored, ZPAQ, corpus, "valid") for corpus in scripts.PACKAGES)
        side_by_side(partial(self.peers.scored, GPT2, corpus, "slice") for corpus in ENGLISH)
        self._run_ours(
            [(BRIEF, corpus, "valid") for corpus in (*CORPORA, *scripts.PACKAGES)]
            + [(STANDARD, corpus, split) for corpus in CORPORA for split in ("valid", "test")]
            + [(STANDARD, corpus, "slice") for corpus in ENGLISH]
            + [(WITHOUT_CRF, corpus, split) for corpus in CORPORA for split in ("valid", "test")]
        )
        side_by_side(partial(self.completions, corpus) for corpus in CORPORA)

    def completions(self, corpus: str) -> Row:
        key = {"corpus": corpus, "split": "completions"}
        return self.kept(
            key, "benchmarks.completions", lambda: [self.model(STANDARD, corpus), self.ours.text(corpus, "valid")]
        )

    def model(self, entrant: Entrant, corpus: str) -> Path:
        return self.ours.model_folder(entrant, corpus) / "model"

    def kept(self, key: Row, module: str, arguments: Callable[[], list[str | Path]], cores: int = 1) -> Row:
        """What a module prints, unless the results hold that already."""
        if not self.ours.store.rows(**key):
            output, _ = run_measured([sys.executable, "-m", module, *arguments()], cores)
            self.ours.store.add(key, json.loads(output))
        return self.ours.store.one(**key)

    def _run_peer(self, peer: Entrant) -> None:
        tuned = self.peers.tuned(peer)
        for corpus in CORPORA:
            for split in ("valid", "test"):
                self.peers.scored(tuned, corpus, split)

    def _run_ours(self, cells: list[tuple[Entrant, str, str]]) -> None:
        """Training is timed by the clock, so it has the machine to itself."""
        for entrant, corpus, split in cells:
            if not self.ours.has(entrant, corpus, split):
                self.ours.model_folder(entrant, corpus)
        side_by_side(partial(self.ours.scored, *cell) for cell in cells)


def side_by_side(jobs: Iterable[Callable[[], object]]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda job: job(), jobs))
