"""A pretrained model by its own pieces: a yardstick for English, which does not see the training text."""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoTokenizer

_NAME = "openai-community/gpt2"
_WINDOW, _STRIDE = 1024, 768


def train(text: Path, folder: Path) -> None:
    AutoTokenizer.from_pretrained(_NAME).save_pretrained(folder)
    AutoModelForCausalLM.from_pretrained(_NAME).save_pretrained(folder)


def load(folder: Path | str) -> Callable[[str], float]:
    tokenizer, model = (
        AutoTokenizer.from_pretrained(folder),
        AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval(),
    )

    @torch.inference_mode()
    def bits(text: str) -> float:
        ids, nats = torch.tensor(tokenizer.encode("\n") + tokenizer.encode(text, verbose=False)), 0.0
        for first in range(1, len(ids), _STRIDE):
            targets = ids[first : first + _STRIDE]
            end = first + len(targets) - 1
            logits = model(ids[None, max(0, end - _WINDOW) : end], logits_to_keep=len(targets), use_cache=False).logits
            nats += float(functional.cross_entropy(logits[0], targets, reduction="sum"))
        return nats / math.log(2)

    return bits
