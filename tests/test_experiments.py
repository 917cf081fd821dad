import gzip
import re
from pathlib import Path

import numpy as np
import pytest

from experiments import language, toy
from experiments.grid import CZECH, ENGLISH, VECTORS, Grid
from experiments.lab import Scale
from experiments.report import write_report
from experiments.rivals import PutBack, WithPrefixes
from experiments.store import Store
from experiments.tables import TABLES
from experiments.wrong_guesses import nearness
from tests.conftest import made_up_text
from tests.tiny import context_after, tiny_network
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.text.case import key_of
from wholeword.text.tokenizer import is_word, tokenize

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "experiments.md"


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    root = tmp_path_factory.mktemp("grid")
    for corpus in (ENGLISH, CZECH):
        (root / "corpora" / corpus).mkdir(parents=True)
        for seed, split in enumerate(("train", "valid", "test")):
            (root / "corpora" / corpus / f"{split}.txt").write_text(made_up_text(80, seed), "utf-8")
    words = dict.fromkeys(key_of(token) for token in tokenize(made_up_text(80, 0)) if is_word(token))
    rng = np.random.default_rng(0)
    vectors = "".join(f"{word} {' '.join(map(str, rng.normal(size=6)))}\n" for word in words)
    (root / "vectors").mkdir()
    for name in VECTORS.values():
        (root / "vectors" / name).write_bytes(gzip.compress(vectors.encode()))
    sizes = (toy.Size("roomy", 30, 8, 1, 1, (1, 4), sweeps=True), toy.Size("small", 30, 4, 1, 1, (1, 4)))
    grid = Grid(root, root / "results", root / "cache", Scale(0.3, 2560, 15, 40, 40), sizes, seeds=(0, 1))
    for job in grid.jobs().values():
        job()
    return grid


def test_a_tiny_grid_runs_and_resumes(grid):
    store = grid.store("language")
    assert len(store.rows(split="test")) == 2 * sum(
        len(language.BARE_MODELS + own) for own in language.FULL_MODELS.values()
    )
    assert {row["tokens"] for row in store.rows(equal="words")} == {2560}
    before = {path: path.read_bytes() for path in grid.results.iterdir()}
    store.path.write_bytes(before[store.path][:-30])  # as a kill in mid-write leaves it
    for job in grid.jobs().values():
        job()
    assert store.path.read_bytes().splitlines()[-1] == before[store.path].splitlines()[-1]
    assert len(store.rows()) == len(before.pop(store.path).splitlines())
    assert all(path.read_bytes() == data for path, data in before.items())


def test_the_true_prefix_is_put_back():
    network = tiny_network(method="crf", beam=1)
    queries, truth = [Query(context_after(network))], " bAb"
    spelling = network.vocabulary.alphabet.encode_word(truth)
    assert WithPrefixes(None, None).search(network, queries, [truth]).words != [[spelling]]
    assert PutBack(None, None).search(network, queries, [truth]).words == [[spelling]]


def test_the_control_removes_what_frequency_alone_explains():
    unit = dict(zip(["cat", "dog", "car", "bus"], np.array([[1, 0], [1, 0], [0, 1], [0, 1]]), strict=True))
    ranks = dict.fromkeys(unit, 5)
    related = nearness([("cat", "dog"), ("car", "bus")] * 20, 0, unit, ranks)
    unrelated = nearness([("cat", "dog"), ("cat", "bus")] * 20, 0, unit, ranks)
    assert related["cosine"][1] == pytest.approx(0.5, abs=0.1)
    assert unrelated["cosine"][1] == pytest.approx(0, abs=0.1)


def test_a_store_finds_rows_by_their_keys(tmp_path):
    store = Store(tmp_path / "a.jsonl")
    store.add({"seed": 0}, {"value": 0.1234567})
    store.add({"seed": 1}, {"value": 2})
    assert store.rows(seed=0) == [{"seed": 0, "value": 0.12346}]


def test_the_report_fills_every_table_of_the_page_and_draws_its_figures(grid, tmp_path):
    page = tmp_path / "experiments.md"
    page.write_text(PAGE.read_text("utf-8"), "utf-8")
    write_report(grid, page)
    written = page.read_text("utf-8")
    assert all(f"<!-- {name} -->\n\n{table(grid)}\n\n<!-- end -->" in written for name, table in TABLES.items())
    assert sorted(path.name for path in tmp_path.glob("figures/*")) == sorted(re.findall(r"figures/(.*?png)", written))


def test_the_published_tables_are_those_of_the_result_files():
    published, page = Grid(Path(), ROOT / "experiments" / "results", Path()), PAGE.read_text("utf-8")
    assert all(table(published) in page for table in TABLES.values())
