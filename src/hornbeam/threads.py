"""Sharing work among threads, and stopping it."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from types import TracebackType
from typing import Self, TypeVar

from hornbeam.errors import OptionError

T = TypeVar("T")
R = TypeVar("R")

# Below this many cells, handing work to a thread costs more than doing it.
_SMALLEST_SHARED_JOB = 100_000


def thread_count(n_jobs: int | None) -> int:
    """None is every core that the process may use; -1 is the same, and -2 is one fewer."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


class Team:
    """The threads of one job. They end with it, so a later fork finds none running."""

    def __init__(self, size: int = 1, stop: threading.Event | None = None) -> None:
        self.size = size
        self._stop = stop
        self._pool: ThreadPoolExecutor | None = None
        if size > 1:
            self._stop = threading.Event()
            self._pool = ThreadPoolExecutor(size, thread_name_prefix="hornbeam")

    @classmethod
    def for_job(cls, n_jobs: int | None, cells: int) -> Self:
        if n_jobs == 0:
            raise OptionError("n_jobs cannot be 0: give a number of threads, or -1 for all cores")
        return cls(thread_count(n_jobs) if cells >= _SMALLEST_SHARED_JOB else 1)

    def alone(self) -> "Team":
        """A team of one, for work inside `map`, that stops when this one does."""
        return Team(1, self._stop)

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        if self._pool is None:
            return list(map(work, items))
        futures = [self._pool.submit(work, item) for item in items]
        for future in futures:
            # polars' signal handler restarts an untimed wait, which would swallow Ctrl-C.
            while wait([future], timeout=0.1).not_done:
                pass
            future.result()
        return [future.result() for future in futures]

    def check(self) -> None:
        """Long work calls this between kernels, because Ctrl-C reaches only the main thread."""
        if self._stop and self._stop.is_set():
            raise CancelledError

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if self._pool and self._stop:
            self._stop.set()
            self._pool.shutdown(cancel_futures=True)
