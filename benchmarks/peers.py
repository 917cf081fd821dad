"""The peers, and the search that chooses their settings on one corpus's `valid`."""

from collections.abc import Callable
from typing import Any

from benchmarks.job import Entrant

CORE_SECONDS = 600  # our five minutes on two cores, as if a second core doubled a peer's speed
TRIAL_SECONDS = 75

ZPAQ = Entrant("zpaq -m5", "compressors", {"program": "zpaq"})
PPMD = Entrant("PPMd", "compressors", {"program": "ppmd", "order": 12})
CHARACTER_NGRAMS = Entrant("KenLM, characters", "ngrams", {"order": 8})
BPE_NGRAMS = Entrant("KenLM, BPE", "ngrams", {"pieces": 4000, "order": 5})
LSTM = Entrant("BPE LSTM", "neural", {"shape": "lstm", "pieces": 2000, "width": 256, "rate": 8e-3, "dropout": 0.0})
TRANSFORMER = Entrant(
    "BPE transformer",
    "neural",
    {"shape": "transformer", "pieces": 2000, "width": 128, "layers": 2, "rate": 4e-3, "dropout": 0.0},
)
GPT2 = Entrant("GPT-2", "gpt2")
PRESAGE = Entrant("Presage", "presage")
WORD_NGRAMS = Entrant("KenLM, words", "word_ngrams")
PEERS = [ZPAQ, PPMD, CHARACTER_NGRAMS, BPE_NGRAMS, LSTM, TRANSFORMER]
# Bits per character of `test`. paq8px is in no registry, so these are stored; docs/benchmarks.md has the method.
PAQ8PX = {"en-wiki": 1.465, "en-chat": 1.581, "cs-novels": 2.020, "fi-tdt": 1.773}

Ladders = dict[str, list[Any]]
_PIECES = [500, 1000, 2000, 4000, 8000, 16000, 32000]
_RATES = [1e-3, 2e-3, 4e-3, 8e-3, 16e-3, 32e-3]
LADDERS: dict[str, Ladders] = {
    PPMD.name: {"order": [4, 6, 8, 12, 16, 24, 32]},
    CHARACTER_NGRAMS.name: {"order": [6, 8, 10, 12]},
    BPE_NGRAMS.name: {"pieces": _PIECES, "order": [3, 4, 5, 6, 7]},
    LSTM.name: {"rate": _RATES, "pieces": _PIECES},
    TRANSFORMER.name: {"rate": _RATES, "pieces": _PIECES},
}
# Short trials favour a small network with no dropout, so these are tried for the whole time.
FINALISTS = {
    LSTM.name: [{"width": 256, "dropout": 0.05}, {"width": 384, "dropout": 0.1}],
    TRANSFORMER.name: [{"layers": 2, "dropout": 0.0}, {"layers": 4, "dropout": 0.0}],
}


def climb(start: Entrant, ladders: Ladders, bits: Callable[[Entrant], float]) -> Entrant:
    """For each setting in turn, go up and then down its ladder for as long as the bits fall."""
    best = start
    for setting, ladder in ladders.items():
        for direction in (1, -1):
            while 0 <= (rung := ladder.index(best.options[setting]) + direction) < len(ladder):
                trial = best.but(**{setting: ladder[rung]})
                if bits(trial) >= bits(best):
                    break
                best = trial
    return best
