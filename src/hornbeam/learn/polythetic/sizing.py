"""Chooses the price of a condition, and so the size of the tree: by the teacher's judgement of the
noise on a small table, and by held-out rows on any other."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn.fitted import entropies
from hornbeam.learn.folds import make_folds
from hornbeam.learn.learner import Job
from hornbeam.learn.polythetic.layout import Plant
from hornbeam.learn.polythetic.lesson import Lesson, Syllabus
from hornbeam.learn.polythetic.pruning import Ladder
from hornbeam.learn.polythetic.student import Habit, Student, answers, n_conditions
from hornbeam.learn.polythetic.teacher import teach
from hornbeam.progress import Progress, part

_MOST_TAUGHT_ROWS, _MOST_TAUGHT_CLASSES = 5000, 100
_ONE_FOLD_FROM = 30_000  # rows
_CHARGE, _TAUGHT_CHARGE = 0.1, 0.03
_SIZE_PENALTY = 0.03  # twice the size must save 2% of the loss
_STANDARD_ERRORS = 0.25


class SizePath(NamedTuple):
    """Trees from the largest to a single leaf."""

    n_conditions: Ints
    training_accuracies: Floats
    held_out_accuracies: Floats | None  # if rows were held out to choose the size


class _Score(NamedTuple):
    loss: Any  # in typical rows
    squares: Any  # of each case's loss
    right: Any  # in the user's weights
    weight: Any
    n_conditions: Any


@dataclass(frozen=True)
class Sizer:
    job: Job
    syllabus: Syllabus
    habit: Habit
    budget: int | None

    def sized(self, cv: Any) -> tuple[Student, SizePath]:
        held_out = None
        if cv is None and self._is_taught:
            ladder, chosen = self._by_teacher()
        else:
            ladder, chosen, held_out = self._by_folds(cv)
        students = [ladder.settled(chosen, self.budget)]
        if self.budget is not None and n_conditions(ladder[chosen].plant) > self.budget:
            # Under a tight budget single selectors often do better, so such a tree competes.
            lesson, habit = ladder.student.lesson, ladder.student.habit._replace(max_selectors=1)
            rival = Ladder(lesson, habit, ladder[chosen].price, 2**0.5, self.job.team)
            students.append(rival.settled(0, self.budget))
        return min(students, key=lambda student: student.loss), self._path(ladder, held_out)

    @cached_property
    def _is_taught(self) -> bool:
        small = self.syllabus.n_cases <= _MOST_TAUGHT_ROWS
        return small and len(self.job.steer) <= _MOST_TAUGHT_CLASSES and self.job.stakes.are_equal

    @cached_property
    def _whole(self) -> Lesson:
        return self.syllabus.lesson(self.job, self.job.examples.weights)

    def _by_teacher(self) -> tuple[Ladder, int]:
        job, habit = self.job, self.habit
        lesson, price = teach(self.syllabus.case_by_case(self._whole), habit.seed, job.team)
        job.progress(0.6)
        plans = (
            (
                lesson,
                habit._replace(charge=_TAUGHT_CHARGE),
                price / (1 if self.budget is None else 2),
            ),
            (self._whole, habit._replace(charge=2 * _CHARGE, beam_width=2 * habit.beam_width), 0.9),
        )
        team, progress = job.team.alone(), part(job.progress, 0.2)
        taught, alone = job.team.map(
            lambda plan: Ladder(plan[0], plan[1], plan[2] / 4, 2, team, progress), plans
        )
        return alone if self._explains_all(alone[2].plant, taught[2].plant) else taught, 2

    def _explains_all(self, plant: Plant, rival: Plant) -> bool:
        """Whether a tree is short, all but free of errors, and clearly better than its rival.

        The table then holds an exact concept, which a teacher can only blur.
        """
        own, other = self._score(self._whole, plant), self._score(self._whole, rival)
        entropy = entropies(self.job.examples.class_totals()[None] / self.syllabus.unit)[0]
        return bool(
            own.n_conditions * self.syllabus.bits < entropy / 2
            and own.loss <= own.n_conditions / 4
            and own.loss + 2 * own.n_conditions + 3 < other.loss + 2 * other.n_conditions
        )

    def _by_folds(self, cv: Any) -> tuple[Ladder, int, Floats]:
        job, n_cases = self.job, self.syllabus.n_cases
        folds = make_folds(job.examples, 5 if cv is None else cv, self.habit.seed)
        n_folds = len(folds)
        if cv is None and n_cases > _MOST_TAUGHT_ROWS:
            n_folds = min(n_folds, 3 if n_cases < _ONE_FOLD_FROM else 1)
        progress = part(job.progress, 1 / (n_folds + 1))

        def learn(fold: int | None) -> Any:
            if fold is None:
                return self._ladder(self._whole, progress)
            train, test = (self.syllabus.lesson(job, weights) for weights in folds[fold])
            return np.array(
                [self._score(test, r.plant) for r in self._ladder(train, progress).rungs]
            )

        ladder, *scores = job.team.map(learn, [None, *range(n_folds)])
        steps = np.append(np.arange(len(ladder.rungs) - 1), 2**30)  # the last is a leaf in any fold
        sums = np.zeros((len(steps), len(_Score._fields)))
        for each in scores:
            sums += each.take(steps, axis=0, mode="clip")
        held = _Score(*sums.T)
        return ladder, self._choose(held, n_folds), held.right / np.maximum(held.weight, 1e-300)

    def _ladder(self, lesson: Lesson, progress: Progress) -> Ladder:
        team, charge, price = self.job.team.alone(), _CHARGE, 0.5
        if self._is_taught:
            lesson, _ = teach(self.syllabus.case_by_case(lesson), self.habit.seed, team)
            charge, price = _TAUGHT_CHARGE, 0.1
        return Ladder(lesson, self.habit._replace(charge=charge), price, 2**0.5, team, progress)

    def _choose(self, held: _Score, n_folds: int) -> int:
        """The smallest tree whose loss, with a penalty for size, is all but the least."""
        penalty = _SIZE_PENALTY if self.budget is None else 0
        charged = held.loss * (1 + held.n_conditions / max(n_folds, 1)) ** penalty
        best = charged.argmin()
        mean = held.loss[best] * self.syllabus.unit / max(held.weight[best], 1e-300)
        error = math.sqrt(max(held.squares[best] - held.loss[best] * mean, 0))
        return int(np.flatnonzero(charged <= charged[best] + _STANDARD_ERRORS * error)[-1])

    def _score(self, held: Lesson, plant: Plant) -> _Score:
        rows = np.flatnonzero(held.observed)
        given, labels = answers(held.codes, plant, rows), held.labels[rows]
        costs = held.costs[labels, given] if len(held.costs) else labels != given
        losses, observed = costs * held.weights[rows] / held.unit, held.observed[rows]
        squares = losses**2 / (observed if self.syllabus.holds_frequencies else 1)
        right = observed[labels == given].sum()
        return _Score(losses.sum(), squares.sum(), right, observed.sum(), n_conditions(plant))

    def _path(self, ladder: Ladder, held_out: Floats | None) -> SizePath:
        sizes = np.array([n_conditions(rung.plant) for rung in ladder.rungs])
        kept = np.flatnonzero(np.diff(sizes, prepend=-1))
        own = _Score(*np.array([self._score(self._whole, ladder[at].plant) for at in kept]).T)
        return SizePath(
            sizes[kept], own.right / own.weight, None if held_out is None else held_out[kept]
        )
