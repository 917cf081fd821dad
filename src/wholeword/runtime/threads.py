"""Lend the cores that NumPy's matrix library would use to threads of our own."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import Any, TypeVar

Result = TypeVar("Result")

_MOST_WORKERS = 3  # the calling thread cannot make jobs fast enough for more
_borrowed = Lock()


@cache
def _matrix_library() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def run_all(jobs: Iterable[Callable[[], Result]]) -> list[Result]:
    """Run each job while the next is being made. A limit such as OMP_NUM_THREADS=1 holds for these threads too."""
    workers = min(_MOST_WORKERS, max((pool["num_threads"] for pool in _matrix_library().info()), default=1))
    # The library's limit is global, so only one caller at a time may change it.
    if workers == 1 or not _borrowed.acquire(blocking=False):
        return [job() for job in jobs]
    try:
        with _matrix_library().limit(limits=1), ThreadPoolExecutor(workers) as pool:
            running: deque[Future[Result]] = deque()
            results = []
            for job in jobs:
                running.append(pool.submit(job))
                if len(running) > workers:
                    results.append(running.popleft().result())
            return results + [future.result() for future in running]
    finally:
        _borrowed.release()
