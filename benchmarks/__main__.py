"""Measure Hornbeam's speed and memory beside its peers, and print a Markdown table."""

import argparse
import re
from pathlib import Path

from benchmarks import machine
from benchmarks.cases import all_cases
from benchmarks.report import HEADINGS, print_headings, print_row, run_case


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="the folder that holds suite/ and large/")
    add("--only", default="", metavar="PATTERN", help="a regular expression to find in case names")
    add("--scale", type=float, default=1.0, metavar="F", help="the share of rows to use")
    add("--no-peers", action="store_true", help="measure Hornbeam alone")
    args = parser.parse_args()
    if not 0 < args.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")

    cases = all_cases(args.data, args.scale)
    try:
        chosen = [case for case in cases if re.search(args.only, case.name)]
    except re.error as error:
        parser.error(f"--only is not a regular expression: {error}")
    if not chosen:
        parser.error(f"--only matches none of: {', '.join(case.name for case in cases)}")

    print(machine.describe(with_peers=not args.no_peers), end="\n\n")
    if args.scale != 1:
        print(f"Rows are scaled by {args.scale:g}; the targets are meant for full size.\n")
    print_headings(*HEADINGS)
    for case in chosen:
        for row in run_case(case, with_peers=not args.no_peers):
            print_row(*row)


if __name__ == "__main__":
    main()
