import re
import sys
from pathlib import Path

import pytest
import torch

import wholeword
from benchmarks.arena import Arena
from benchmarks.job import Entrant, run_measured
from benchmarks.models.networks import Lstm, Transformer
from benchmarks.peers import climb
from benchmarks.plan import Plan, wholeword_for
from benchmarks.report import TABLES, plot
from experiments.store import Store

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("best", [(1, 1), (4, 2), (2, 5)])
def test_the_search_climbs_to_the_best_settings(best):
    def bits(trial):
        return abs(trial.options["a"] - best[0]) + abs(trial.options["b"] - best[1])

    found = climb(Entrant("peer", "none", {"a": 3, "b": 3}), dict.fromkeys("ab", (1, 2, 3, 4, 5)), bits)
    assert tuple(found.options.values()) == best


@pytest.mark.parametrize("make", [lambda: Lstm(20, 16, 0.0), lambda: Transformer(20, 32, 0.0, 2)])
def test_a_neural_peer_sees_its_past_across_batches_and_nothing_later(make):
    torch.manual_seed(0)
    network, ids = make(), torch.randint(20, (1, 200))
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    state, stepwise = None, []
    for part in ids.split(7, 1):
        logits, state = network(part, state)
        stepwise.append(logits)
    torch.testing.assert_close(torch.cat(stepwise, 1), network(ids, None)[0], atol=1e-3, rtol=1e-3)


def test_an_arena_measures_once_and_keeps_the_result(text, unseen_text, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "train.txt").write_text(text[:3000], "utf-8")
    (tmp_path / "tiny" / "valid.txt").write_text(unseen_text, "utf-8")
    arena, entrant = Arena(tmp_path, Store(tmp_path / "results.jsonl"), tmp_path / "scratch"), wholeword_for(0.01)
    result, path = arena.scored(entrant, "tiny", "valid"), arena.folder(entrant, "tiny") / "model"
    bits = wholeword.load(path).evaluate(unseen_text, max_words=1)["bits_per_char"]
    assert result["bits_per_char"] == pytest.approx(bits, abs=1e-4)
    assert arena.trained(entrant, "tiny")["file_mb"] == pytest.approx(path.stat().st_size / 1e6, abs=1e-5)
    path.unlink()
    assert arena.scored(entrant, "tiny", "valid") == result


def test_the_published_tables_are_those_of_the_result_files(tmp_path):
    stores = (Store(ROOT / "benchmarks" / "results" / f"{name}.jsonl") for name in ("peers", "wholeword"))
    plan, page = Plan(*(Arena(tmp_path, store, tmp_path) for store in stores)), ROOT / "docs" / "benchmarks.md"
    for name, table in TABLES.items():
        assert f"<!-- {name} -->\n\n{table(plan)}\n\n<!-- end -->" in page.read_text("utf-8")
    assert [len(axes.lines) for axes in plot(plan).axes] == [7] * 4


def test_the_readme_repeats_published_figures():
    readme, page = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/benchmarks.md"))
    figures = re.findall(r"\b\d\.\d{3}\b", readme)
    assert figures
    assert [figure for figure in figures if figure not in page] == []


def test_a_job_is_not_charged_for_the_memory_of_the_benchmark():
    ballast = b"x" * 200_000_000
    output, cost = run_measured([sys.executable, "-c", "print(len(b'x' * 50_000_000))"], 1)
    assert output == "50000000\n"
    assert 50 < cost["peak_mb"] < 100 < len(ballast) / 1e6
