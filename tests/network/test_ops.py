"""The kernels, against the same operations in plain torch and in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.tiny import TRAINING_TEXT, slow_lstm_step, tiny_network
from wholeword.network.kernels import IMPOSSIBLE
from wholeword.network.ops import NUMPY
from wholeword.training import cpu_ops
from wholeword.training.batches import Batch, Passages
from wholeword.training.cpu_ops import CpuOps
from wholeword.training.streams import Streams
from wholeword.training.torch_ops import TorchOps

CPU = torch.device("cpu")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("shape", [(1, 64, 40), (2, 8, 128), (7, 37, 51), (48, 3, 400), (49, 64, 40)])
def test_products(shape):
    x, matrix = noise(*shape[:2]), noise(*shape[1:], seed=1)
    np.testing.assert_allclose(NUMPY.matmul(x, matrix), x.astype(float) @ matrix, atol=1e-4)


@pytest.mark.parametrize("scale", [0.01, 1, 30, 1000])
def test_sums_of_exponentials(scale):
    x = scale * noise(5, 37)
    x[0, ::2], x[1] = IMPOSSIBLE, -np.abs(x[1]) - 1
    expected = np.logaddexp.reduce(x.astype(float), 1)
    np.testing.assert_allclose(NUMPY.logsumexp(x), expected, 1e-6, 1e-6)
    log_totals, probs = NUMPY.softmax_of(x[1:], np.eye(37, dtype=np.float32), np.zeros(37, np.float32))
    np.testing.assert_allclose(log_totals, expected[1:], 1e-6, 1e-6)
    np.testing.assert_allclose(probs, np.exp(x[1:] - expected[1:, None]), 1e-4, 1e-30)


@pytest.mark.parametrize("scale", [1, 100])
def test_the_lstm_matches_one_step_at_a_time(scale):
    inputs, hidden, cell = scale * noise(30, 2, 3), noise(2, 19, seed=1), noise(2, 19, seed=2)
    weights = [noise(3, 76), noise(19, 76) / 5, noise(76)]
    states, cells = NUMPY.lstm(inputs, hidden, cell, weights)
    for stream, (own, own_cell) in enumerate(zip(hidden, cell, strict=True)):
        for step, state in zip(inputs[:, stream], states[:, stream], strict=True):
            own, own_cell = slow_lstm_step(step @ weights[0] + own @ weights[1] + weights[2], own_cell)
            np.testing.assert_allclose(state, own, atol=1e-4)
        np.testing.assert_allclose(cells[stream], own_cell, atol=1e-4)


def test_packed_weights_change_nothing():
    weights = [noise(3, 76), (noise(19, 76) * np.logspace(-9, 0, 76)).astype(np.float16).astype(np.float32), noise(76)]
    weights[1][0, 0], given = -31.5, (noise(9, 1, 3), noise(1, 19), noise(1, 19))
    packed = NUMPY.recurrent_matrix(weights[1])
    assert packed.nbytes == weights[1].nbytes / 2
    np.testing.assert_allclose(
        NUMPY.lstm(*given, [weights[0], packed, weights[2]])[0], NUMPY.lstm(*given, weights)[0], atol=1e-6
    )
    assert NUMPY.recurrent_matrix(weights[0]).dtype == NUMPY.recurrent_matrix(2 * weights[1]).dtype == np.float32


def loss_and_gradients(ops, **options):
    network = tiny_network(window=6, memory=9, **options)
    weights = {name: torch.tensor(weight, requires_grad=True) for name, weight in network.weights.items()}
    twin = replace(network, weights=weights, ops=ops)
    ids = network.vocabulary.ids_of(["\n", *TRAINING_TEXT[:32], "\n", *TRAINING_TEXT[:-33:-1]]).reshape(2, 33)
    passages = Passages(ids, np.zeros((2, 32), int), [ids[0, :0]] * 2)
    streams = Streams(twin, passages)
    loss = sum(
        streams.read(twin, Batch(passages, span)).log_probs(twin, 0.5, 32 * twin.settings.has_step_crf).sum()
        for span in np.arange(32).reshape(2, 16)
    )
    loss.backward()
    return loss.item(), {name: weight.grad.numpy() for name, weight in weights.items() if weight.grad is not None}


@pytest.mark.parametrize("options", [{}, {"without": ("counts",)}, {"without": ("recent",)}, {"method": "baseline"}])
def test_the_kernels_gradients_are_those_of_plain_torch(options):
    (loss, found), (expected_loss, expected) = (loss_and_gradients(kind(CPU), **options) for kind in (CpuOps, TorchOps))
    assert loss == pytest.approx(expected_loss, rel=1e-5)
    assert found.keys() == expected.keys() >= {"speller.hidden", "speller.output_bias", "reader.affixes"}
    assert "method" in options or np.abs(expected["crf.word"]).max() > 1e-3
    for name, gradient in expected.items():
        np.testing.assert_allclose(found[name], gradient, 1e-3, 1e-4, err_msg=name)


def test_bfloat16_changes_the_gradients_little(monkeypatch):
    expected = loss_and_gradients(TorchOps(CPU))[1]
    monkeypatch.setattr(cpu_ops, "_is_narrowed", lambda work: True)
    found = loss_and_gradients(CpuOps(CPU))[1]
    errors = [np.linalg.norm(found[name] - own) / (np.linalg.norm(own) + 0.1) for name, own in expected.items()]
    assert 1e-4 < max(errors) < 0.1


def test_the_fused_sums_have_the_right_gradients():
    inputs, ops = [torch.tensor(noise(*shape), requires_grad=True) for shape in ((3, 4), (4, 5), (5,))], TorchOps(CPU)
    plain = torch.logsumexp(inputs[0] @ inputs[1] + inputs[2], -1)
    expected = torch.autograd.grad(plain, inputs, weights := torch.tensor([1.0, -2, 3]))
    for fused in (ops.softmax_of(*inputs)[0], ops.logsumexp(inputs[0] @ inputs[1] + inputs[2])):
        torch.testing.assert_close(fused, plain)
        torch.testing.assert_close(torch.autograd.grad(fused, inputs, weights), expected)
