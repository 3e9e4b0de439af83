"""Describe the hardware and the libraries that a measurement was made with."""

import os
import platform
from importlib import metadata
from pathlib import Path

from benchmarks import external
from benchmarks.timing import THREADS

OURS = ("hornbeam", "numpy", "numba", "pandas", "polars")
PEERS = ("scikit-learn", "lightgbm", "xgboost", "xgboost-cpu", "ydf")


def describe(with_peers: bool) -> str:
    versions = [f"Python {platform.python_version()}", *_versions(OURS)]
    if with_peers:
        versions += [*_versions(PEERS), *external.versions()]
    return f"{_cpu()}, {os.cpu_count()} cores, {THREADS} threads; {', '.join(versions)}"


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _versions(packages: tuple[str, ...]) -> list[str]:
    return [
        f"{package} {installed.version}"
        for package in packages
        if (installed := next(iter(metadata.distributions(name=package)), None))
    ]
