"""The processes that train one model: this one alone, or those that torchrun started."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from wholeword.errors import WholewordError
from wholeword.network.ops import Array
from wholeword.training.optimizer import Gradients, Optimizer, clipped

Loss = Callable[[], Array | None]  # None where a batch has nothing to learn from

_REALIGN_EVERY = 64  # steps; unlike processors round differently, which would let the copies drift apart


class Processes:
    rank = 0
    size = 1

    def learner(self, optimizer: Optimizer) -> Callable[[Loss], Gradients]:
        """A function from a worker's loss to the gradients that this process should follow."""
        return lambda loss_of: {} if (loss := loss_of()) is None else optimizer.gradients(loss)

    def most(self, value: float) -> float:
        """The largest of the processes' values. Whatever steers training passes through here, so that all agree."""
        return value

    def gather(self, data: bytes) -> list[bytes]:
        """Every process's data, by rank."""
        return [data]

    def check_same(self, facts: object) -> None:
        """Refuse to go on unless every process has the same of these."""


class _Losses(nn.Module):
    """The network is functions of a dictionary of weights. This shows it to DistributedDataParallel as a module."""

    def __init__(self, weights: Iterable[Array]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    def forward(self, loss_of: Loss) -> Array:
        # Every process must give every weight a gradient, though a batch may leave some out, or all.
        nothing, loss = 0 * sum(weight.view(-1)[0] for weight in self.weights), loss_of()
        return nothing if loss is None else loss + nothing


class _Distributed(Processes):
    """One worker in each process."""

    def __init__(self, device: torch.device) -> None:
        self.rank, self.size, self._device = distributed.get_rank(), distributed.get_world_size(), device

    def learner(self, optimizer: Optimizer) -> Callable[[Loss], Gradients]:
        module = DistributedDataParallel(_Losses(optimizer.trained.values()))

        def gradients(loss_of: Loss) -> Gradients:
            if optimizer.steps % _REALIGN_EVERY == _REALIGN_EVERY - 1:
                for weight in optimizer.trained.values():
                    distributed.broadcast(weight.detach(), 0)
            module.zero_grad()
            module(loss_of).backward()
            return clipped({name: weight.grad for name, weight in optimizer.trained.items()})

        return gradients

    def most(self, value: float) -> float:
        shared = torch.tensor(value, dtype=torch.float64, device=self._device)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return float(shared)

    def gather(self, data: bytes) -> list[bytes]:
        padded = (len(data).to_bytes(8) + data).ljust(8 + int(self.most(len(data))))
        own = torch.frombuffer(bytearray(padded), dtype=torch.uint8).to(self._device)
        every = [torch.empty_like(own) for _ in range(self.size)]
        distributed.all_gather(every, own)
        return [(sent := part.cpu().numpy().tobytes())[8 : 8 + int.from_bytes(sent[:8])] for part in every]

    def check_same(self, facts: object) -> None:
        checksum = zlib.crc32(repr(facts).encode())
        if self.most(checksum) != -self.most(-checksum):
            raise WholewordError("the processes have different text or options; give each the same files and command")


@contextmanager
def processes_on(device: torch.device, is_distributed: bool) -> Iterator[tuple[Processes, torch.device]]:
    """The processes, and this process's own device: under torchrun each takes the GPU of its local rank."""
    if not is_distributed:
        yield Processes(), device
        return
    if "LOCAL_RANK" not in os.environ:
        raise WholewordError("distributed training needs processes that torchrun started; run the program with it")
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        if device.index >= torch.cuda.device_count():
            raise WholewordError("there are more processes than GPUs; start one for each GPU, or use device cpu")
        torch.cuda.set_device(device)
    is_ours = not distributed.is_initialized()
    if is_ours:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield _Distributed(device) if distributed.get_world_size() > 1 else Processes(), device
    finally:
        if is_ours:
            distributed.destroy_process_group()
