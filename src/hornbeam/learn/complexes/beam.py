"""The beam search: specialise the best complexes so far in every way, and keep the best again."""

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.jit import inline, subroutine, unsigned
from hornbeam.learn.complexes.layout import (
    BITS,
    CASE,
    COVER,
    FIND,
    GAIN,
    LEFT,
    NET,
    NO_MERIT,
    TOTAL,
    Bench,
    Codes,
    Goal,
)
from hornbeam.learn.complexes.merit import merit_of
from hornbeam.learn.complexes.selectors import copy_selector, sift
from hornbeam.learn.complexes.specialise import specialise
from hornbeam.learn.complexes.tabulate import DENSE_LEVELS
from hornbeam.learn.tree.ranking import log_table


def selector_width(codes: Codes) -> int:
    return BITS + int((codes.n_levels * codes.nominal).max()) // 64 + 1


def new_bench(
    codes: Codes, goal: Goal, n_cases: int, n_classes: int, shifts: Ints, *, watched: bool
) -> Bench:
    n_codes, width = int(codes.n_levels.max()) + 64, selector_width(codes)
    n_rows, n_classes = min(n_codes, n_cases) + DENSE_LEVELS + 2, max(n_classes, 2)
    return Bench(
        shifts.copy(),
        np.arange(len(shifts)),
        np.zeros(n_classes, np.int64),
        np.zeros((5, n_classes + 8)),
        np.empty((n_rows, n_classes + 1)),
        np.zeros((DENSE_LEVELS + 1) * n_classes),
        np.empty(n_rows, np.int64),
        np.empty(n_rows, np.int64),
        np.empty(n_rows),
        np.zeros(n_codes // 64 + n_codes // 4096 + 2, np.int64),
        np.empty(n_codes, np.int32),
        np.empty((2, n_cases), CASE),
        np.zeros(2 * goal.beam_width + 1, FIND),
        np.zeros((goal.beam_width + 2, width), np.int64),
        np.zeros(((2 * goal.beam_width + 1) * goal.max_selectors, width), np.int64),
        log_table(),
        np.zeros((watched * goal.max_selectors, goal.beam_width + 1), FIND),
        np.zeros((watched * goal.max_selectors * (goal.beam_width + 1), width), np.int64),
    )


@inline
def count_classes(cases: Records, sums: Floats, row: int, width: int) -> None:
    for place in range(width + 1):
        sums[row, place] = 0.0
    for at in range(len(cases)):
        sums[row, unsigned(cases[at].label)] += cases[at].weight
    for place in range(width):
        sums[row, width] += sums[row, place]


@subroutine
def best_complex(
    codes: Codes, goal: Goal, bench: Bench, n_cases: int, width: int, n_columns: int, floor: float
) -> tuple[int, float]:
    """Search `bench.cases[0]`, whose labels are below `width`, on some of `bench.columns`.

    Returns the length and merit of the best complex above the floor, which is left at the start
    of `bench.beams`. A longer complex wins only if it is better.
    """
    cases, finds = bench.cases[0, :n_cases], bench.finds
    size, most = goal.beam_width, goal.max_selectors
    count_classes(cases, bench.sums, TOTAL, width)
    winner, length, beam, following = finds[size], 0, most, (size + 1) * most
    merit, n_members = floor, 1
    finds[size + 1].paid, finds[size + 1].key = 0.0, 0
    for step in range(most):
        for at in range(size):
            finds[at].merit = NO_MERIT
        lead = merit - floor if length and goal.margin else 0.0  # the floor may be infinite
        winner.merit = before = merit + goal.margin * lead
        for member in range(n_members):
            first, kept = beam + member * most, finds[size + 1 + member]
            n_covered = sift(codes, bench.beams, first, first + step, cases, bench.cases[1])
            covered, parent = bench.cases[1, :n_covered], (member, kept.paid, kept.key)
            count_classes(covered, bench.sums, COVER, width)
            if _ceiling(goal, bench, width) - kept.paid > winner.merit:
                specialise(codes, goal, bench, covered, width, n_columns, parent)
        if len(bench.journal):
            _note(bench, step, winner.merit > before)
        if winner.merit > before:
            length, merit = step + 1, winner.merit
            _extend(bench, beam + winner.parent * most, step, size, 0)
        elif (goal.measure == GAIN and step > 0) or (goal.imagined > 0 and 0 < length < step):
            break
        n_members = 0
        for at in range(size if step + 1 < most else 0):
            if finds[at].merit > NO_MERIT:
                to = following + n_members * most
                _extend(bench, beam + finds[at].parent * most, step, at, to)
                finds[size + 1 + n_members] = finds[at]
                n_members += 1
        beam, following = following, beam
    return length, merit


@inline
def _ceiling(goal: Goal, bench: Bench, width: int) -> float:
    """The merit of keeping only one class of the cover, which no specialisation beats."""
    sums, best, n_present = bench.sums, NO_MERIT, 0
    for place in range(width):
        sums[LEFT, place] = 0.0
        n_present += sums[COVER, place] > 0
    if goal.measure == NET or (goal.measure == GAIN and n_present > 2):
        return np.inf
    for place in range(width):
        if sums[COVER, place] > 0:
            sums[LEFT, place] = sums[LEFT, width] = sums[COVER, place]
            best = max(best, merit_of(goal, sums, LEFT, width, bench.logs))
            sums[LEFT, place] = 0.0
    return best


@inline
def _note(bench: Bench, step: int, improved: bool) -> None:
    n = bench.journal.shape[1]
    for at in range(n):
        for later in range(step, len(bench.journal)):
            bench.journal[later, at].merit = NO_MERIT
        if at < n - 1 or improved:
            bench.journal[step, at] = bench.finds[at]
            copy_selector(bench.selectors, at, bench.added, step * n + at)


@inline
def _extend(bench: Bench, parent: int, length: int, find: int, to: int) -> None:
    for at in range(length):
        copy_selector(bench.beams, parent + at, bench.beams, to + at)
    copy_selector(bench.selectors, find, bench.beams, to + length)
