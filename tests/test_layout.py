"""Imports run one way."""

import ast
import graphlib
from pathlib import Path

import wholeword

ROOT = Path(wholeword.__file__).parent
# Each may import those before it.
LAYERS = [
    *(
        "errors",
        "settings",
        "runtime",
        "text",
        "counts",
        "pretrained",
        "network",
        "io",
        "inference",
        "keyboard",
        "scoring",
        "speech",
    ),
    *("evaluation", "model", "kenlm", "ctc", "training", "toy", "serving", "__init__", "cli", "__main__"),
]


def imports():
    """For each module, by its path's parts."""
    modules = {path.relative_to(ROOT).with_suffix("").parts: path for path in ROOT.rglob("*.py")}
    found = {}
    for parts, path in modules.items():
        names = []
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            elif isinstance(node, ast.Import):
                names += [alias.name.replace("wholeword", "wholeword.__init__") for alias in node.names]
        found[parts] = {tuple(name.split(".")[1:]) for name in names if name.startswith("wholeword.")} & modules.keys()
    return found


def test_a_layer_imports_none_above_it():
    found = imports()
    assert {module[0] for module in found} == set(LAYERS)
    upward = [(a, b) for a, used in found.items() for b in used if LAYERS.index(b[0]) > LAYERS.index(a[0])]
    assert upward == []
    assert len(list(graphlib.TopologicalSorter(found).static_order())) == len(found)  # it raises on a cycle


def test_the_top_holds_only_what_users_import():
    assert {path.stem for path in ROOT.glob("*.py")} == {
        "__init__",
        "__main__",
        "model",
        "settings",
        "errors",
        "kenlm",
        "ctc",
    }
