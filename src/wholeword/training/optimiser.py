"""AdamW over named weights, with a warm-up, a linear decay and a running average."""

from collections.abc import Collection

import numpy as np
import torch

from wholeword.network.ops import Array
from wholeword.training.torch_ops import TorchOps

_WARM_UP = 0.02


def rate_factor(progress: float) -> float:
    """Up over the first 2%, level, then down to nothing over the second half."""
    return max(0.02, min(progress / _WARM_UP, 1.0, 2 * (1 - progress)))


class Optimiser:
    def __init__(
        self,
        ops: TorchOps,
        weights: dict[str, np.ndarray],
        trained: Collection[str],
        rate: float,
        decay: float,
        averaging: float = 0.0,
    ) -> None:
        self.ops = ops
        self.weights = {name: ops.array(w.copy()).requires_grad_(name in trained) for name, w in weights.items()}
        self.steps = 0
        self._rate = rate
        self._averaging = averaging
        self._trained = [self.weights[name] for name in trained]
        self._average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        groups = [
            {"params": [weight for weight in self._trained if weight.ndim > 1], "weight_decay": decay},
            {"params": [weight for weight in self._trained if weight.ndim == 1], "weight_decay": 0.0},
        ]
        self._adam = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True)

    def step(self, loss: Array, progress: float) -> None:
        self._adam.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self._trained, 1.0, foreach=True).isfinite():
            return
        for group in self._adam.param_groups:
            group["lr"] = self._rate * rate_factor(progress)
        self._adam.step()
        self.steps += 1
        for name, average in self._average.items():
            if self.weights[name].requires_grad:
                average.lerp_(self.weights[name].detach(), 1 / (1 + self._averaging * self.steps))

    def current(self) -> dict[str, np.ndarray]:
        """On the CPU these are views, which the next step changes."""
        return {name: self.ops.numpy(weight) for name, weight in self.weights.items()}

    def averaged(self) -> dict[str, np.ndarray]:
        return {name: self.ops.numpy(weight).copy() for name, weight in self._average.items()}
