"""What the tree learners share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples
from hornbeam.learn.learner import Job, Learner, never_predicted
from hornbeam.learn.stakes import steering
from hornbeam.learn.tree.draft import Draft, best_first
from hornbeam.learn.tree.drafting import impurities
from hornbeam.learn.tree.layout import SQUARED_ERROR, UNLIMITED
from hornbeam.learn.tree.sizing import PruningPath
from hornbeam.model.tree import Tree
from hornbeam.progress import Progress, silent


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
class TreeLearner(Learner):
    max_depth: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("max_depth", least=0)

    def fit(self, examples: Examples, progress: Progress = silent) -> Fitted:
        with self._job(examples, progress) as job:
            return self._fit(job)

    def _fit(self, job: Job) -> Fitted:
        raise NotImplementedError

    def _within_budget(self, draft: Draft, criterion: int, steer: Floats) -> Draft:
        if self.max_conditions is None:
            return draft
        return best_first(draft, impurities(draft.totals, criterion, steer), self.max_conditions)

    def _depth_limit(self) -> int:
        return UNLIMITED if self.max_depth is None else int(min(self.max_depth, UNLIMITED))

    def _notes(self, draft: Draft, job: Job) -> tuple[str, ...]:
        """A tree that the user asked to be small is expected to leave classes out."""
        if len(job.steer) == 0 or self._size_is_limited():
            return ()
        return never_predicted(draft.totals.compress(~draft.tests, axis=0), job)

    def _size_is_limited(self) -> bool:
        return self.max_depth is not None or self.max_conditions is not None
