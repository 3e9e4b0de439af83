"""The options that tree learners share, and the steps that they all begin and end with."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples
from hornbeam.data.table import listing
from hornbeam.errors import OptionError
from hornbeam.learn.stakes import read_stakes, steering
from hornbeam.learn.tree.draft import Draft, best_first
from hornbeam.learn.tree.drafting import impurities
from hornbeam.learn.tree.layout import J48_TOLERANCE, SQUARED_ERROR, UNLIMITED
from hornbeam.learn.tree.sizing import PruningPath
from hornbeam.model.decision import Stakes, row_sums
from hornbeam.model.tree import Tree
from hornbeam.progress import Progress, silent
from hornbeam.threads import Team


class Fitted(NamedTuple):
    model: Tree
    criterion: int
    path: PruningPath | None = None

    def importances(self) -> Floats:
        """Each column's share of the fall in impurity that the tests bring."""
        model = self.model
        draft = Draft(model.nodes, model.routes, model.totals)
        regression = self.criterion == SQUARED_ERROR
        steer = np.empty(0) if regression else steering(model.stakes, model.totals[0])
        impurity, tests = impurities(model.totals, self.criterion, steer), draft.tests
        gains = np.maximum(impurity - draft.below(impurity), 0)[tests]
        sums = np.bincount(model.nodes["column"][tests], gains, len(model.schema.columns))
        return np.asarray(sums / (sums.sum() or 1.0))


@dataclass(frozen=True, kw_only=True)
class TreeLearner:
    max_depth: int | None = None
    min_samples_leaf: float = 1
    prune: bool = True
    max_conditions: int | None = None
    class_weight: Any = None
    costs: Any = None
    n_jobs: int | None = None
    random_state: Any = 0

    def __post_init__(self) -> None:
        self._whole("max_depth", least=0)
        self._whole("max_conditions", least=0)
        self._whole("n_jobs", least=-UNLIMITED)
        self._rows("min_samples_leaf", least=1)
        self._one_of("prune", (True, False))
        if not isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            self._whole("random_state", least=0)

    def fit(self, examples: Examples, progress: Progress = silent) -> Fitted:
        stakes, steer = self._stakes(examples)
        cells = examples.table.n_rows * len(examples.schema.columns)
        with Team.for_job(self.n_jobs, cells * self._trees_grown()) as team:
            return self._fit(examples, stakes, steer, team, progress)

    def _fit(
        self, examples: Examples, stakes: Stakes, steer: Floats, team: Team, progress: Progress
    ) -> Fitted:
        raise NotImplementedError

    def _trees_grown(self) -> int:
        return 1

    def _stakes(self, examples: Examples) -> tuple[Stakes, Floats]:
        if not examples.schema.classes:
            if self.class_weight is not None or self.costs is not None:
                raise OptionError("class_weight and costs do not apply to regression")
            return Stakes(), np.empty(0)
        stakes = read_stakes(examples, self.class_weight, self.costs)
        return stakes, steering(stakes, examples.class_totals())

    def _within_budget(self, draft: Draft, criterion: int, steer: Floats) -> Draft:
        if self.max_conditions is None:
            return draft
        return best_first(draft, impurities(draft.totals, criterion, steer), self.max_conditions)

    def _depth_limit(self) -> int:
        return UNLIMITED if self.max_depth is None else int(min(self.max_depth, UNLIMITED))

    def seed(self) -> int:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = int.from_bytes((seed or np.random.default_rng()).bytes(4))
        return int(seed) * 0x9E3779B97F4A7C15 % 2**61

    def _limit(self, name: str, examples: Examples, *, trivial: int = 0) -> float:
        """A limit in rows or as a share of them. A trivial one does not hold back light rows."""
        rows = getattr(self, name)
        if not isinstance(rows, Integral):
            rows = math.ceil(rows * examples.weights.sum() - J48_TOLERANCE)
        return 0.0 if rows <= trivial else float(rows) - J48_TOLERANCE

    def _notes(self, draft: Draft, examples: Examples, stakes: Stakes) -> tuple[str, ...]:
        """Says which classes no leaf predicts, unless the user asked for a small tree."""
        classes = examples.schema.classes
        if not classes or self._size_is_limited():
            return ()
        counts = draft.totals.compress(~draft.tests, axis=0)
        weights, predicted = row_sums(counts), np.zeros(len(classes), bool)
        predicted[stakes.decide(counts)[weights > 0]] = True
        missed = np.flatnonzero(~predicted & (draft.totals[0] > 0))
        if len(missed) == 0:
            return ()
        rate = (counts[weights > 0][:, missed] / weights[weights > 0, None]).max()
        return (
            f"The tree never predicts {listing([classes[at] for at in missed])}: in every leaf "
            f"another class is the better bet, as the rate reaches only {rate:.1%}. If a miss is "
            "worse than a false alarm, say so with costs or class weights.",
        )

    def _size_is_limited(self) -> bool:
        return self.max_depth is not None or self.max_conditions is not None

    def _whole(self, name: str, *, least: int, optional: bool = True) -> None:
        value = getattr(self, name)
        if not ((optional and value is None) or (_is_whole(value) and value >= least)):
            limit = f", at least {least}" if least >= 0 else ""
            raise OptionError(f"{name} must be a whole number{limit}, not {value!r}")

    def _number(self, name: str, low: float, high: float, *, optional: bool = False) -> None:
        value = getattr(self, name)
        if not (
            (optional and value is None)
            or (isinstance(value, Real) and low <= float(value) <= high)
        ):
            limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise OptionError(f"{name} must be a number {limits}, not {value!r}")

    def _rows(self, name: str, *, least: int) -> None:
        value = getattr(self, name)
        share = isinstance(value, float | np.floating) and 0 < value <= 1
        if not (share or (_is_whole(value) and value >= least)):
            raise OptionError(
                f"{name} must be a whole number, at least {least}, or a share up to 1.0, "
                f"not {value!r}"
            )

    def _one_of(self, name: str, choices: Collection[object]) -> None:
        value = getattr(self, name)
        if not isinstance(value, str | bool | np.bool_) or value not in choices:
            raise OptionError(f"{name} must be one of {listing(list(choices))}, not {value!r}")


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
