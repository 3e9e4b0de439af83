"""What `--workers` and `--scheduler` ask for. It is imported only if one of them is given."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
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
        before = logging.root.manager.disable
        logging.disable()  # Dask logs each failure with a traceback, and we say it in one line
        try:
            with connected(self.workers, self.scheduler) as cluster:
                yield cluster, files
        finally:
            logging.disable(before)
