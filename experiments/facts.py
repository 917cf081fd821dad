"""What each kind of fact earns the CRF at every step: r is fitted to one frozen network, with more kinds in turn."""

from dataclasses import replace

import numpy as np
import torch

from experiments import language
from experiments.lab import Lab
from experiments.store import Store
from wholeword.network.network import Network
from wholeword.network.scorers import FACT_COLUMNS
from wholeword.network.weights import draw, layout
from wholeword.training.cpu_ops import ops_for
from wholeword.training.optimizer import Arrays, Optimizer
from wholeword.training.torch_ops import tuned_for_training

KINDS = (*FACT_COLUMNS, "hidden states")


def run(store: Store, lab: Lab) -> None:
    for count in range(len(KINDS) + 1):
        if not store.rows(**(key := {"corpus": lab.name, "kinds": count})):
            frozen, _ = lab.model(language.ABLATIONS[0], "time")
            store.add(key, {"bits_per_char": lab.bits(_fitted(lab, frozen, count) if count else frozen, "valid")})


def _fitted(lab: Lab, frozen: Network, count: int) -> Network:
    trainer, ops = lab.trainer(language.FULL.settings, seed=1, workers=1), ops_for(torch.device("cpu"))
    recipe, start = trainer.recipe, draw(layout(trainer.settings, trainer.vocabulary), 0) | frozen.weights
    masks = _masks(start, KINDS[:count])
    optimizer = Optimizer(ops, start, masks, recipe.rate, recipe.decay, recipe.averaging, recipe.soap())
    steps = max(1, lab.scale.tokens // recipe.batch_size)
    with tuned_for_training():
        for step in range(steps):
            masked = {name: optimizer.weights[name] * ops.array(mask) for name, mask in masks.items()}
            network = replace(trainer.network_of(optimizer, ops), weights=optimizer.weights | masked)
            loss = -trainer.workers[0].read(network).log_probs(network, 0, recipe.step_crf_places).mean()
            optimizer.step([optimizer.gradients(loss)], step / steps)
    return trainer.finished({name: weight * masks.get(name, 1) for name, weight in optimizer.averaged().items()})


def _masks(weights: Arrays, kinds: tuple[str, ...]) -> Arrays:
    """For each weight of r: 1 where it reads one of these kinds, and 0 where it reads another."""
    masks = {name: np.ones_like(weight) for name, weight in weights.items() if name.startswith("crf.")}
    for kind, columns in FACT_COLUMNS.items():
        masks["crf.facts"][columns] = kind in kinds
    for name in ("crf.word", "crf.state", "crf.output_query"):
        masks[name][:] = KINDS[-1] in kinds
    return masks
