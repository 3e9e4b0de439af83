"""Chooses the price of a condition, and so the size of the tree: by the teacher's judgement of the
noise on a small table, and by held-out rows on any other."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn.fitted import entropies
from hornbeam.learn.folds import make_folds
from hornbeam.learn.learner import Job
from hornbeam.learn.polythetic.layout import Plant
from hornbeam.learn.polythetic.lesson import Lesson, Syllabus
from hornbeam.learn.polythetic.pruning import Ladder
from hornbeam.learn.polythetic.recording import size_step
from hornbeam.learn.polythetic.student import Habit, Student, answers, n_conditions
from hornbeam.learn.polythetic.teacher import teach
from hornbeam.progress import part, silent

_MOST_TAUGHT_ROWS, _MOST_TAUGHT_CLASSES = 5000, 100
_LARGE = 30_000  # rows, from which one fold and coarser prices will do
PILOT_FROM = 100_000
_CHARGE, _TAUGHT_CHARGE = 0.1, 0.03
SIZE_PENALTY = 0.03  # twice the size must save 2% of the loss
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
            rival = Ladder(
                lesson, habit, ladder[chosen].price, 2**0.5, self.job._replace(progress=silent)
            )
            students.append(rival.settled(0, self.budget))
        student, path = min(students, key=lambda each: each.loss), self._path(ladder, held_out)
        if self.job.recorder and student.record:
            self.job.recorder.absorb(student.record.recorder)
            self.job.recorder.add(size_step(*path, student.n_conditions))
        return student, path

    @cached_property
    def _is_taught(self) -> bool:
        small = self.syllabus.n_cases <= _MOST_TAUGHT_ROWS
        return small and len(self.job.steer) <= _MOST_TAUGHT_CLASSES and self.job.stakes.are_equal

    @cached_property
    def _whole(self) -> Lesson:
        return self.syllabus.lesson(self.job, self.job.examples.weights)

    def _by_teacher(self) -> tuple[Ladder, int]:
        job, habit = self.job, self.habit
        lesson, price, doubtful = teach(self.syllabus.case_by_case(self._whole), habit.seed, job)
        price /= 1 if self.budget is None else 2
        job.progress(0.6)
        plans = (
            (lesson, habit._replace(charge=_TAUGHT_CHARGE), price),
            (self._whole, habit._replace(charge=2 * _CHARGE, beam_width=2 * habit.beam_width), 0.9),
        )
        each = job._replace(team=job.team.alone(), progress=part(job.progress, 0.2))
        taught, alone = job.team.map(
            lambda plan: Ladder(plan[0], plan[1], plan[2] / 4, 2, each), plans
        )
        at = 2  # the rung of the price itself
        if self._explains_all(alone[at].plant, taught[at].plant):
            return alone, at
        while doubtful and at < len(taught.rungs) and self.evidence(taught[at].plant) < 3:
            at += 1
        return taught, at

    def evidence(self, plant: Plant) -> float:
        """The bits that a tree's answers save in telling the labels, less those that write it."""
        whole, n_classes = self._whole, self._whole.n_classes
        given = answers(whole.codes, plant, np.arange(len(whole.labels)))
        verdicts, places = np.unique(given, return_inverse=True)
        counts = np.zeros((len(verdicts), n_classes))
        np.add.at(counts, (places, whole.labels), whole.observed / whole.unit)
        saved = entropies(counts.sum(axis=0, keepdims=True))[0] - entropies(counts).sum()
        return float(saved - n_conditions(plant) * self.syllabus.bits)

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
            n_folds = min(n_folds, 3 if n_cases < _LARGE else 1)
        each = job.aside()._replace(progress=part(job.progress, 1 / (n_folds + 1)))
        habit = self._piloted() if len(self.syllabus.labels) >= PILOT_FROM else self.habit

        def learn(fold: int | None) -> Any:
            if fold is None:
                return self._ladder(self._whole, habit, each._replace(recorder=job.recorder))
            train, test = (self.syllabus.lesson(job, weights) for weights in folds[fold])
            return self._scores(test, self._ladder(train, habit, each))

        ladder, *scores = job.team.map(learn, [None, *range(n_folds)])
        steps = np.append(np.arange(len(ladder.rungs) - 1), 2**30)  # the last is a leaf in any fold
        sums = np.zeros((len(steps), len(_Score._fields)))
        for fold in scores:
            sums += fold.take(steps, axis=0, mode="clip")
        held = _Score(*sums.T)
        return ladder, self._choose(held, n_folds), held.right / np.maximum(held.weight, 1e-300)

    def _ladder(self, lesson: Lesson, habit: Habit, job: Job) -> Ladder:
        charge, price = _CHARGE, 0.5
        if self._is_taught:
            lesson = teach(self.syllabus.case_by_case(lesson), self.habit.seed, job).lesson
            charge, price = _TAUGHT_CHARGE, 0.1
        step = 2**0.5 if self.syllabus.n_cases < _LARGE else 2
        return Ladder(lesson, habit._replace(charge=charge), price, step, job)

    def _piloted(self) -> Habit:
        """Along a smooth boundary single selectors beat complexes, so try both on some rows."""
        whole, pilot = self._whole, self.job.aside()._replace(progress=silent)
        eighths = 8 * np.arange(len(whole.labels)) // len(whole.labels)  # the rows are shuffled
        train, test = (
            whole._replace(weights=whole.weights * own, observed=whole.observed * own)
            for own in (eighths == 0, eighths == 1)
        )

        def least_loss(habit: Habit) -> float:
            held = _Score(*self._scores(test, self._ladder(train, habit, pilot)).T)
            return float(self._charged(held, 1).min())

        habits = (self.habit, self.habit._replace(max_selectors=1, beam_width=1))
        return habits[int(np.argmin(self.job.team.map(least_loss, habits)))]

    def _charged(self, held: _Score, n_folds: int) -> Floats:
        penalty = SIZE_PENALTY if self.budget is None else 0
        return np.asarray(held.loss * (1 + held.n_conditions / max(n_folds, 1)) ** penalty)

    def _scores(self, held: Lesson, ladder: Ladder) -> Floats:
        return np.array([self._score(held, rung.plant) for rung in ladder.rungs])

    def _choose(self, held: _Score, n_folds: int) -> int:
        """The smallest tree whose loss, with a penalty for size, is all but the least."""
        charged = self._charged(held, n_folds)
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
        plants = [ladder[at].plant for at in kept.tolist()]
        own = _Score(*np.array(self.job.team.map(partial(self._score, self._whole), plants)).T)
        return SizePath(
            sizes[kept], own.right / own.weight, None if held_out is None else held_out[kept]
        )
