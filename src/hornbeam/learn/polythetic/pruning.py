"""Prunes a tree by revising it at ever higher prices for a condition."""

from typing import NamedTuple

from hornbeam.learn.learner import Job
from hornbeam.learn.polythetic.layout import Plant
from hornbeam.learn.polythetic.lesson import Lesson
from hornbeam.learn.polythetic.revising import ALL_COLUMNS, NO_SEARCH, OWN_COLUMN
from hornbeam.learn.polythetic.student import Habit, Student, n_conditions

_FREE = 1e-6  # a price at which only useless conditions go
_STEEP = 64  # from this price on, steps are twice as long


class Rung(NamedTuple):
    price: float
    plant: Plant


class Ladder:
    """A tree as pruned at some price, and at each `step` times higher until it is a leaf."""

    def __init__(self, lesson: Lesson, habit: Habit, price: float, step: float, job: Job) -> None:
        self.student = student = Student(lesson, habit._replace(least_loss=price), job)
        progress = job.progress
        self.rungs: list[Rung] = []
        student.grow()
        student.route()
        progress(0.4)
        left = 0.6
        while student.n_conditions or not self.rungs:
            if price >= student.weakest:
                student.revise(price, OWN_COLUMN, quick=True)
            self.rungs.append(Rung(price, student.plant))
            progress(0.1 * left)
            price, left = price * (step if price < _STEEP else step**2), 0.9 * left
        progress(left)

    def __getitem__(self, at: int) -> Rung:
        return self.rungs[min(at, len(self.rungs) - 1)]

    def settled(self, at: int, budget: int | None) -> Student:
        """The finished tree of a rung, or a smaller one if that is over the budget."""
        over = [r for r in self.rungs[at:] if budget is not None and n_conditions(r.plant) > budget]
        price, plant = over[-1] if over else self[at]
        self.student.resume(plant)
        if over and budget is not None:
            squeeze(self.student, price, budget)
        else:
            self.student.revise(price, OWN_COLUMN)
            _drop_idle(self.student, price)
        return self.student


def squeeze(student: Student, price: float, budget: int) -> None:
    """Raise the price until the tree fits, but prune no more than that takes. Then refit it."""
    while student.n_conditions > budget:
        price = max(1.2 * price, min(student.weakest, 2 * price))
        student.revise(price, ALL_COLUMNS, budget)
    for _ in range(2):
        student.revise(_FREE, ALL_COLUMNS, budget)
    _drop_idle(student, _FREE)


def _drop_idle(student: Student, price: float) -> None:
    """Pruning one test can leave another idle, so go on until nothing more goes."""
    before = -1
    while student.n_conditions != before:
        before = student.n_conditions
        student.revise(price, NO_SEARCH, quick=True)
