"""Reaching a cluster, running tasks on it, and saying what went wrong."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast
from weakref import WeakSet

import dask
from dask.utils import parse_bytes
from distributed import Client, KilledWorker, LocalCluster, get_client
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError
from distributed.system import MEMORY_LIMIT

from hornbeam.errors import ClusterError, OptionError
from hornbeam.threads import thread_count

T = TypeVar("T")

# A result that stays on a worker until it is fetched. Dask's own type takes no parameter.
Remote: TypeAlias = Future[T]

_LOST = (CancelledError, ClosedClientError, CommClosedError)
DASK_ERRORS = (KilledWorker, *_LOST)

_LOOPBACK = "127.0.0.1"
_WAIT_TO_CONNECT, _WAIT_FOR_A_WORKER = 10, 120  # seconds
_FAN_IN = 8
_MOST_ROOM = 2**30  # a larger task would leave the other workers waiting


class Cluster:
    """`room` is the memory that one task may use, beside what Dask keeps or spills."""

    def __init__(self, client: Any) -> None:
        self.client, self._remotes, workers = client, WeakSet[Any](), _workers_of(client)
        self.threads: dict[str, int] = {name: each["nthreads"] for name, each in workers.items()}
        memory = min((w["memory_limit"] or MEMORY_LIMIT) // w["nthreads"] for w in workers.values())
        # Elsewhere, a firewall may let only the scheduler reach the workers.
        self._near = client.cluster is not None and f"//{_LOOPBACK}:" in client.scheduler.address
        given = dask.config.get("hornbeam.task-memory", None)
        self.room: int = parse_bytes(given) if given else min(memory // 6, _MOST_ROOM)

    @property
    def n_threads(self) -> int:
        return sum(self.threads.values())

    def submit(self, work: Callable[..., T], /, *remotes: Any, **constants: Any) -> Remote[T]:
        """Positional arguments may hold remotes. Dask does not look inside the named ones."""
        return self.submit_to(None, partial(work, **constants), remotes)

    def submit_to(self, worker: str | None, work: Callable[..., T], remotes: Any) -> Remote[T]:
        """Another worker takes the task if that one is gone."""
        wish = {"workers": worker, "allow_other_workers": True} if worker else {}
        return self._own([self.client.submit(work, *remotes, pure=False, **wish)])[0]

    def compute(self, delayed: list[Any]) -> list[Remote[Any]]:
        return self._own(self.client.compute(delayed))

    def _own(self, remotes: list[Remote[Any]]) -> list[Remote[Any]]:
        self._remotes.update(remotes)
        return remotes

    def close(self) -> None:
        """Let go of all results. The client keeps a failed task's error, whose traceback would
        keep them for good, and the same error would then answer the next attempt."""
        for remote in list(self._remotes):
            remote.release()

    def share(self, value: T) -> Remote[T]:
        """Send a large value once, for many tasks."""
        return self.submit(_identity, value=value)

    def map(
        self, work: Callable[..., T], /, *lists: Sequence[Any], **constants: Any
    ) -> list[Remote[T]]:
        """Like `submit` for each item of some lists, in one message."""
        return self._own(self.client.map(partial(work, **constants), *lists, pure=False))

    def fetch(self, remotes: Sequence[Remote[T]]) -> list[T]:
        # The last ones are let go only now. That is a message too, and Dask holds back any other,
        # such as the next tasks, for 10 ms after it.
        self._fetched = list(remotes)
        return list(self.client.gather(self._fetched, direct=self._near or None))

    def homes(self, remotes: Sequence[Remote[T]]) -> list[str]:
        """The worker that holds each result; "" if none does."""
        holders = self.client.who_has(remotes)
        return [min(holders.get(each.key) or [""]) for each in cast(Sequence[Any], remotes)]

    def reduce(self, combine: Callable[[list[T]], T], remotes: Sequence[Remote[T]]) -> T:
        """Workers combine the results in groups, so that only a few reach the client."""
        while len(remotes) > _FAN_IN // 2:
            starts = range(0, len(remotes), _FAN_IN)
            remotes = [self.submit(combine, list(remotes[at : at + _FAN_IN])) for at in starts]
        return combine(self.fetch(remotes))


def _identity(value: T) -> T:
    return value


def _workers_of(client: Any) -> Any:
    """Waits for the first. A cluster that scales by demand starts none until a task is waiting."""
    try:
        _demand = None if client.nthreads() else client.submit(_identity, None, pure=False)
        client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER)
    except TimeoutError:
        raise ClusterError(f"no worker joined the cluster in {_WAIT_FOR_A_WORKER} s") from None
    except OSError as error:  # Dask's plain one, when nothing answers
        raise ConnectionError from error
    return client.scheduler_info(n_workers=-1)["workers"]


def current_client() -> Any:
    """The client that the user has made, or None."""
    try:
        return get_client()
    except ValueError:
        return None


@contextmanager
def using(client: Any) -> Iterator[Cluster]:
    """Dask's failures in the block become our own."""
    try:
        quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
        with quiet, closing(Cluster(client)) as cluster:
            yield cluster
    except KilledWorker:
        raise ClusterError(
            "workers died again and again on one task, probably for lack of memory: give them "
            "more, or use smaller partitions"
        ) from None
    except BrokenPipeError:  # of the caller's own output
        raise
    except (*_LOST, ConnectionError):
        raise ClusterError("the scheduler has stopped, or the connection to it is lost") from None


@contextmanager
def connected(workers: int | None, scheduler: str | None) -> Iterator[Cluster]:
    """Start some workers on this machine, or else join the scheduler at an address."""
    if workers is not None and scheduler is not None:
        raise OptionError("give --workers to start a cluster or --scheduler to join one, not both")
    with ExitStack() as stack:
        place = scheduler if workers is None else stack.enter_context(local_cluster(workers))
        try:
            client = stack.enter_context(Client(place, timeout=_WAIT_TO_CONNECT))
        except (OSError, ValueError):
            raise ClusterError(f"no Dask scheduler answers at {scheduler}") from None
        with using(client) as cluster:
            yield cluster


def local_cluster(workers: int, memory: int = MEMORY_LIMIT) -> Any:
    if not 1 <= workers <= 16 * thread_count(None):
        raise OptionError(f"--workers must be from 1 to {16 * thread_count(None)} on this machine")
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=memory // workers,
        host=_LOOPBACK,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},  # its status pages, on any port
        silence_logs=logging.CRITICAL,
    )
