"""What `--workers` and `--scheduler` ask for. It is imported only if one of them is given."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from multiprocessing import resource_tracker
from pathlib import Path
from typing import NamedTuple

from hornbeam.cli.terminal import check_output, notice
from hornbeam.cluster.session import Cluster, connected
from hornbeam.read.pieces import Piece, list_files


class Site(NamedTuple):
    workers: int | None
    scheduler: str | None

    @contextmanager
    def open(self, data: Path, out: Path | None = None) -> Iterator[tuple[Cluster, list[Piece]]]:
        """The cluster and the files. What can be refused without a cluster is refused first."""
        files = list_files(data, notice)
        check_output(out, *(file.path for file in files))
        with _no_logs(), ExitStack() as stack:
            with nullcontext() if self.workers is None else _interrupts_held():
                cluster = stack.enter_context(connected(self.workers, self.scheduler))
            yield cluster, files


@contextmanager
def _no_logs() -> Iterator[None]:
    """Dask logs each failure with a traceback, and we say it in one line."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C waits for the end of the block, since Dask cannot close a half-started cluster.

    A terminal sends it to the workers too. Those started here inherit a mask that hides it, so
    they print no traceback, and end when the cluster is closed.
    """
    if sys.platform == "win32":  # it has no masks
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the mask
    held: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if held:
        signal.raise_signal(signal.SIGINT)
