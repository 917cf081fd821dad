"""Markdown tables from the result files."""

from collections.abc import Callable, Iterable

import numpy as np

from experiments import facts, language
from experiments.grid import CZECH, ENGLISH, VECTORS, Grid
from experiments.lab import Variant
from experiments.pages import percent, table
from experiments.store import Row
from experiments.toy import HEADLINE_BEAM, SCORERS

_RESAMPLES = 2000


def _spread(values: list[float], scale: float = 100, digits: int = 1) -> str:
    return f"{scale * np.mean(values):.{digits}f} ± {scale * np.std(values, ddof=1):.{digits}f}"


def difference(row: Row, reference: Row, measure: str) -> str:
    """In points, with a 95% interval from a paired bootstrap over blocks of words."""
    if row == reference:
        return ""
    ours, theirs = np.array(row["blocks"][measure]), np.array(reference["blocks"][measure])
    picks = np.random.default_rng(0).integers(len(ours), size=(_RESAMPLES, len(ours)))
    gaps = (ours[picks, 0] - theirs[picks, 0]).sum(1) / ours[picks, 1].sum(1)
    return f"{100 * (row[measure] - reference[measure]):+.1f} ± {196 * gaps.std():.1f}"


def toy_headline(grid: Grid, size: str) -> str:
    store, beam = grid.store("toy"), str(HEADLINE_BEAM)
    lines = [
        (f"baseline, equal {equal}, {label}", {"method": "baseline", "equal": equal}, decoding, width)
        for equal in ("steps", "time")
        for label, decoding, width in (
            ("greedy", "decoded", "1"),
            ("beam", "decoded", beam),
            ("beam, length-normalised", "normalised", beam),
        )
    ]
    lines += [(f"CRF, {s}", {"method": s, "beam": HEADLINE_BEAM, "loss": "prefix"}, "decoded", beam) for s in SCORERS]

    def cells(key: Row, decoding: str, width: str) -> Iterable[str]:
        for vectors in VECTORS:
            results = [row[decoding][width] for row in store.rows(size=size, vectors=vectors, **key)]
            for words in ("training", "held_out"):
                distance = np.mean([result[words]["edit_distance"] for result in results])
                yield f"{_spread([result[words]['exact_match'] for result in results])} ({distance:.1f})"

    header = ["", *(f"{vectors}, {words}" for vectors in VECTORS for words in ("training", "held out"))]
    return table(header, [[name, *cells(*rest)] for name, *rest in lines])


def toy_losses(grid: Grid) -> str:
    names = {"prefix": "word and prefix losses", "word": "word loss alone", "printed": "as printed"}
    rows = []
    for scorer in SCORERS:
        for loss, name in names.items():
            found = [
                row
                for vectors in VECTORS
                for row in grid.store("toy").rows(
                    size="roomy", vectors=vectors, seed=0, method=scorer, beam=HEADLINE_BEAM, loss=loss
                )
            ]
            if found:
                exact = [percent(row["decoded"][str(HEADLINE_BEAM)]["training"]["exact_match"]) for row in found]
                rows.append([f"{scorer}, {name}", *exact, "{:.1f} → {:.1f}".format(*found[0]["loss_from_to"])])
    return table(["", *VECTORS, "loss on GloVe, first → last step"], rows)


def _models(grid: Grid, variants: list[Variant], measure: str, **key: str) -> list[list[str]]:
    """A row for each variant, compared on one measure with the first."""
    results = [grid.store("language").one(model=variant.name, **key) for variant in variants]
    return [
        [
            row["model"],
            f"{row['tokens'] / 1000:.0f}k",
            f"{row['seconds']:.0f}",
            "" if row["bits_per_char"] is None else f"{row['bits_per_char']:.3f}",
            *(percent(row[name]) for name in ("top1", "top3", "keystroke_savings", "reveal")),
            difference(row, results[0], measure),
        ]
        for row in results
    ]


_COLUMNS = ["tokens", "seconds", "bits/char", "top-1", "top-3", "keys saved", "reveal"]


def methods(grid: Grid, corpus: str, equal: str) -> str:
    key = {"corpus": corpus, "equal": equal, "split": "test"}
    rows = _models(grid, language.BARE_MODELS, "reveal", **key) + _models(
        grid, language.FULL_MODELS[equal], "reveal", **key
    )
    return table([f"{corpus}, equal {equal}", *_COLUMNS, "Δ reveal"], rows)


