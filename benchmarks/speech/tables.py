"""The speech benchmark and its tables."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.arena import SPOKEN, WRITTEN
from benchmarks.job import Entrant, run_measured
from benchmarks.peers import WORD_NGRAMS, climb
from benchmarks.plan import STANDARD, Plan, side_by_side
from experiments.pages import percent, table
from experiments.store import Row

SENTENCES = {"valid": 300, "test": 300}
PLAIN = Entrant("no language model", "none")
KENLM = Entrant("KenLM word 4-gram", "kenlm", {"alpha": 0.5, "beta": 0.0, "unk_score_offset": -5.0})
OURS = Entrant("wholeword", "ours", {"alpha": 0.7, "beta": -2.0})
ORDINARY = Entrant("wholeword, from ordinary text", "ours", OURS.options)
DECODERS = (PLAIN, KENLM, OURS, ORDINARY)

_LADDERS = {
    "unk_score_offset": [-20.0, -10.0, -5.0, -3.0, -2.0, -1.0, 0.0],
    "alpha": [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0],
    "beta": [-4.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0],
}
_RESAMPLES = 10_000
_VARIED = ("short", "long", "check-short", "check-long")
_DEFAULT_JOBS = {
    "decode wav2vec2": "decoding wav2vec2",
    "decode simulated": "decoding with doubtful spaces",
    "rescore wav2vec2": "`rescore`, wav2vec2's lists",
    "rescore whisper sum": "`rescore`, Whisper's lists",
    "rescore whisper mean": "the same, scored by their means",
}


def run(plan: Plan) -> None:
    side_by_side(partial(audio, plan, split) for split in SENTENCES)
    for decoder in DECODERS:
        _model_folder(plan, decoder)
    side_by_side(partial(_tested, plan, decoder) for decoder in reversed(DECODERS))
    side_by_side(partial(rescored, plan, decoder) for decoder in (PLAIN, KENLM))
    varied(plan)
    side_by_side(partial(at_defaults, plan, name) for name in _VARIED)


def audio(plan: Plan, split: str) -> Path:
    folder = plan.ours.scratch / "speech" / split
    if not (folder / "index.json").exists():
        arguments = plan.ours.text(WRITTEN, split), str(SENTENCES[split]), folder
        run_measured([sys.executable, "-m", "benchmarks.speech.audio", *arguments], 1)
    return folder


def decoded(plan: Plan, decoder: Entrant, split: str) -> Row:
    def arguments() -> list:
        return [audio(plan, split), *_described(plan, decoder), _model_folder(plan, KENLM), split]

    key = {"speech": decoder.name, "split": split, "options": decoder.options}
    return plan.kept(key, "benchmarks.speech.decode", arguments)


def tuned(plan: Plan, decoder: Entrant) -> Entrant:
    """Climbs until a whole round changes nothing."""
    ladders = {name: ladder for name, ladder in _LADDERS.items() if name in decoder.options}
    better = climb(decoder, ladders, lambda trial: decoded(plan, trial, "valid")["wer"])
    return decoder if better == decoder else tuned(plan, better)


def rescored(plan: Plan, decoder: Entrant) -> Row:
    def arguments() -> list:
        sets = (audio(plan, split) for split in SENTENCES)
        return [*sets, plan.model(STANDARD, SPOKEN), *_described(plan, tuned(plan, decoder))]

    return plan.kept({"rescored": decoder.name}, "benchmarks.speech.lists", arguments)


def at_defaults(plan: Plan, name: str) -> Row:
    return plan.kept(
        {"defaults": name}, "benchmarks.speech.defaults", lambda: [varied(plan) / name, plan.model(STANDARD, WRITTEN)]
    )


def varied(plan: Plan) -> Path:
    folder = plan.ours.scratch / "varied"
    if not all((folder / name / "index.json").exists() for name in _VARIED):
        run_measured([sys.executable, "-m", "benchmarks.speech.varied", plan.ours.corpora, folder], 1)
    return folder


def _described(plan: Plan, decoder: Entrant) -> list:
    return [decoder.module, _model_folder(plan, decoder), json.dumps(decoder.options)]


def _model_folder(plan: Plan, decoder: Entrant) -> Path:
    if decoder.module == "ours":
        return plan.ours.model_folder(STANDARD, WRITTEN if decoder.name == ORDINARY.name else SPOKEN)
    return plan.peers.model_folder(WORD_NGRAMS.but(capitals=True), SPOKEN)


def _tested(plan: Plan, decoder: Entrant) -> Row:
    return decoded(plan, tuned(plan, decoder), "test")


def _speech_table(plan: Plan) -> str:
    peer = _tested(plan, KENLM)
    samples = np.random.default_rng(0).integers(len(peer["words"]), size=(_RESAMPLES, len(peer["words"])))

    def share(errors: list[int], of: list[int], offset: int = 0) -> str:
        low, high = np.percentile(np.take(errors, samples).sum(1) / np.take(of, samples).sum(1), [2.5, 97.5]) - offset
        return f"{percent(sum(errors) / sum(of) - offset)} ({percent(low)} to {percent(high)})"

    def row(decoder: Entrant) -> list[str]:
        found, weights = _tested(plan, decoder), ", ".join(f"{v:g}" for v in tuned(plan, decoder).options.values())
        change = "" if decoder == KENLM else share(found["errors"], peer["errors"], 1)
        unseen = f"{found['unseen_found']} of {found['unseen']}"
        return [
            decoder.name,
            share(found["errors"], found["words"]),
            change,
            unseen,
            f"{found['real_time']:.3f}",
            weights,
        ]

    header = ["", "word errors, %", "against KenLM, %", "unseen words right", "time / speech", "weights"]
    return table(header, map(row, DECODERS))


def _rescoring_table(plan: Plan) -> str:
    columns = {
        "before": "first choice",
        "after": "`rescore`",
        "carried": "with `--carry`",
        "oracle": "best in the list",
    }
    rows = [[decoder.name, *(percent(rescored(plan, decoder)[key]) for key in columns)] for decoder in (PLAIN, KENLM)]
    return table(["word errors, %, in lists from", *columns.values()], rows)


def _defaults_table(plan: Plan) -> str:
    runs = [at_defaults(plan, name) for name in _VARIED]
    rows = [[label, *(" → ".join(map(percent, run[job])) for run in runs)] for job, label in _DEFAULT_JOBS.items()]
    return table(["word errors, %", *_VARIED], [*rows, ["words", *(run["words"] for run in runs)]])


TABLES: dict[str, Callable[[Plan], str]] = {
    "speech": _speech_table,
    "rescoring": _rescoring_table,
    "defaults": _defaults_table,
}
