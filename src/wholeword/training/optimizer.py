"""AdamW over named weights, with a warm-up, a linear decay and a running average."""

import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from wholeword.network.ops import Array
from wholeword.training.soap import BETAS, Soap
from wholeword.training.torch_ops import TorchOps

_WARM_UP = 0.02
_ADAM: dict[str, Any] = {
    "beta1": BETAS[0],
    "beta2": BETAS[1],
    "eps": 1e-8,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}
_LARGEST_WEIGHT = float(np.finfo(np.float16).max)  # that a model file holds

Arrays = dict[str, np.ndarray]
Snapshot = dict[str, Any]  # JSON values and arrays
Gradients = dict[str, Array]
Job = Callable[[], None]
JobMap = Callable[[Callable[[Job], None], list[Job]], Iterable[None]]


def rate_factor(progress: float) -> float:
    """Up over the first 2%, level, then down to nothing over the second half."""
    return max(0.02, min(progress / _WARM_UP, 1.0, 2 * (1 - progress)))


def clipped(found: Mapping[str, Array | None]) -> Gradients:
    """To a norm of at most 1; none at all if they are not finite."""
    gradients = {name: grad for name, grad in found.items() if grad is not None}
    norm = float(torch.stack([grad.norm() for grad in gradients.values()]).norm())
    if not math.isfinite(norm):
        return {}
    return {name: (grad / norm if norm > 1 else grad).contiguous() for name, grad in gradients.items()}


def are_sound(weights: Arrays) -> bool:
    return all(np.abs(weight).max() <= _LARGEST_WEIGHT for weight in weights.values())


def _by_output(name: str, matrix: Array) -> Array:
    """A view as [outputs, inputs]. Only the reader's LSTM is stored that way, for torch's sake."""
    return matrix if name.startswith("reader.") else matrix.T


class Optimizer:
    def __init__(
        self,
        ops: TorchOps,
        weights: Arrays,
        trained: Collection[str],
        rate: float,
        decay: float,
        averaging: float = 0.0,
        soap: Mapping[str, float] | None = None,
    ) -> None:
        """`soap` names the matrices that take SOAP steps, with their rates."""
        self.ops = ops
        self.weights = {name: torch.nn.Parameter(ops.array(w.copy()), name in trained) for name, w in weights.items()}
        self.steps = 0
        self._rate, self._decay, self._averaging = rate, decay, averaging
        self.trained = {name: self.weights[name] for name in trained}
        self._average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self._soap = {
            name: (Soap(ops, _by_output(name, self.weights[name].detach())), own_rate)
            for name, own_rate in (soap or {}).items()
            if name in trained
        }
        plain = sorted((name for name in self.trained if name not in self._soap), key=lambda n: weights[n].ndim == 1)
        self._adam = {name: _adam_state(self.weights[name]) for name in plain}

    def gradients(self, loss: Array) -> Gradients:
        """Several threads may call this at once."""
        found = torch.autograd.grad(loss, list(self.trained.values()), allow_unused=True)
        return clipped(dict(zip(self.trained, found, strict=True)))

    def step(self, gradients: Sequence[Gradients], progress: float, run: JobMap = map) -> None:
        """Follow the sum of some gradients. `run` may spread the work over threads."""
        self.steps += 1
        factor = rate_factor(progress)
        jobs: list[Job] = [partial(self._step_plain, gradients, factor)]
        jobs += [partial(self._step_soap, name, gradients, factor) for name in self._soap]
        list(run(operator.call, jobs))

    def go_back_to(self, weights: Arrays) -> None:
        for name, weight in self.weights.items():
            self._average[name].copy_(weight.detach().copy_(self.ops.array(weights[name])))

    def current(self) -> Arrays:
        """On the CPU these are views, which the next step changes."""
        return {name: self.ops.numpy(weight) for name, weight in self.weights.items()}

    def averaged(self) -> Arrays:
        return {name: self.ops.numpy(weight).copy() for name, weight in self._average.items()}

    def snapshot(self) -> Snapshot:
        def arrays(tensors: Mapping[str, Array]) -> Arrays:
            return {name: self.ops.numpy(tensor) for name, tensor in tensors.items()}

        return {
            "steps": self.steps,
            "weights": self.current(),
            "average": arrays(self._average),
            "adam": {number: arrays(state) for number, state in enumerate(self._adam.values())},
            "whitened": {name: [adam.steps, arrays(adam.moments())] for name, (adam, _) in self._soap.items()},
        }

    def restore(self, saved: Snapshot) -> None:
        def load(tensors: Mapping[str, Array], arrays: Arrays) -> None:
            for name, tensor in tensors.items():
                tensor.detach().copy_(self.ops.array(arrays[name]))

        self.steps = saved["steps"]
        load(self.weights, saved["weights"])
        load(self._average, saved["average"])
        states = list(self._adam.values())
        for number, state in saved["adam"].items():
            load(states[int(number)], state)
        for name, (adam, _) in self._soap.items():
            adam.steps, moments = saved["whitened"][name]
            load(adam.moments(), moments)

    def _step_plain(self, gradients: Sequence[Gradients], factor: float) -> None:
        """By torch's function, since its class takes a second or two to import a compiler."""
        for name, state in self._adam.items():
            weight, gradient = self.weights[name].detach(), _summed(name, gradients)
            if gradient is not None:
                moments: Any = [state["exp_avg"]], [state["exp_avg_sq"]], [], [state["step"]]
                decay = self._decay * (weight.ndim > 1)
                adamw([weight], [gradient], *moments, lr=self._rate * factor, weight_decay=decay, **_ADAM)
            self._update_average(name)

    def _step_soap(self, name: str, gradients: Sequence[Gradients], factor: float) -> None:
        (adam, rate), gradient = self._soap[name], _summed(name, gradients)
        if gradient is not None:
            adam.step(_by_output(name, gradient), rate * factor, min(rate, self._rate) * factor * self._decay)
        self._update_average(name)

    def _update_average(self, name: str) -> None:
        self._average[name].lerp_(self.weights[name].detach(), 1 / (1 + self._averaging * self.steps))


def _adam_state(weight: Array) -> dict[str, Array]:
    mean, square = torch.zeros(2, *weight.shape, device=weight.device)
    return {"step": torch.zeros((), device=weight.device), "exp_avg": mean, "exp_avg_sq": square}


def _summed(name: str, gradients: Sequence[Gradients]) -> Array | None:
    found = [worker[name] for worker in gradients if name in worker]
    return sum(found[1:], found[0]) if found else None
