"""The typing benchmarks and their tables."""

from collections.abc import Callable
from functools import partial
from statistics import mean

from benchmarks.job import Entrant
from benchmarks.keyboard.policies import POLICIES
from benchmarks.peers import PRESAGE, WORD_NGRAMS
from benchmarks.plan import CORES, FINNISH, STANDARD, Plan, side_by_side
from experiments.pages import percent, table
from experiments.store import Row

RACED = ("en-chat", "fi-tdt")
NOVELS = "cs-novels"
WRITERS = range(3)

_PROFILED = ("en-chat", NOVELS)
_POLICY_RUNS = {corpus: (corpus, STANDARD) for corpus in (*RACED, NOVELS)} | {
    "fi-tdt, `--language`": ("fi-tdt", FINNISH)
}
_TYPISTS = {
    "presage": "Presage, the line",
    "kenlm": "KenLM word 4-gram, the line",
    "line": "wholeword, the line",
    "line_learning": "wholeword, the line and learned words",
    "running": "**wholeword, the running text**",
}


def run(plan: Plan) -> None:
    for corpus in RACED:
        plan.peers.model_folder(PRESAGE, corpus)
        plan.peers.model_folder(WORD_NGRAMS, corpus)
    side_by_side(partial(race, plan, corpus) for corpus in RACED)
    plan.model(FINNISH, "fi-tdt")
    side_by_side(partial(policies, plan, *run) for run in _POLICY_RUNS.values())
    side_by_side([partial(learning, plan), *(partial(adaptation, plan, writer) for writer in WRITERS)])
    side_by_side(partial(profile_size, plan, corpus) for corpus in _PROFILED)
    crowd(plan)


def race(plan: Plan, corpus: str) -> Row:
    def arguments() -> list:
        peers = [plan.peers.model_folder(peer, corpus) for peer in (PRESAGE, WORD_NGRAMS)]
        return [plan.model(STANDARD, corpus), *peers, plan.ours.text(corpus, "test")]

    return plan.kept({"typing": "race", "corpus": corpus}, "benchmarks.keyboard.race", arguments)


def policies(plan: Plan, corpus: str, entrant: Entrant = STANDARD) -> Row:
    key = {"typing": "policies", "corpus": corpus, "options": entrant.options}
    return plan.kept(
        key, "benchmarks.keyboard.policies", lambda: [plan.model(entrant, corpus), plan.ours.text(corpus, "valid")]
    )


def adaptation(plan: Plan, writer: int) -> Row:
    return plan.kept(
        {"typing": "adaptation", "writer": writer},
        "benchmarks.keyboard.adaptation",
        lambda: [plan.model(STANDARD, NOVELS), plan.ours.text(NOVELS, "test"), str(writer)],
    )


def learning(plan: Plan) -> Row:
    def arguments() -> list:
        return [
            plan.model(STANDARD, "en-chat"),
            plan.peers.model_folder(PRESAGE, "en-chat"),
            plan.ours.corpora / "en-aac",
            "test",
        ]

    return plan.kept({"typing": "learning"}, "benchmarks.keyboard.learning", arguments)


def profile_size(plan: Plan, corpus: str) -> Row:
    def arguments() -> list:
        return [plan.model(STANDARD, corpus), *(plan.ours.text(corpus, split) for split in ("train", "test"))]

    return plan.kept({"typing": "profile", "corpus": corpus}, "benchmarks.keyboard.large_profile", arguments)


def crowd(plan: Plan) -> Row:
    return plan.kept(
        {"typing": "crowd"},
        "benchmarks.keyboard.crowd",
        lambda: [plan.model(STANDARD, "en-chat"), plan.ours.text("en-chat", "test")],
        CORES,
    )


