import gzip
import json

import numpy as np
import pytest
import torch

import wholeword
from tests.tiny import context_after, slow_spell, state_of
from wholeword.cli.main import run
from wholeword.counts.cache import Scopes
from wholeword.inference.beam import search
from wholeword.inference.spelling_tree import SpellingTree
from wholeword.io.vectors import read_vectors
from wholeword.network.scorers import LIKELIHOOD
from wholeword.network.speller import Speller
from wholeword.toy.losses import prefix_loss
from wholeword.toy.task import Task, accuracy
from wholeword.training.torch_ops import TorchOps

BODY = "the 1 2\n, 0 0\nnew york 5 5\nnaïve -1.5 2e-1 \nthe 9 9\n42 3 4\n"


@pytest.mark.parametrize("header", ["", "6 2\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["v.txt", "v.vec.gz"])
def test_vector_files(tmp_path, header, line_end, name):
    data = (header + BODY).replace("\n", line_end).encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    vectors = read_vectors(tmp_path / name, limit=10)
    assert (vectors.words, vectors.skipped) == (["the", "naïve", "42"], 3)
    np.testing.assert_allclose(vectors.values, [[1, 2], [-1.5, 0.2], [3, 4]])


@pytest.mark.parametrize("line", ["b 1", "b 1 2 3", "b 1 x", "b 1 nan"])
def test_a_bad_vector_names_its_line(tmp_path, line):
    (tmp_path / "v.txt").write_text(f"a 1 2\n{line}\n", "utf-8")
    with pytest.raises(wholeword.WholewordError, match="line 2"):
        read_vectors(tmp_path / "v.txt", limit=10)


def test_accuracy(vectors_path):
    task = Task.of(read_vectors(vectors_path, limit=20))
    result = accuracy(task, np.array([0, 1]), [task.words[0], task.words[1] + "zz"])
    assert (result["exact_match"], result["edit_distance"]) == (0.5, 1)
    assert sorted([*task.training, *task.held_out]) == list(range(20))


def test_prefix_loss_matches_a_sum_over_depths(network):
    state, alphabet = state_of(context_after(network)), network.vocabulary.alphabet
    truth, found = (
        alphabet.encode_word(" ab"),
        search(SpellingTree(network.speller, state[None]), [()], 3, keeps_steps=True),
    )
    expected = 0
    for depth, step in enumerate(found.steps[: len(truth)], 1):
        rivals = {truth[:depth], *(choice.spelling for choice in step)}
        scores = {rival: slow_spell(network.speller, state, rival)[1].sum() for rival in rivals}
        expected += np.logaddexp.reduce(list(scores.values())) - scores[truth[:depth]]
    weights = {name: torch.tensor(weight) for name, weight in network.weights.items()}
    speller = Speller(TorchOps(torch.device("cpu")), weights, alphabet, network.speller.counts, uses_cache=True)
    loss = prefix_loss(speller, LIKELIHOOD, torch.tensor(state[None]), Scopes.blank(1), found.steps, [truth])
    assert loss.item() == pytest.approx(expected, abs=1e-4)


def spell(capsys, path, options):
    assert run(["spell", str(path), "--json", "--width", "32", *options.split()]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("options", ["--method baseline", "--scorer mean-logprob", "--scorer hidden"])
def test_spell_learns_to_spell_held_out_words(vectors_path, capsys, options):
    result = spell(capsys, vectors_path, f"--warm-epochs 15 --epochs 40 {options}")
    assert result["training"]["exact_match"] > 0.8
    assert result["held_out"]["exact_match"] > 0.5


def test_the_printed_loss_goes_below_zero(vectors_path, capsys):
    result = spell(capsys, vectors_path, "--scorer mean-score --loss printed --epochs 30")
    assert result["final_loss"] < -1
    assert result["training"]["exact_match"] < 0.2
