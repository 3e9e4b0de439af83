"""Time every learner and command on awkward tables, beside its nearest peer."""

import argparse
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import machine
from benchmarks.report import print_headings, print_row
from benchmarks.sweep import commands, estimators, shapes
from benchmarks.sweep.estimators import Result


def results(wanted: str, only: str, scale: float) -> Iterator[tuple[str, Result]]:
    for shape in (shape for shape in shapes.SIZES if re.search(wanted, shape)):
        table = shapes.make(shape, scale)
        with TemporaryDirectory() as folder:
            yield from ((shape, one) for one in estimators.sweep(shape, table, only, Path(folder)))
            yield from ((shape, one) for one in commands.sweep(table, only, Path(folder)))
    if re.search(wanted, "grid"):
        yield from (("grid", one) for one in estimators.grid_searches(only, scale))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    add = parser.add_argument
    add("--shape", default="", help=f"a pattern among {', '.join(shapes.SIZES)} and grid")
    add("--only", default="", help="a pattern among the learners, and cli with a command")
    add("--scale", type=float, default=1.0, help="the share of rows to use")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print(machine.describe(with_peers=True), end="\n\n")
    print_headings("Shape", "Work", "Seconds", "4x the rows", "Peer", "Times as fast")
    for shape, found in results(args.shape, args.only, args.scale):
        growth, ratio = f"{found.growth:.1f}x" if found.growth else "", "no peer"
        if found.theirs:
            times = found.theirs.seconds / found.ours
            ratio = f"{'over ' * found.theirs.at_least}{times:.2f}{' **behind**' * (times < 1)}"
        print_row(shape, found.work, f"{found.ours:.4g}", growth, found.peer, ratio)


if __name__ == "__main__":
    main()
