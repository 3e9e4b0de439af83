"""The extra peak memory of a fit, measured in a fresh process. Linux only."""

import ctypes
import gc
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.estimators import ours
from benchmarks.tables import Table
from benchmarks.timing import Measurement, Skipped

CLEAR_REFS = Path("/proc/self/clear_refs")
RESET_PEAK = "5"
# Large enough to load the kernels for large nodes, so that the compiler's memory is not counted.
WARM_UP_ROWS = 100_000


def bytes_a_cell(load: Callable[[], Table], estimator: str, **options: Any) -> Measurement:
    if not CLEAR_REFS.exists():
        raise Skipped(f"no {CLEAR_REFS}")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return Measurement(process.submit(_measure, load, estimator, options).result())


def _measure(load: Callable[[], Table], estimator: str, options: dict[str, Any]) -> float:
    make = ours(estimator, **options)
    table = load()
    warm_up = table.head(WARM_UP_ROWS)
    make().fit(warm_up.X, warm_up.y)
    _release_freed_memory()
    CLEAR_REFS.write_text(RESET_PEAK)
    before = _status_bytes("VmRSS")
    make().fit(table.X, table.y)
    return (_status_bytes("VmHWM") - before) / table.X.size


def _release_freed_memory() -> None:
    """Pages that the allocator kept from the warm-up would be reused without being counted."""
    gc.collect()
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):  # Only glibc has it.
        libc.malloc_trim(0)


def _status_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(f"{field}:"))
