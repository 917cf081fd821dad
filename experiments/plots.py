"""Figures from the result files."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from experiments.grid import VECTORS, Grid
from experiments.language import FIGURE_TEXT
from experiments.toy import HEADLINE_BEAM, SCORERS

_FEWEST_WORDS = 15  # for a point of the length plot
_BLUE, _GREEN = "#dbe9f6", "#cdeccd"


def _shown(text: str) -> str:
    return text.replace(" ", "␣").replace("\n", "↵").replace("$", r"\$")


def beam_trace(grid: Grid) -> Figure:
    trace = grid.store("trace").one()
    figure = Figure((11, 3.6), layout="constrained")
    tree, bars = figure.subplots(1, 2, width_ratios=(3.5, 1))
    places = {(): (0, 0.5)}
    tree.text(0, 0.5, f"“{FIGURE_TEXT}”", ha="center", va="center", bbox={"boxstyle": "round", "fc": "white"})
    for depth, step in enumerate(trace["steps"], 1):
        for rank, node in enumerate(sorted(step, key=lambda node: -node["score"])):
            place = places[tuple(node["symbols"])] = depth, 1 - rank
            tree.plot(*zip(places[tuple(node["symbols"][:-1])], place, strict=True), color="grey", zorder=0)
            label = f"{_shown(node['text'])}{' ▪' * node['ended']}\n{node['score']:.2f}"
            box = {"boxstyle": "round", "fc": _GREEN if node["ended"] else _BLUE}
            tree.text(*place, label, ha="center", va="center", bbox=box)
    tree.set(xlim=(-0.6, len(trace["steps"]) + 0.5), ylim=(-0.4, 1.4), yticks=[], xlabel="step")
    tree.set(xticks=range(1, len(trace["steps"]) + 1), title="Two beams and their log probabilities (▪ set aside)")
    tree.spines[["top", "left", "right"]].set_visible(False)

    words = dict(sorted(trace["words"].items(), key=lambda pair: pair[1]))
    drawn = bars.barh(["the tail", *map(_shown, words)], [1 - sum(words.values()), *words.values()], color="tab:green")
    drawn[0].set_color("grey")
    bars.bar_label(drawn, fmt="%.3f", padding=2)
    bars.set(xlim=(0, 1.1), xlabel="probability", title="The CRF, with a beam of 8")
    return figure


def accuracy_by_beam(grid: Grid) -> Figure:
    figure, beams = Figure((11, 5.8), layout="constrained"), grid.toy_sizes[0].beams
    for panels, vectors in zip(figure.subplots(len(VECTORS), len(SCORERS)), VECTORS, strict=True):
        for panel, scorer in zip(panels, SCORERS, strict=True):
            key = {"size": "roomy", "vectors": vectors, "seed": 0, "method": scorer, "loss": "prefix"}
            runs = [grid.store("toy").one(**key, beam=beam)["decoded"] for beam in beams]
            cells = np.array([[100 * run[str(beam)]["training"]["exact_match"] for beam in beams] for run in runs])
            panel.imshow(cells, vmin=0, vmax=100, cmap="Blues")
            for (row, column), value in np.ndenumerate(cells):
                panel.text(column, row, f"{value:.0f}", ha="center", va="center", color="w" if value > 60 else "k")
            panel.set_xticks(range(len(beams)), beams)
            panel.set_yticks(range(len(beams)), beams)
            panel.set_title(f"{vectors}, {scorer}", fontsize=11)
    figure.supxlabel("decoding beam")
    figure.supylabel("training beam")
    figure.suptitle("Training words spelled exactly, %")
    return figure


def accuracy_by_length(grid: Grid) -> Figure:
    figure = Figure((11, 4), layout="constrained")
    baseline = {"method": "baseline", "equal": "steps"}
    lines = [("baseline", baseline, "decoded", "k-"), ("baseline, length-normalised", baseline, "normalised", "k:")]
    lines += [(f"CRF, {s}", {"method": s, "beam": HEADLINE_BEAM, "loss": "prefix"}, "decoded", "o-") for s in SCORERS]
    panels = figure.subplots(1, len(VECTORS), sharey=True)
    for panel, vectors in zip(panels, VECTORS, strict=True):
        for label, key, decoding, style in lines:
            words, right = Counter(), Counter()
            runs = grid.store("toy").rows(size="roomy", vectors=vectors, **key)
            for run in runs:
                for length, result in run[decoding][str(HEADLINE_BEAM)]["training"]["by_length"].items():
                    words[int(length)] += result["words"]
                    right[int(length)] += result["words"] * result["exact_match"]
            lengths = [n for n in sorted(words) if words[n] >= _FEWEST_WORDS * len(runs)]
            panel.plot(lengths, [100 * right[n] / words[n] for n in lengths], style, label=label, markersize=4)
        panel.set(title=vectors, xlabel="letters in the word", ylim=(0, 102))
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("training words spelled exactly, %")
    panels[-1].legend(loc="lower left", fontsize=9)
    return figure


PLOTS: dict[str, Callable[[Grid], Figure]] = {
    "beam": beam_trace,
    "accuracy-by-beam": accuracy_by_beam,
    "accuracy-by-length": accuracy_by_length,
}
