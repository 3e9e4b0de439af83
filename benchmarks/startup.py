"""Whole-process times of the command line, and of the import that it is held against."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Measurement, Skipped, best_time

EXAMPLE = Path(__file__).parent.parent / "examples" / "penguins.csv"
NOTICE = "compiling"


def time_import() -> Measurement:
    return _time_warm([sys.executable, "-c", "import sklearn.tree"])


def time_warm_fit() -> Measurement:
    return _time_warm(_fit_command())


def time_first_fit() -> Measurement:
    """Time a run with an empty Numba cache, and check that it announces any compiling."""
    command = _fit_command()

    def run() -> tuple[bool, bool]:
        with TemporaryDirectory() as cache:
            notices = _run(command, NUMBA_CACHE_DIR=cache)
            return any(Path(cache).rglob("*.nbi")), NOTICE in notices.lower()

    seconds, (compiled, announced) = best_time(run, warm_up=lambda: None)
    if announced:
        return Measurement(seconds, "wait announced")
    if compiled:
        return Measurement(seconds, "wait not announced", valid=False)
    return Measurement(seconds, "nothing compiled")


def _fit_command() -> list[str]:
    program = shutil.which("hornbeam", path=Path(sys.executable).parent)
    if program is None:
        raise Skipped("no hornbeam command beside this Python")
    return [program, "fit", str(EXAMPLE)]


def _time_warm(command: list[str]) -> Measurement:
    seconds, _ = best_time(lambda: _run(command), lambda: _run(command))
    return Measurement(seconds)


def _run(command: list[str], **environment: str) -> str:
    """Run a command and return its standard error."""
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done.stderr
