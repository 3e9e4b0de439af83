"""BCT (after Chan 1989): a binary tree whose tests are complexes, each found by a beam search.

Only the paper's outline is known. The plain form follows it. The default also revises the grown
tree as a whole, selector by selector, and chooses its size: see `polythetic`.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam.learn import tiny
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Job
from hornbeam.learn.polythetic.finishing import finish
from hornbeam.learn.polythetic.lesson import Syllabus
from hornbeam.learn.polythetic.pruning import squeeze
from hornbeam.learn.polythetic.sizing import Sizer
from hornbeam.learn.polythetic.student import BINS, Habit, Student
from hornbeam.learn.stakes import read_stakes, steering
from hornbeam.learn.tree.impurity import critical_value
from hornbeam.learn.tree_learner import TreeLearner
from hornbeam.model.tree import Tree
from hornbeam.progress import silent

MOST_SELECTORS = 60
_SAMPLE = 4096
_MARGIN = 0.2  # a selector could have a node of its own, so it must add this share to the gain
_CLEAR_EVIDENCE = 10  # bits
GRADED = (
    "Grown as if the classes were balanced, since counting errors would leave a single leaf "
    "although the columns clearly bear on the class. The leaves are grades of risk: read "
    "their rates."
)


@dataclass(frozen=True, kw_only=True)
class BCT(TreeLearner):
    max_selectors: int = 3
    star_size: int = 3
    significance: float | None = None
    cv: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("max_selectors", least=1, most=MOST_SELECTORS, optional=False)
        self._whole("star_size", least=1, most=1000, optional=False)
        self._number("significance", 0, 1, optional=True)
        if isinstance(self.cv, str) or not hasattr(self.cv, "__iter__"):
            self._whole("cv", least=2)

    def run(self, job: Job) -> Fitted:
        plain = self.significance is not None or not self.prune
        syllabus, totals = Syllabus(job, pooled=not plain), job.examples.class_totals()
        min_leaf = self.limit("min_samples_leaf", job.examples, trivial=1)
        habit = Habit(int(self.max_selectors), int(self.star_size), self._depth_limit(), min_leaf)
        if plain or np.count_nonzero(totals) < 2:
            return Fitted(self._tree(self._plain(job, syllabus, habit), job))
        quick = habit._replace(
            bins=BINS, sample=_SAMPLE, seed=self.seed(), margin=_MARGIN, set_charge=1.0
        )
        student, path = Sizer(job, syllabus, quick, self.max_conditions).sized(self.cv)
        tree, again = None, job._replace(progress=silent, recorder=None)
        if student.n_conditions == 0 and self.max_conditions != 0:
            tree = self._untested(again, syllabus, habit) or self._graded(again, syllabus, quick)
        return Fitted(tree or self._tree(student, job), path=path)

    def _plain(self, job: Job, syllabus: Syllabus, habit: Habit) -> Student:
        """Split on the complex of greatest gain while it is significant, or while there is one."""
        # A gain of 0 must beat this by more than a tie, and ties widen with the weight.
        least_gain = -1e-9 * float(job.examples.weights.sum()) / syllabus.unit
        if self.significance is not None and self.prune:
            critical = critical_value(self.significance, max(len(job.steer) - 1, 1))
            least_gain = critical / (2 * math.log(2)) / syllabus.unit  # G = 2 ln 2 * bits gained
        lesson = syllabus.lesson(job, job.examples.weights)
        student = Student(lesson, habit._replace(least_gain=least_gain), job)
        student.grow()
        if job.recorder and student.record:
            job.recorder.absorb(student.record.recorder)
        student.route()
        if self.max_conditions is not None and student.n_conditions > self.max_conditions:
            squeeze(student, 0.25, self.max_conditions)
        job.progress(1.0)
        return student

    def _untested(self, job: Job, syllabus: Syllabus, habit: Habit) -> Tree | None:
        if len(syllabus.labels) > tiny.MOST_ROWS:
            return None
        tree = self._tree(self._plain(job, syllabus, habit), job, tiny.UNTESTED)
        leaves = tree.totals[tree.nodes["n_children"] == 0]
        return tree if tiny.is_short_and_exact(tree.n_conditions, leaves, tree.n_rows) else None

    def _graded(self, job: Job, syllabus: Syllabus, habit: Habit) -> Tree | None:
        """A tree for balanced classes, if it saves clearly more bits than it takes to write."""
        totals, stakes = job.examples.class_totals(), read_stakes(job.examples, "balanced", None)
        if not job.stakes.are_equal or totals.max() <= 1.5 * np.sort(totals)[-2]:
            return None
        even = job._replace(stakes=stakes, steer=steering(stakes, totals))
        sizer = Sizer(even, syllabus, habit, self.max_conditions)
        student, _ = sizer.sized(None)
        clear = sizer.evidence(student.plant) > _CLEAR_EVIDENCE
        return self._tree(student, job, GRADED) if clear else None

    def _tree(self, student: Student, job: Job, *notes: str) -> Tree:
        draft, complexes = finish(student, job.examples.table)
        return self.model("BCT", draft, job, notes, smoothed=True, complexes=complexes)

    def _effort(self) -> int:
        return 50
