"""The tables and the plot of docs/benchmarks.md, from the results on disk."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from benchmarks import interfaces, languages, scale, scripts
from benchmarks.arena import Arena
from benchmarks.job import Entrant
from benchmarks.keyboard import tables as keyboard
from benchmarks.knowledge import tables as knowledge
from benchmarks.peers import GPT2, LSTM, PAQ8PX, PEERS, PRESAGE, ZPAQ
from benchmarks.plan import BRIEF, CORPORA, ENGLISH, STANDARD, WITHOUT_CRF, Plan
from benchmarks.speech import tables as speech
from benchmarks.speed import CORPUS, TORCHRUN_CORPUS, USUAL_WORDS, Speed
from experiments.pages import percent, table
from experiments.store import Row

_MARKERS = "s^vDox"


def _bits(arena: Arena, entrant: Entrant, corpus: str, split: str = "valid") -> float:
    return arena.scored(entrant, corpus, split)["bits_per_char"]


def _tuned(plan: Plan) -> list[Entrant]:
    return [plan.peers.tuned(peer) for peer in PEERS]


def _label(entrant: Entrant) -> str:
    return f"wholeword, {entrant.options['minutes']} min"


def against_peers(plan: Plan, ours: Entrant, splits: tuple[str, ...]) -> str:
    def row(name: str, value: Callable[[str, str], float | None]) -> list[str]:
        found = ([value(corpus, split) for split in splits] for corpus in CORPORA)
        return [name, *(" / ".join(f"{own:.3f}" if own else "–" for own in cell) for cell in found)]

    def best(corpus: str, split: str) -> float:
        return min(_bits(plan.peers, peer, corpus, split) for peer in peers)

    def stored(corpus: str, split: str) -> float | None:
        return PAQ8PX[corpus] if split == "test" else None

    peers, own = _tuned(plan), partial(_bits, plan.ours, ours)
    rows = [row(peer.name, partial(_bits, plan.peers, peer)) for peer in peers]
    rows += [row(f"**{_label(ours)}**", own), row("over the best of those", lambda *cell: own(*cell) / best(*cell))]
    if "test" in splits:
        rows += [row("paq8px -8", stored), row("over paq8px", lambda *c: stored(*c) and own(*c) / stored(*c))]
    return table([" / ".join(splits), *CORPORA], rows)


def crf(plan: Plan) -> str:
    def row(name: str, cell: Callable[[float, float], str]) -> list[str]:
        def cells(corpus: str, split: str) -> str:
            return cell(*(_bits(plan.ours, entrant, corpus, split) for entrant in (STANDARD, WITHOUT_CRF)))

        return [name, *(f"{cells(corpus, 'valid')} / {cells(corpus, 'test')}" for corpus in CORPORA)]

    rows = [
        row("`--without crf`", lambda _, without: f"{without:.3f}"),
        row("the CRF saves, %", lambda own, without: percent(1 - own / without)),
    ]
    return table(["valid / test", *CORPORA], rows)


def by_time(plan: Plan) -> str:
    lstm = plan.peers.tuned(LSTM)
    rows = [
        [_label(entrant), *(f"{_bits(plan.ours, entrant, corpus):.3f}" for corpus in CORPORA)]
        for entrant in (BRIEF, STANDARD)
    ]
    rows.append(["BPE LSTM, 5 min", *(f"{_bits(plan.peers, lstm, corpus):.3f}" for corpus in CORPORA)])
    return table(["valid", *CORPORA], rows)


def _pair(plan: Plan, ours: Entrant, peer: Entrant, corpora: tuple[str, ...], split: str) -> str:
    rows = [
        [name, *(f"{_bits(arena, entrant, corpus, split):.3f}" for corpus in corpora)]
        for name, arena, entrant in ((_label(ours), plan.ours, ours), (peer.name, plan.peers, peer))
    ]
    return table(["", *corpora], rows)


def cost(plan: Plan) -> str:
    def row(arena: Arena, entrant: Entrant) -> list[str]:
        trained, scored = arena.trained(entrant, CORPORA[0]), arena.scored(entrant, CORPORA[0], "valid")
        training = f"{trained['seconds']:.0f} × {trained['cores']}", f"{trained['peak_mb']:,.0f}"
        scoring = f"{scored['words_per_second']:,.0f}", f"{scored['peak_mb']:,.0f}"
        return [entrant.name, *training, *scoring, f"{trained['file_mb']:.1f}"]

    header = ["en-wiki", "training, s × cores", "its memory, MB", "words scored a second", "its memory, MB", "file, MB"]
    return table(header, [*(row(plan.peers, peer) for peer in _tuned(plan)), row(plan.ours, STANDARD)])


def chosen_settings(plan: Plan) -> str:
    def row(peer: Entrant) -> list[object]:
        trials = plan.peers.store.rows(model=peer.name, corpus="en-chat", split="valid")
        shown = {
            name: value for name, value in peer.options.items() if name not in ("program", "shape", "core_seconds")
        }
        return [peer.name, len(trials), ", ".join(f"{name} {value}" for name, value in shown.items())]

    return table(["", "trials", "chosen"], [row(peer) for peer in _tuned(plan) if peer != ZPAQ])


def completions(plan: Plan) -> str:
    runs = [plan.completions(corpus) for corpus in CORPORA]
    stages = {"no_beam": "known words", "beam": "+ beam", "whole": "+ CRF"}
    rows = [
        [label, *(f"{percent(run[stage]['keystroke_savings'])} / {percent(run[stage]['reveal'])}" for run in runs)]
        for stage, label in stages.items()
    ]
    return table(["", *CORPORA], [*rows, ["long unseen words", *(percent(run["long_unseen"]["top3"]) for run in runs)]])


def speed(plan: Plan) -> str:
    keys, bulk, shell, small = map(Speed(plan).result, ("keys", "bulk", "shell", "eight_bit"))

    def latency(name: str) -> str:
        return f"{keys[name]['median_ms']:.1f} / {keys[name]['p99_ms']:.1f} ms"

    ours, theirs = bulk["wholeword"]["words_per_second"], bulk["gpt2"]["words_per_second"]
    files = plan.ours.trained(STANDARD, CORPUS)["file_mb"], plan.peers.trained(PRESAGE, CORPUS)["file_mb"]
    loss = small["bits_per_char"] / bulk["wholeword"]["bits_per_char"] - 1
    rows = [
        ["a key, median / 99th percentile", latency("fresh"), f"Presage {latency('presage')}"],
        ["the same after 10,000 words", latency("long"), ""],
        ["`score`, words a second", f"{ours:,.0f}", f"GPT-2 {theirs:,.0f}"],
        ["`predict` from the shell", f"{shell['seconds']:.2f} s, {shell['peak_mb']:.0f} MB", ""],
        ["model file", f"{files[0]:.1f} MB", f"Presage {files[1]:.0f} MB"],
        ["with 8-bit weights", f"{small['file_mb']:.1f} MB, {loss:+.2%} bits", ""],
    ]
    return table(["en-wiki", "wholeword", "peer"], rows)


def growth(plan: Plan) -> str:
    def cell(run: Row) -> str:
        return f"{run['core_seconds']:.0f} s, {run['peak_mb']:,.0f} MB"

    runs = Speed(plan).result("growth")
    rows = [[f"`{name}`", f"{words:,}", *map(cell, runs[name])] for name, words in USUAL_WORDS.items()]
    return table(["", "words", "once", "ten times"], rows)


def processes(plan: Plan) -> str:
    bits = _bits(plan.ours, BRIEF, TORCHRUN_CORPUS), Speed(plan).result("torchrun")["bits_per_char"]
    rows = [[name, f"{value:.3f}"] for name, value in zip(("one process", "two, under torchrun"), bits, strict=True)]
    return table([f"{TORCHRUN_CORPUS}, 1 min", "bits per character"], rows)


def plot(plan: Plan) -> Figure:
    figure = Figure((12, 4), layout="constrained")
    for axes, corpus in zip(figure.subplots(1, len(CORPORA), sharex=True), CORPORA, strict=True):

        def point(arena: Arena, entrant: Entrant, corpus: str = corpus) -> tuple[float, float]:
            trained = arena.trained(entrant, corpus)
            return trained["seconds"] * trained["cores"], _bits(arena, entrant, corpus)

        ours = [point(plan.ours, run) for run in (BRIEF, STANDARD) if plan.ours.has(run, corpus, "valid")]
        axes.plot(*zip(*ours, strict=True), "*-", color="black", markersize=11, label="wholeword")
        for peer, marker in zip(_tuned(plan), _MARKERS, strict=True):
            axes.plot(*point(plan.peers, peer), marker, label=peer.name)
        axes.set(title=corpus, xscale="log", xlabel="training time, seconds × cores")
        axes.grid(alpha=0.3)
    figure.supylabel("bits per character on valid", fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=7, frameon=False)
    return figure


TABLES: dict[str, Callable[[Plan], str]] = {
    "peers": lambda plan: against_peers(plan, STANDARD, ("valid", "test")),
    "crf": crf,
    "time": by_time,
    "scripts": lambda plan: _pair(plan, BRIEF, ZPAQ, tuple(scripts.PACKAGES), "valid"),
    "gpt-2": lambda plan: _pair(plan, STANDARD, GPT2, ENGLISH, "slice"),
    "cost": cost,
    "settings": chosen_settings,
    "completions": completions,
    "speed": speed,
    "interfaces": lambda plan: interfaces.table_of(Speed(plan).interfaces()),
    "scale": scale.table_of,
    "processes": processes,
    "growth": growth,
    **keyboard.TABLES,
    **knowledge.TABLES,
    "languages": languages.table_of,
    **speech.TABLES,
}
