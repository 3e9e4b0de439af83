"""The one timing protocol, shared by Hornbeam and every peer."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import TypeVar

THREADS = 2
WARM_UP_ROWS = 10_000
REPEATS = 3
LONG_SECONDS = 10.0  # Noise is small beside a run this long, so one is enough.
SHORT_SECONDS = 0.005  # Noise swamps a run this short, so it needs many.
SHORT_REPEATS = 500

T = TypeVar("T")


class Skipped(Exception):
    """A data set or a peer is absent. The message says which."""


@dataclass(frozen=True)
class Measurement:
    """Seconds (or bytes a cell), with a remark such as the size of the tree."""

    value: float
    note: str = ""
    valid: bool = True  # False misses the target, whatever the value.


def best_time(run: Callable[[], T], warm_up: Callable[[], object]) -> tuple[float, T]:
    """Return the least time that `run` takes, and its last result."""
    warm_up()
    gc.collect()
    best, result = _time_once(run)
    if best > LONG_SECONDS:
        return best, result
    runs = 1
    while runs < (SHORT_REPEATS if best < SHORT_SECONDS else REPEATS):
        seconds, result = _time_once(run)
        best = min(best, seconds)
        runs += 1
    return best, result


def with_leaves(seconds: float, leaves: int) -> Measurement:
    """Attach a tree's size to its time, to show whether two sides did like work."""
    return Measurement(seconds, f"{leaves:,} leaves")


def with_rules(seconds: float, rules: int) -> Measurement:
    return Measurement(seconds, f"{rules:,} rules")


def _time_once(run: Callable[[], T]) -> tuple[float, T]:
    start = perf_counter()
    result = run()
    return perf_counter() - start, result
