"""Notices and progress, on standard error; and checks on where results will go."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hornbeam.errors import HornbeamError
from hornbeam.output import write_whole
from hornbeam.progress import Progress
from hornbeam.text import printable

_PATIENCE = 1.0  # seconds of work before any progress is shown


def notice(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def emit(out: Path | None, parts: Iterable[str]) -> None:
    """Write a result as it comes: whole to a file, or to standard output."""
    if out is not None:
        write_whole(out, (part.encode() for part in parts))
        return
    for part in parts:
        if sys.stdout.isatty():
            part = "\n".join(map(printable, part.split("\n")))
        rest = memoryview(part.encode())
        while rest:  # an unbuffered stream may take only a part
            rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.flush()


@contextmanager
def progress_line(label: str) -> Iterator[Progress]:
    """One line that updates itself on a terminal; in a log, a line for each tenth."""
    live, lock = sys.stderr.isatty(), threading.Lock()
    began, done, shown = 0.0, 0.0, -1

    def advance(share: float) -> None:
        nonlocal began, done, shown
        with lock:
            began = began or time.monotonic()  # the first report comes after any compiling
            done += share
            percent = min(int(100 * done), 100)
            step = percent if live else percent // 10
            if step > shown and time.monotonic() - began > _PATIENCE:
                shown = step
                print(
                    f"{label} {percent}%", end="\r" if live else "\n", file=sys.stderr, flush=True
                )

    try:
        yield advance
    finally:
        if live and shown >= 0:
            print(" " * (len(label) + 8), end="\r", file=sys.stderr, flush=True)


def require_one_file(data: Path) -> None:
    from hornbeam.read.source import is_pattern

    if data.is_dir() or is_pattern(data):
        what = "this is a folder, not a file" if data.is_dir() else "no such file"
        raise HornbeamError(
            f"{data}: {what}. To read a folder or a pattern of files as one table, give "
            "--workers N or --scheduler ADDRESS."
        )


def check_output(out: Path | None, *inputs: Path) -> None:
    """Find out before the work is done that its result could not be kept."""
    if out is None:
        return
    if out.is_dir():
        raise HornbeamError(f"{out} is a folder: --out takes the name of a file")
    if not out.parent.is_dir():
        raise HornbeamError(f"there is no folder {out.parent} to write {out.name} in")
    if out.is_file() and any(path.exists() and out.samefile(path) for path in inputs):
        raise HornbeamError(f"--out would overwrite {out}, which this command reads")
