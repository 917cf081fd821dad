"""Ten times the text: en-podcasts and a tenth of it, beside KenLM."""

from functools import partial

import torch

from benchmarks.arena import LARGE, TENTH, Arena
from benchmarks.job import Entrant
from benchmarks.peers import BPE_NGRAMS
from benchmarks.plan import Plan, side_by_side
from experiments.pages import table

SHORT, LONG = (Entrant("wholeword", "ours", {"minutes": minutes}) for minutes in (5, 30))
ON_GPU = Entrant("wholeword on a GPU", "ours", {"minutes": 5, "device": "cuda"}, 8)
CELLS = [(LONG, LARGE), (SHORT, TENTH), (SHORT, LARGE)]

_KENLMS = [BPE_NGRAMS.but(pieces=pieces, order=6) for pieces in (2000, 8000)]
_WORDS = {TENTH: "2.1M", LARGE: "19.6M"}


def run(plan: Plan) -> None:
    for corpus in _WORDS:
        plan.ours.text(corpus, "train")
        side_by_side(partial(plan.peers.scored, peer, corpus, "valid") for peer in _KENLMS)
    side_by_side(partial(plan.ours.scored, *cell, "valid") for cell in CELLS)
    if torch.cuda.is_available():
        plan.ours.scored(ON_GPU, LARGE, "valid")


def table_of(plan: Plan) -> str:
    def row(arena: Arena, entrant: Entrant, corpus: str) -> list[str]:
        trained, scored = arena.trained(entrant, corpus), arena.scored(entrant, corpus, "valid")
        sizes = (f"{size:,.0f}" for size in (trained["peak_mb"], scored["peak_mb"], trained["file_mb"]))
        return [
            entrant.name,
            _WORDS[corpus],
            f"{trained['seconds'] / 60:.1f}",
            f"{scored['bits_per_char']:.3f}",
            *sizes,
        ]

    def best_kenlm(corpus: str) -> Entrant:
        return min(_KENLMS, key=lambda peer: plan.peers.scored(peer, corpus, "valid")["bits_per_char"])

    ours = [*CELLS[1:], CELLS[0], *[(ON_GPU, LARGE)] * plan.ours.has(ON_GPU, LARGE, "valid")]
    rows = [row(plan.peers, best_kenlm(corpus), corpus) for corpus in _WORDS] + [row(plan.ours, *cell) for cell in ours]
    return table(["", "words", "minutes", "bits/char", "training, MB", "scoring, MB", "file, MB"], rows)
