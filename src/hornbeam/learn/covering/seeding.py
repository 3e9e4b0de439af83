"""Sets up AQ's stars, and settles the rows that contradict each other."""

from typing import Any, TypeAlias

import numpy as np

from hornbeam.arrays import Ints, Records
from hornbeam.data.table import listing
from hornbeam.errors import OptionError
from hornbeam.learn.complexes.beam import selector_width
from hornbeam.learn.complexes.layout import COLUMN, HIGH, LOW, SET, TOP
from hornbeam.learn.covering import star
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.covering.recording import case_text, class_text, complex_text
from hornbeam.learn.record import Step, Value

CRITERIA = {
    "gain": star.GAIN,
    "positives": star.POSITIVES,
    "negatives": star.NEGATIVES,
    "selectors": star.SELECTORS,
}
Lef: TypeAlias = list[tuple[str, float]]
_EFFORT = 20_000_000  # cells between returns to Python


def read_lef(given: Any) -> Lef:
    """Criteria in order, each a name or a pair of a name and a tolerance."""
    stages = [given] if isinstance(given, str) else given
    try:
        pairs = [(stage, 0.0) if isinstance(stage, str) else stage for stage in stages]
        lef = [(name, float(tolerance)) for name, tolerance in pairs]
        if lef and all(name in CRITERIA and 0 <= tolerance <= 1 for name, tolerance in lef):
            return lef
    except (TypeError, ValueError):
        pass
    raise OptionError(
        f"lef must list some of {listing(list(CRITERIA))}, each alone or paired with a tolerance "
        f"from 0 to 1, not {given!r}"
    )


def without_conflicts(pool: Pool) -> Records:
    """Equal rows of several classes become one case, of the class that is the best bet for them."""
    cases = pool.cases
    is_first = np.diff(cases["row"], prepend=-1) > 0
    groups, settled = is_first.cumsum() - 1, cases.compress(is_first)
    settled["weight"] = np.bincount(groups, cases["weight"])
    disputed = np.bincount(groups) > 1
    parties = disputed[groups]
    counts = np.zeros((disputed.sum(), len(pool.job.steer)))
    disputes = disputed.cumsum()[groups[parties]] - 1
    counts[disputes, cases["label"][parties]] = cases["weight"][parties]
    settled["label"][disputed] = pool.job.stakes.decide(counts)
    return settled


class Stars:
    """One thread's space for the stars of one class."""

    def __init__(self, pool: Pool, cases: Records, target: int, maxstar: int, lef: Lef) -> None:
        codes, n_rows = pool.codes, len(pool.coded.matrix)
        n_columns, width = len(codes.n_levels), selector_width(codes)
        widest, weights = np.zeros((n_columns, width), np.int64), np.zeros(n_rows)
        widest[:, COLUMN], widest[:, HIGH] = np.arange(n_columns), TOP
        widest[:, LOW] = np.where(codes.nominal, SET, 1)
        weights[cases["row"]] = cases["weight"] * pool.job.steer[cases["label"]]
        self._pool, self._target, self._last_seed = pool, target, -1
        self._star = star.Star(
            np.array([CRITERIA[name] for name, _ in lef]),
            np.array([tolerance for _, tolerance in lef], np.float64),
            np.zeros(2 * maxstar, star.MEMBER),
            np.zeros((2 * maxstar * n_columns, width), np.int64),
            np.empty((2 * maxstar, len(cases) + 1), np.int32),
            weights,
            np.empty(n_rows, np.float32),
            widest,
            np.empty_like(widest),
            np.empty((maxstar * n_columns, 3), np.int64),
            np.empty((maxstar * n_columns, len(CRITERIA))),
            np.zeros(3, np.int64),
        )

    def untried_seeds(self, cases: Records) -> Ints:
        """The rows are shuffled, so these come in random order."""
        rows = cases["row"]
        return np.asarray(rows[(cases["label"] == self._target) & (rows > self._last_seed)])

    def best(self, cases: Records, seed: int) -> Ints:
        """The preferred complex that covers the seed's row and no case of another class."""
        codes, space, self._last_seed = self._pool.codes, self._star, seed
        star.start_star(codes, space, cases, self._target, seed)
        weights = space.members["weights"][0]
        prior = float(weights[star.POSITIVES] / weights.sum())
        recorder = self._pool.job.recorder
        if recorder:
            title = (
                f"Seed for {class_text(self._pool, self._target)}: {case_text(self._pool, seed)}"
            )
            recorder.add(Step("star", title))
        while not star.narrow_star(codes, space, seed, prior, 1 if recorder else _EFFORT):
            self._pool.job.team.check()
            if recorder:
                recorder.write("star", self._step)
        return self._member(space.state[0])

    def _member(self, at: int) -> Ints:
        selectors = self._star.selectors.reshape(-1, *self._star.widest.shape)[at]
        return np.asarray(selectors[selectors[:, COLUMN] != star.UNUSED])

    def _step(self) -> Step:
        pool, (first, n_members, negative) = self._pool, self._star.state.tolist()
        table: list[dict[str, Value]] = []
        for at in range(first, first + n_members):
            positives, negatives = self._star.members["weights"][at].tolist()
            words = complex_text(pool, self._member(at))
            table.append({"star": words, "positives": positives, "negatives": negatives})
        return Step("star", f"Extend the seed against {case_text(pool, negative)}", table=table)
