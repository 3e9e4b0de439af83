"""What all learners share: some options, and the setting in which a fit runs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples
from hornbeam.data.table import listing
from hornbeam.errors import OptionError
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.options import Options
from hornbeam.learn.record import Recorder
from hornbeam.learn.stakes import read_stakes, steering
from hornbeam.model.decision import Stakes, row_sums
from hornbeam.progress import Progress, silent
from hornbeam.threads import Team

# Weights that were rescaled may sum to a hair under the whole number that they stand for.
_SLACK = 1e-6
_DEFAULT_IF_NONE = ("prune", "cv", "max_selectors")


class Job(NamedTuple):
    examples: Examples
    stakes: Stakes
    steer: Floats  # a factor for each class's counts; empty in regression
    team: Team
    progress: Progress
    recorder: Recorder | None = None

    def aside(self) -> "Job":
        """For a fit that only serves this one, inside `team.map`. It is not traced."""
        return self._replace(team=self.team.alone(), recorder=None)


@dataclass(frozen=True, kw_only=True)
class Learner(Options):
    min_samples_leaf: float = 1
    prune: bool | None = True
    max_conditions: int | None = None
    class_weight: Any = None
    costs: Any = None
    n_jobs: int | None = None
    random_state: Any = 0

    def __post_init__(self) -> None:
        for name in filter(self.takes, _DEFAULT_IF_NONE):
            if getattr(self, name) is None:
                object.__setattr__(self, name, getattr(type(self), name))
        self._whole("max_conditions", least=0)
        self._whole("n_jobs", least=-(2**31))
        self._rows("min_samples_leaf", least=1)
        if self.prune is not type(self).prune:
            self._one_of("prune", (True, False))
        if not isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            self._whole("random_state", least=0)

    @classmethod
    def takes(cls, option: str) -> bool:
        return option in cls.__dataclass_fields__

    def prepare(self, examples: Examples) -> Examples:
        """The examples under the schema that the model will have."""
        return examples

    def fit(
        self, examples: Examples, progress: Progress = silent, recorder: Recorder | None = None
    ) -> Fitted:
        with self.job(examples, progress, recorder) as job:
            return self.run(job)

    def run(self, job: Job) -> Fitted:
        raise NotImplementedError

    @contextmanager
    def job(
        self, examples: Examples, progress: Progress, recorder: Recorder | None = None
    ) -> Iterator[Job]:
        stakes = Stakes()
        steer: Floats = np.empty(0)
        if examples.schema.classes:
            stakes = read_stakes(examples, self.class_weight, self.costs)
            steer = steering(stakes, examples.class_totals())
        elif self.class_weight is not None or self.costs is not None:
            raise OptionError("class_weight and costs do not apply to regression")
        cells = examples.table.n_rows * len(examples.schema.columns)
        n_jobs = 1 if recorder else self.n_jobs  # a record has one order
        with Team.for_job(n_jobs, cells * self._effort()) as team:
            yield Job(examples, stakes, steer, team, progress, recorder)

    def _effort(self) -> int:
        """Work for each cell, beside that of growing one tree. It says when threads pay."""
        return 1

    def seed(self) -> int:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = int.from_bytes((seed or np.random.default_rng()).bytes(4))
        return int(seed) * 0x9E3779B97F4A7C15 % 2**61

    def limit(self, name: str, examples: Examples, *, trivial: int = 0) -> float:
        """A limit in rows or as a share of them. A trivial one does not hold back light rows."""
        rows = getattr(self, name)
        if not isinstance(rows, Integral):
            rows = math.ceil(rows * examples.weights.sum() - _SLACK)
        return 0.0 if rows <= trivial else float(rows) - _SLACK


def never_predicted(leaves: Floats, job: Job) -> tuple[str, ...]:
    """A note on the classes that none of these class counts decides for, if there are any."""
    classes, weights = job.examples.schema.classes, row_sums(leaves)
    predicted = np.zeros(len(classes), bool)
    predicted[job.stakes.decide(leaves)[weights > 0]] = True
    if predicted.all():
        return ()
    rates = leaves[weights > 0] / weights[weights > 0, None]
    missed = np.flatnonzero(~predicted & rates.any(axis=0))
    if len(missed) == 0:
        return ()
    return (
        f"The model never predicts {listing([classes[at] for at in missed])}: another class is "
        f"always the better bet, as the rate reaches only {rates[:, missed].max():.1%}. If a miss "
        "is worse than a false alarm, say so with costs or class weights.",
    )
