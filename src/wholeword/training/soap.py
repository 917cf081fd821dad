"""SOAP, on one side: AdamW in the basis that decorrelates a matrix's inputs.

A layer's inputs are strongly correlated, so a few directions take most of a plain step. Along the eigenvectors of the
gradients' covariance, Adam's scaling gives every direction its turn.
"""

import torch

from wholeword.network.ops import Array
from wholeword.training.torch_ops import TorchOps

BETAS = (0.9, 0.98)
_SAMPLE_EVERY = 4  # steps, for the covariance
_TURN_EVERY = 24  # steps, for the basis
_EARLY_TURNS = (1, 2, 4, 8, 14)


class Soap:
    def __init__(self, ops: TorchOps, matrix: Array) -> None:
        """`matrix` is [outputs, inputs], and is changed in place."""
        self._ops, self._matrix = ops, matrix
        self._mean, self._square = torch.zeros(2, *matrix.shape, device=matrix.device)  # in the basis
        self._basis = torch.eye(matrix.shape[1], device=matrix.device)
        self._covariance = torch.zeros_like(self._basis)
        self.steps = 0

    def step(self, gradient: Array, rate: float, shrink: float) -> None:
        steps = self.steps = self.steps + 1
        if steps < _TURN_EVERY or steps % _SAMPLE_EVERY == 0:
            self._covariance.addmm_(gradient.T, gradient, beta=0.9)
        if steps in _EARLY_TURNS or steps % _TURN_EVERY == 0:
            self._turn()
        work = gradient.numel() * len(self._basis)
        basis = self._ops.operand(self._basis, work)
        gradient = (self._ops.operand(gradient, work) @ basis).float()
        self._mean.lerp_(gradient, 1 - BETAS[0])
        self._square.mul_(BETAS[1]).addcmul_(gradient, gradient, value=1 - BETAS[1])
        rate *= (1 - BETAS[1] ** steps) ** 0.5 / (1 - BETAS[0] ** steps)
        step = self._ops.operand(self._mean / self._square.sqrt().add_(1e-9), work) @ basis.T
        self._matrix.mul_(1 - shrink).add_(step, alpha=-rate)

    def moments(self) -> dict[str, Array]:
        return {"mean": self._mean, "square": self._square, "basis": self._basis, "covariance": self._covariance}

    def _turn(self) -> None:
        # On the CPU, since not every device has eigh; in double precision, since the matrix is near singular.
        covariance = self._covariance.cpu().double()
        basis = torch.linalg.eigh(covariance / (covariance.trace() + 1e-30) + 1e-7 * torch.eye(len(covariance)))[1]
        basis = basis.float().contiguous().to(self._basis.device)
        turn = self._basis.T @ basis
        self._mean, self._square, self._basis = self._mean @ turn, self._square @ turn**2, basis
