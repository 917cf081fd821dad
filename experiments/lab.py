"""Train and measure language models on one corpus, on a budget of processor time or of tokens."""

import math
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from safetensors.numpy import load_file, save_file

from experiments.store import Row
from wholeword.evaluation.evaluate import play_text
from wholeword.evaluation.measures import keys_saved, summarise
from wholeword.io import model_file
from wholeword.io.files import read_chunks, read_text
from wholeword.keyboard.suggesting import BY_PROBABILITY
from wholeword.network.network import Network
from wholeword.network.weights import draw, layout
from wholeword.scoring.bits import token_bits
from wholeword.settings import Settings
from wholeword.text.tokenizer import normalise, tokenize
from wholeword.training.corpus import Corpus, load_corpus
from wholeword.training.crf import CrfLoss
from wholeword.training.optimizer import Arrays
from wholeword.training.recipe import sized_for
from wholeword.training.stages import Budget
from wholeword.training.trainer import Trainer

_PASSAGES = 5
_BLOCKS = 25  # kept for each result, so that two results can be compared by a paired bootstrap


@dataclass(frozen=True)
class Scale:
    seconds: float = 90  # of one core, for each model at equal time
    tokens: int = 300_000  # for each model at equal words seen
    words: int = 3000  # to measure on
    guessed_words: int = 6000  # for the study of wrong guesses
    scored_words: int = 30_000  # where only bits are measured


@dataclass(frozen=True)
class Variant:
    name: str
    settings: Settings
    recipe: dict[str, Any] = field(default_factory=dict)  # changes to the CRF stage
    loss: type[CrfLoss] = CrfLoss
    seed: int = 0


def passages(text: str, words: int) -> str:
    """About `words` words, from evenly spaced line starts, so that no one document decides a result."""
    parts, size = [], words * len(text) // (len(text.split()) * _PASSAGES)
    for index in range(_PASSAGES):
        start = text.rfind("\n", 0, index * len(text) // _PASSAGES) + 1
        parts.append(text[start : start + size].rsplit(maxsplit=1)[0] + "\n")
    return "".join(parts)


class Lab:
    def __init__(self, folder: Path, cache: Path, scale: Scale) -> None:
        self.name, self.folder, self.scale = folder.name, folder, scale
        self._cache = cache / folder.name
        self._cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def corpus(self) -> Corpus:
        """Nothing is validated, since every run spends its whole budget."""
        return replace(load_corpus([read_chunks(self.folder / "train.txt")]), valid=[])

    def text(self, split: str, words: int | None = None) -> str:
        return passages(normalise(read_text(self.folder / f"{split}.txt")), words or self.scale.words)

    def model(self, variant: Variant, equal: str) -> tuple[Network, Row]:
        """The network and what it cost, trained now unless it is in the cache."""
        path = self._cache / f"{variant.name} at equal {equal}.ww"
        if not path.exists():
            model_file.save(path, *self._train(variant, equal))
        return model_file.load(path)[:2]

    def measure(self, network: Network, split: str) -> Row:
        text = self.text(split)
        outcomes = play_text(network, text, network.settings.beam, None, BY_PROBABILITY)
        result = summarise(text, outcomes)
        has_bits = network.settings.normaliser == "tail"
        result["bits_per_char"] = sum(token_bits(network, tokenize(text))) / len(text) if has_bits else None
        size = math.ceil(len(outcomes) / _BLOCKS)
        blocks = [outcomes[start : start + size] for start in range(0, len(outcomes), size)]
        ends = [block[0].start for block in blocks[1:]] + [len(text)]
        result["blocks"] = {
            "reveal": [[sum(o.letters_shown for o in block), sum(len(o.word) for o in block)] for block in blocks],
            "keystroke_savings": [
                [sum(keys_saved(text, o) for o in block), end - start]
                for block, start, end in zip(blocks, [0, *ends], ends, strict=False)
            ],
        }
        return result

    def bits(self, network: Network, split: str) -> float:
        text = self.text(split, self.scale.scored_words)
        return sum(token_bits(network, tokenize(text))) / len(text)

    def trainer(self, settings: Settings, seed: int = 0, **changes: Any) -> Trainer:
        settings, recipe = sized_for(len(self.corpus.ids), settings)
        recipe = replace(recipe, **changes)
        return Trainer(self.corpus, settings, recipe, seed, torch.device("cpu"), clock=time.process_time)

    def _budget(self, trainer: Trainer, equal: str, share: float) -> Budget:
        if equal == "time":
            return Budget(deadline=time.process_time() + share * self.scale.seconds)
        return Budget(steps=round(share * self.scale.tokens / trainer.batch_size))

    def _fit_base(self, trainer: Trainer, equal: str, share: float) -> tuple[Arrays, int, float]:
        """The weights, steps and seconds of a first stage."""
        began = time.process_time()
        weights = trainer.fit_base(self._budget(trainer, equal, share), stop_early=False)
        return weights, trainer.steps, time.process_time() - began

    def _bare_first_stage(self, equal: str, share: float) -> tuple[Arrays, int, float]:
        """Variants that differ only in their CRF share it."""
        path = self._cache / f"baseline {share:.2f} of {equal}.safetensors"
        if not path.exists():
            weights, *cost = self._fit_base(self.trainer(Settings("baseline")), equal, share)
            save_file(weights | {"cost": torch.tensor(cost).numpy()}, path)
        weights = load_file(path)
        steps, seconds = weights.pop("cost").tolist()
        return weights, round(steps), seconds

    def _train(self, variant: Variant, equal: str) -> tuple[Network, Row]:
        trainer = self.trainer(variant.settings, variant.seed, **variant.recipe)
        if not variant.settings.has_beam_crf:
            weights, steps, seconds = self._fit_base(trainer, equal, 1)
        else:
            share = trainer.recipe.crf_share
            weights, steps, seconds = self._bare_first_stage(equal, 1 - share)
            weights = draw(layout(trainer.settings, trainer.vocabulary), 0) | weights
            # Read on from where the first stage stopped.
            trainer.workers[0].batches = islice(trainer.workers[0].batches, steps, None)
            began = time.process_time()
            weights = trainer.fit_crf(weights, self._budget(trainer, equal, share), variant.loss)
            steps, seconds = steps + trainer.steps, seconds + time.process_time() - began
        return trainer.finished(weights), {"tokens": steps * trainer.batch_size, "seconds": seconds}
