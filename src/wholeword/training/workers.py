"""Workers read streams of their own, on threads of their own. torch's threads do little for tensors this small."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch

from wholeword.network.network import Network
from wholeword.training.batches import Batch, Passages
from wholeword.training.optimizer import Arrays, Snapshot
from wholeword.training.streams import ReadBatch, Streams
from wholeword.training.torch_ops import tuned_for_training


@dataclass
class Worker:
    batches: Iterator[Batch]
    rng: np.random.Generator
    streams: Streams | None = None
    batches_read: int = 0
    _resumed: tuple[Passages, Arrays] | None = None  # what the streams carried when the checkpoint was made

    def read(self, network: Network) -> ReadBatch:
        batch = next(self.batches)
        self.batches_read += 1
        if self.streams is None or self.streams.passages is not batch.passages:
            self.streams = Streams(network, batch.passages)
            if self._resumed and self._resumed[0] is batch.passages:
                self.streams.restore(network.ops, self._resumed[1])
        return self.streams.read(network, batch)

    def snapshot(self) -> Snapshot:
        assert self.streams
        return {"batches": self.batches_read, "rng": self.rng.bit_generator.state, "carried": self.streams.carried()}

    def restore(self, saved: Snapshot) -> None:
        self.batches_read, self.rng.bit_generator.state = saved["batches"], saved["rng"]
        self._resumed = next(islice(self.batches, self.batches_read - 1, None)).passages, saved["carried"]


@contextmanager
def threads_for(workers: int) -> Iterator[ThreadPoolExecutor]:
    """torch's own threads are shared out among the workers for the while."""
    cores = torch.get_num_threads()
    threads = min(workers, cores)

    def settle_in() -> None:
        torch.set_flush_denormal(True)
        torch.set_num_threads(cores // threads)

    try:
        with tuned_for_training(), ThreadPoolExecutor(threads, initializer=settle_in) as pool:
            yield pool
    finally:
        torch.set_num_threads(cores)
