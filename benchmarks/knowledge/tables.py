"""The runs with word lists and pretrained models, and their tables."""

import json
from collections.abc import Callable
from functools import partial

from benchmarks.job import Entrant
from benchmarks.keyboard.simulator import WORDS
from benchmarks.plan import CORES, FINNISH, STANDARD, Plan, side_by_side
from experiments.pages import percent, table
from experiments.store import Row

PRETRAINED = {"GPT-2": "openai-community/gpt2", "SmolLM2": "HuggingFaceTB/SmolLM2-135M"}

_ROWS: dict[str, Row] = {
    "the bare list, by frequency": {"text": "list"},
    "no text, `--language en`": {"language": "en"},
    "3,000 words": {"text": "notes"},
    "3,000 words, `--language en`": {"text": "notes", "language": "en"},
    **{f"3,000 words and {name}": {"text": "notes", "pretrained": own} for name, own in PRETRAINED.items()},
    "en-chat": {"text": "en-chat"},
    **{f"en-chat and {name}": {"text": "en-chat", "pretrained": own} for name, own in PRETRAINED.items()},
    **{f"{name} alone": {"pretrained": own} for name, own in PRETRAINED.items()},
    **{f"{name}, by its own pieces": {"text": "pieces", "pretrained": own} for name, own in PRETRAINED.items()},
}


def run(plan: Plan) -> None:
    plan.model(FINNISH, "fi-tdt")
    side_by_side(
        [
            *(partial(result, plan, job) for job in _ROWS.values()),
            *(partial(_finnish, plan, own) for own in (STANDARD, FINNISH)),
        ]
    )
    _times_table(plan)


def result(plan: Plan, job: Row, cores: int = 1) -> Row:
    def arguments() -> list:
        model = {"text": str(plan.model(STANDARD, "en-chat"))} if job.get("text") == "en-chat" else {}
        return [plan.ours.corpora, "test", json.dumps(job | model)]

    return plan.kept({"knowledge": job}, "benchmarks.knowledge.measure", arguments, cores)


def _finnish(plan: Plan, entrant: Entrant) -> Row:
    def arguments() -> list:
        return [
            "evaluate",
            plan.model(entrant, "fi-tdt"),
            plan.ours.text("fi-tdt", "test"),
            f"--max-words={WORDS}",
            "--json",
        ]

    return plan.kept({"knowledge": "fi-tdt", "options": entrant.options}, "wholeword", arguments)


def _english_table(plan: Plan) -> str:
    def cells(row: Row) -> list[str]:
        bits = f"{row['bits_per_char']:.3f}" if "bits_per_char" in row else ""
        return [*(percent(row[name]) if name in row else "" for name in ("aac", "chat")), bits]

    rows = [[label, *cells(result(plan, job))] for label, job in _ROWS.items()]
    return table(["", "en-aac: keys saved", "en-chat: keys saved", "bits per character"], rows)


def _finnish_table(plan: Plan) -> str:
    runs = {"fi-tdt": _finnish(plan, STANDARD), "fi-tdt, `--language fi`": _finnish(plan, FINNISH)}
    rows = [[label, percent(row["keystroke_savings"]), f"{row['bits_per_char']:.3f}"] for label, row in runs.items()]
    return table(["", "keys saved", "bits per character"], rows)


def _times_table(plan: Plan) -> str:
    runs = {
        name: result(plan, {"text": "notes", "pretrained": own, "is_timed": True}, CORES)
        for name, own in PRETRAINED.items()
    }
    runs["`--language en`"] = result(plan, {"language": "en", "is_timed": True}, CORES)
    rows = [[name, *(f"{row[key]:.1f}" for key in ("median_ms", "first_ms", "p99_ms"))] for name, row in runs.items()]
    return table(["ms", "a key, median", "a word's first key, median", "99th percentile"], rows)


TABLES: dict[str, Callable[[Plan], str]] = {
    "knowledge": _english_table,
    "knowledge-fi": _finnish_table,
    "knowledge-times": _times_table,
}