def bare_attempts(grid: Grid) -> str:
    rows = _models(grid, language.BARE_ATTEMPTS, "reveal", corpus=ENGLISH, equal="words", split="valid")
    return table([f"{ENGLISH}, equal words", *_COLUMNS, "Δ reveal"], rows)


def seeds(grid: Grid) -> str:
    runs = [grid.store("seeds").rows(model=variant.name) for variant in (language.FULL, language.ABLATIONS[0])]
    rows = [[own[0]["model"], *(f"{r['bits_per_char']:.3f} ({r['tokens'] / 1000:.0f}k)" for r in own)] for own in runs]
    saved = [f"{1 - a['bits_per_char'] / b['bits_per_char']:.2%}" for a, b in zip(*runs, strict=True)]
    return table(
        [f"{ENGLISH}: bits/char (tokens)", *(f"seed {r['seed']}" for r in runs[0])], [*rows, ["saved", *saved]]
    )


def facts_earned(grid: Grid) -> str:
    def cell(corpus: str, count: int) -> str:
        none, own = (grid.store("facts").one(corpus=corpus, kinds=n)["bits_per_char"] for n in (0, count))
        return f"{own:.4f} ({1 - own / none:.2%})" if count else f"{own:.4f}"

    labels = ["no CRF", *(f"+ {kind}" for kind in facts.KINDS)]
    rows = [[label, cell(ENGLISH, count), cell(CZECH, count)] for count, label in enumerate(labels)]
    return table(["bits/char (saved)", ENGLISH, CZECH], rows)


def flattery(grid: Grid) -> str:
    row = grid.store("flattery").one()
    beams = row["by_beam"]
    bits = [f"{beam['bits_per_char']:.2f}" for beam in beams.values()]
    inside = [percent(beam["in_beam"]) for beam in beams.values()]
    rows = [["bits per character", *bits, f"{row['exact']:.2f}"], ["true token in the beam, %", *inside, ""]]
    return table(["beam", *beams, "exact"], rows)


def wrong_guesses(grid: Grid) -> str:
    def cells(result: Row) -> list[str]:
        shown = [result[name] for name in ("edit_distance", "cosine") if name in result]
        return [f"{mean:.3f} ({excess:+.3f} ± {1.96 * error:.3f})" for mean, excess, error in shown] or ["", ""]

    cases = [("next word", 0, "all"), ("after one letter", 1, "all"), ("after one letter, content words", 1, "content")]
    rows = [
        [f"{label}: {row['model']}", row[group]["pairs"], *cells(row[group])]
        for label, shown, group in cases
        for row in sorted(grid.store("wrong_guesses").rows(shown=shown), key=lambda row: row["model"])
    ]
    return table(["", "wrong guesses", "edit distance (excess)", "cosine (excess)"], rows)


def closed_vocabulary(grid: Grid) -> str:
    rows = [
        [
            f"{r['size']:,}",
            percent(r["unknown"]),
            f"{r['perplexity']:.1f}",
            percent(r["reveal"]),
            percent(r["keystroke_savings"]),
        ]
        for r in sorted(grid.store("closed_vocabulary").rows(), key=lambda row: -row["size"])
    ]
    return table(["vocabulary", "unknown words", "perplexity", "reveal", "keys saved"], rows)


def correlation(grid: Grid) -> str:
    rows = []
    for corpus in (ENGLISH, CZECH):
        results = grid.store("language").rows(corpus=corpus, split="test")
        pairs = np.array([[row["reveal"], row["keystroke_savings"]] for row in results])
        rows.append([corpus, len(results), f"{np.corrcoef(pairs.T)[0, 1]:.3f}"])
    return table(["", "models", "correlation of reveal with keys saved"], rows)


TABLES: dict[str, Callable[[Grid], str]] = {
    "toy-roomy": lambda grid: toy_headline(grid, "roomy"),
    "toy-small": lambda grid: toy_headline(grid, "small"),
    "toy-losses": toy_losses,
    "equal-time": lambda grid: "\n\n".join(methods(grid, corpus, "time") for corpus in (ENGLISH, CZECH)),
    "equal-words": lambda grid: "\n\n".join(methods(grid, corpus, "words") for corpus in (ENGLISH, CZECH)),
    "flattery": flattery,
    "bare-attempts": bare_attempts,
    "seeds": seeds,
    "facts": facts_earned,
    "wrong-guesses": wrong_guesses,
    "closed-vocabulary": closed_vocabulary,
    "correlation": correlation,
}