def _crowd_table(plan: Plan) -> str:
    labels = {"first": "typing", "scoring": "while a long text is scored", "again": "typing again"}
    runs = {label: crowd(plan)[name] for name, label in labels.items()}
    rows = [
        [label, f"{run['median_ms']:.1f}", f"{run['p99_ms']:.0f}", run["errors"], f"{run['mb']:.0f}"]
        for label, run in runs.items()
    ]
    return table(["", "median, ms", "99th percentile", "errors", "the server, MB"], rows)


def _learning_table(plan: Plan) -> str:
    run, columns = (
        learning(plan),
        {
            "first": "day one",
            "second": "day two",
            "shuffled": "in another order",
            "unknown": "new messages",
            "new": "those, after 5,000 others",
        },
    )
    labels = {
        "presage": "Presage, learning",
        "words": "wholeword",
        "phrases": "wholeword, with phrases",
        "limit": "the limit for single words",
    }
    return table(
        ["keys saved", *columns.values()],
        [[label, *(percent(run[name][c]) for c in columns)] for name, label in labels.items()],
    )


def _profile_table(plan: Plan) -> str:
    def cells(run: Row) -> list[str]:
        keys = f"{run['empty_ms']:.2f} → {run['full_ms']:.2f}"
        return [
            f"{run['words']:,}",
            f"{run['file_mb']:.1f}",
            f"{run['open_seconds']:.2f}",
            keys,
            f"{run['phrases_ms']:.0f}",
        ]

    header = ["", "words", "file, MB", "opening, s", "a key, ms", "`phrases`, ms"]
    return table(header, [[corpus, *cells(profile_size(plan, corpus))] for corpus in _PROFILED])


def _race_table(plan: Plan) -> str:
    def cells(row: Row) -> list[str]:
        top = f"{percent(row['top1'])} / {percent(row['top3'])}"
        return [percent(row["keystroke_savings"]), top, f"{row['median_ms']:.1f} / {row['p99_ms']:.1f}"]

    header = [cell for corpus in RACED for cell in (f"{corpus}: keys saved", "top 1 / 3", "ms")]
    rows = [
        [label, *(c for corpus in RACED for c in cells(race(plan, corpus)[name]))] for name, label in _TYPISTS.items()
    ]
    return table(["", *header], rows)


def _invented_table(plan: Plan) -> str:
    def cell(row: Row) -> str:
        return " / ".join(percent(row[key]) for key in ("keystroke_savings", "right", "wrong"))

    runs = [policies(plan, *run) for run in _POLICY_RUNS.values()]
    return table(["", *_POLICY_RUNS], [[name, *(cell(run[name]) for run in runs)] for name in POLICIES])


def _slips_table(plan: Plan) -> str:
    runs = [policies(plan, corpus) for corpus in (*RACED, NOVELS)]
    rows = [
        [label, *(" / ".join(map(percent, run.get(kind, {}).values())) for run in runs)]
        for kind, label in (("slip", "one slip"), ("accents", "no accents"))
    ]
    return table(["exact / fuzzy", *RACED, NOVELS], rows)


def _adaptation_table(plan: Plan) -> str:
    def row(name: str, label: str) -> list[str]:
        runs = [adaptation(plan, writer)[name] for writer in WRITERS]
        savings = percent(mean(run["keystroke_savings"] for run in runs))
        return [label, *(f"{run['bits_per_char']:.3f}" if "bits_per_char" in run else "" for run in runs), savings]

    labels = {
        "general": "the general model",
        "own": "the writer's text alone",
        "adapted": "adapted with `--from`",
        "learned": "a session after `learn`",
    }
    header = ["bits per character", *(f"writer {writer + 1}" for writer in WRITERS), "keys saved, mean"]
    return table(header, [row(*pair) for pair in labels.items()])


TABLES: dict[str, Callable[[Plan], str]] = {
    "typing": _race_table,
    "learning": _learning_table,
    "profile": _profile_table,
    "crowd": _crowd_table,
    "invented": _invented_table,
    "slips": _slips_table,
    "adaptation": _adaptation_table,
}
