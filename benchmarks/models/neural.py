"""Train a BPE LSTM or transformer on a budget of processor time, with the schedule and averaging that we use."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel

from benchmarks.models.networks import Lstm, Transformer
from benchmarks.models.subwords import encode, load_bpe, train_bpe

_SHAPES = {"lstm": Lstm, "transformer": Transformer}
_SHORT_TEXT = 2_000_000  # characters; such a text is read many times, and needs more dropout and decay
_SCORING_STEPS = 256


def _batches(ids: Tensor, streams: int, steps: int) -> Iterator[Tensor]:
    """[streams, 1 + steps]: streams that go round the text, evenly spaced."""
    places = torch.arange(streams)[:, None] * len(ids) // streams + torch.arange(steps + 1)
    while True:
        yield ids[places % len(ids)]
        places += steps


def train(text: Path, folder: Path, shape: str, pieces: int, rate: float, core_seconds: float, **sizes: Any) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    content = text.read_text("utf-8")
    tokenizer = train_bpe(content, pieces, folder)
    ids = torch.tensor(encode(tokenizer, content))
    if len(content) < _SHORT_TEXT:
        sizes = sizes | {"dropout": sizes["dropout"] + 0.2}
    network = _SHAPES[shape](tokenizer.get_vocab_size(), **sizes)
    with torch.no_grad():
        network.bias += (torch.bincount(ids, minlength=len(network.bias)) + 0.5).div(len(ids)).log()
    decay = 0.1 if len(content) < _SHORT_TEXT else 0.05
    groups = [
        {"params": [weight for weight in network.parameters() if weight.ndim > 1], "weight_decay": decay},
        {"params": [weight for weight in network.parameters() if weight.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True)
    average = AveragedModel(network, avg_fn=lambda mean, weight, steps: mean.lerp_(weight, 1 / (1 + 0.05 * steps)))

    began, state = time.process_time(), None
    for step, batch in enumerate(_batches(ids, network.streams, network.steps)):
        progress = (time.process_time() - began) / (core_seconds - began)
        if step and not 0 <= progress < 1:
            break
        for group in optimizer.param_groups:
            group["lr"] = rate * max(0.02, min(progress / 0.02, 1.0, 2 * (1 - progress)))
        logits, state = network(batch[:, :-1], state)
        optimizer.zero_grad()
        functional.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
        if step % 4 == 0:
            average.update_parameters(network)
    save_file(average.module.state_dict(), folder / "model")


def load(
    folder: Path, shape: str, pieces: int, rate: float, core_seconds: float, **sizes: Any
) -> Callable[[str], float]:
    torch.set_flush_denormal(True)
    tokenizer = load_bpe(folder)
    network = _SHAPES[shape](tokenizer.get_vocab_size(), **sizes).eval()
    network.load_state_dict(load_file(folder / "model"))

    @torch.inference_mode()
    def bits(text: str) -> float:
        ids, state, nats = torch.tensor(encode(tokenizer, "\n") + encode(tokenizer, text)), None, 0.0
        for inputs, targets in zip(ids[:-1].split(_SCORING_STEPS), ids[1:].split(_SCORING_STEPS), strict=True):
            logits, state = network(inputs[None], state)
            nats += float(functional.cross_entropy(logits[0], targets, reduction="sum"))
        return nats / math.log(2)

    return bits
