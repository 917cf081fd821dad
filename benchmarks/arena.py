"""Train and measure entrants on corpora. What the results file already holds is not run again."""

import gzip
from dataclasses import dataclass
from pathlib import Path

from benchmarks import scripts
from benchmarks.job import Entrant
from benchmarks.peers import CORE_SECONDS, FINALISTS, LADDERS, TRIAL_SECONDS, climb
from benchmarks.speech.transcripts import spoken
from experiments.store import Row, Store
from wholeword.io.atomic import write_atomically

SEARCH_CORPUS = "en-chat"
WRITTEN, SPOKEN = "en-wiki", "en-wiki-spoken"  # the second as transcripts, a sentence on each line
LARGE, TENTH = "en-podcasts", "en-podcasts-tenth"
SLICE = 30_000  # characters at the start of `valid`, for GPT-2


@dataclass(frozen=True)
class Arena:
    corpora: Path
    store: Store
    scratch: Path

    def folder(self, entrant: Entrant, corpus: str) -> Path:
        return self.scratch / corpus / " ".join([entrant.name, *(f"{k}={v}" for k, v in entrant.options.items())])

    def has(self, entrant: Entrant, corpus: str, split: str) -> bool:
        return bool(self.store.rows(**self._key(entrant, corpus, split)))

    def trained(self, entrant: Entrant, corpus: str) -> Row:
        key = self._key(entrant, corpus, "train")
        if not self.store.rows(**key):
            self.store.add(key, self._train(entrant, corpus))
        return self.store.one(**key)

    def model_folder(self, entrant: Entrant, corpus: str) -> Path:
        """Where the trained model lies. Results outlive models, so it may have to be trained again."""
        self.trained(entrant, corpus)
        if not self._done_mark(entrant, corpus).exists():
            self._train(entrant, corpus)
        return self.folder(entrant, corpus)

    def scored(self, entrant: Entrant, corpus: str, split: str) -> Row:
        """`split` is valid, test or slice."""
        key = self._key(entrant, corpus, split)
        if not self.store.rows(**key):
            folder = self.model_folder(entrant, corpus)
            self.store.add(key, entrant.score(self.text(corpus, split), folder))
        return self.store.one(**key)

    def text(self, corpus: str, split: str) -> Path:
        if corpus in scripts.PACKAGES | scripts.LANGUAGES:
            return scripts.build(corpus, self.scratch / "corpora" / corpus) / f"{split}.txt"
        if corpus == SPOKEN:
            path = self.scratch / f"{corpus} {split}.txt"
            path.write_text(spoken(self.text(WRITTEN, split).read_text("utf-8")), "utf-8")
            return path
        if corpus in (LARGE, TENTH):
            return self._podcasts(corpus) if split == "train" else self.corpora / LARGE / f"{split}.txt"
        if split != "slice":
            return self.corpora / corpus / f"{split}.txt"
        path = self.scratch / f"{corpus} slice.txt"
        path.write_text(self.text(corpus, "valid").read_text("utf-8")[:SLICE].rpartition(" ")[0], "utf-8")
        return path

    def tuned(self, peer: Entrant) -> Entrant:
        def bits(trial: Entrant) -> float:
            return self.scored(trial, SEARCH_CORPUS, "valid")["bits_per_char"]

        if peer.name not in FINALISTS:
            return climb(peer, LADDERS.get(peer.name, {}), bits)
        best = climb(peer.but(core_seconds=TRIAL_SECONDS), LADDERS[peer.name], bits)
        return min((best.but(core_seconds=CORE_SECONDS, **sizes) for sizes in FINALISTS[peer.name]), key=bits)

    def _podcasts(self, corpus: str) -> Path:
        """Unpacked for the peers. The tenth is of blocks of lines from all over."""
        if not (path := self.scratch / f"{corpus} train.txt").exists():
            lines = gzip.decompress((self.corpora / LARGE / "train.txt.gz").read_bytes()).splitlines(keepends=True)
            kept = (line for n, line in enumerate(lines) if corpus == LARGE or n * 500 // len(lines) % 10 == 0)
            write_atomically(path, b"".join(kept))
        return path

    def _train(self, entrant: Entrant, corpus: str) -> Row:
        self._done_mark(entrant, corpus).unlink(missing_ok=True)
        cost = entrant.train(self.text(corpus, "train"), self.folder(entrant, corpus))
        self._done_mark(entrant, corpus).touch()
        return cost

    def _done_mark(self, entrant: Entrant, corpus: str) -> Path:
        return self.folder(entrant, corpus) / "done"

    def _key(self, entrant: Entrant, corpus: str, split: str) -> Row:
        return {"model": entrant.name, "corpus": corpus, "split": split, "options": entrant.options}
