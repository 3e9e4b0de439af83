"""The compiled steps of covering: match one complex, and search for one."""

from hornbeam.arrays import Ints, Records
from hornbeam.jit import kernel, unsigned
from hornbeam.learn.complexes.beam import best_complex
from hornbeam.learn.complexes.layout import NO_MERIT, Bench, Codes, Goal
from hornbeam.learn.complexes.selectors import passes


@kernel
def match(
    codes: Codes, complex_: Ints, cases: Records, slack: int, places: Ints, failed: Ints
) -> int:
    """List the cases that fail at most `slack` selectors, 0 or 1, and count them.

    `failed` gets the selector that each fails, or -1.
    """
    n = len(cases)
    for at in range(n):
        places[at], failed[at] = at, -1
    for selector in range(len(complex_)):
        kept = 0
        for at in range(n):
            place, before = places[unsigned(at)], failed[unsigned(at)]
            passed = passes(codes, complex_, selector, cases[unsigned(place)].row)
            places[unsigned(kept)] = place
            failed[unsigned(kept)] = before + (1 - passed) * (selector + 1)
            kept += passed | (slack & (before < 0))
        n = kept
    return n


@kernel
def search(codes: Codes, goal: Goal, bench: Bench, n_cases: int, width: int, n_columns: int) -> int:
    """The length of the best significant complex, which is left at the start of `bench.beams`."""
    return best_complex(codes, goal, bench, n_cases, width, n_columns, NO_MERIT)[0]
