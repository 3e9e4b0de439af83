"""One tree and the rows that it learns from. This steers the kernels."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, enlarged
from hornbeam.learn.complexes.beam import new_bench, selector_width
from hornbeam.learn.complexes.layout import CASE, GAIN, NET, Codes, Goal
from hornbeam.learn.learner import Job
from hornbeam.learn.polythetic import growing, leaves, revising, routing
from hornbeam.learn.polythetic.layout import NODE, Plant, Pupils
from hornbeam.learn.polythetic.lesson import Lesson
from hornbeam.learn.polythetic.recording import NodeRecord
from hornbeam.model.nodes import spans

UNLIMITED = 2**30
BINS = 32
_ANY_WEIGHT = 1e-300
_EFFORT = 2_000_000


class Habit(NamedTuple):
    """How a tree grows. Weights are counted in typical rows."""

    max_selectors: int
    beam_width: int
    max_depth: int = UNLIMITED
    min_leaf: float = 0.0  # in the user's weights
    charge: float = 0.0  # bits of gain, for each bit that it takes to name a complex
    set_charge: float = 0.0  # the same, for the values of a column with very many
    margin: float = 0.0
    least_gain: float = 0.0
    least_loss: float = 0.0  # a node that gets no more than this wrong is left a leaf
    bins: int = UNLIMITED  # of an ordered column
    sample: int = UNLIMITED  # a larger node is searched on this many cases
    n_drawn: int = UNLIMITED  # columns tried at each node
    seed: int = 0


class Student:
    def __init__(self, lesson: Lesson, habit: Habit, job: Job) -> None:
        self.lesson, self.habit, self._team = lesson, habit, job.team
        # Several trees may compete, and only the winner's record will be kept.
        self.record: NodeRecord | None = None
        if job.recorder:
            self.record = NodeRecord(job.examples.table, lesson, job.recorder.room("node"))
        self._codes = codes = lesson.codes
        n_rows = len(lesson.labels)
        self._goal, self._rows_per_weight = _goal(lesson, habit), _rows_per_weight(lesson)
        self._shifts = bin_shifts(codes, habit.bins)
        self._bench = new_bench(
            codes, self._goal, n_rows, lesson.n_classes, self._shifts, watched=bool(self.record)
        )
        totals = np.bincount(
            lesson.labels, lesson.weights * (lesson.observed > 0), lesson.n_classes
        )
        self.pupils = Pupils(
            np.empty(0, CASE),
            lesson.observed,
            lesson.costs,
            totals * (1e-7 * lesson.unit / totals.sum()),
            np.empty(n_rows + 1, CASE),
            np.empty(n_rows, np.int32),
            np.empty(n_rows, np.int32),
            np.empty(n_rows, np.int64),
            np.empty((2, lesson.n_classes)),
        )
        self.plant = Plant(
            np.zeros(256, NODE),
            np.zeros((256, selector_width(codes)), np.int64),
            np.zeros(256, np.int32),
        )
        self.weakest = 0.0  # about the least price at which more would be pruned

    def grow(self, turn: int = 0, weights: Floats | None = None) -> None:
        """Start again from a root. Each turn draws afresh, and may have weights of its own."""
        weights = self.lesson.weights if weights is None else weights
        rows = np.flatnonzero(weights)
        cases = np.empty(len(rows), CASE)
        cases["row"], cases["label"], cases["weight"] = (
            rows,
            self.lesson.labels[rows],
            weights[rows],
        )
        self.pupils, self._in_order = self.pupils._replace(cases=cases.copy()), cases
        habit, unit, state = self.habit, self.lesson.unit, np.array([1, 1, 0, -1, 0])
        limits = growing.Limits(
            habit.max_depth, habit.least_loss * unit, habit.least_gain * unit, habit.sample,
            habit.n_drawn, habit.seed + (turn << 32), _EFFORT, self._shifts, self._rows_per_weight,
        )  # fmt: skip
        self.plant.nodes[0], self.plant.queue[0], self.plant.nodes["size"][0] = 0, 0, len(cases)
        self._bench.columns.sort()
        while not self._grow_on(limits, state):
            self._team.check()
            sizes = (state[0] + 2, state[2] + habit.max_selectors, state[0] + 2)
            self.plant = Plant(*map(enlarged, self.plant, sizes))
        if self.record:
            recorder = self.record.recorder
            recorder.omit("node", max(int(state[0]) // 2 - len(recorder.steps), 0))
        self._bench.shifts[:] = self._shifts

    def _grow_on(self, limits: growing.Limits, state: Ints) -> bool:
        """A record that has room stops the kernel after each search."""
        record = self.record if self.record and self.record.recorder.room("node") > 0 else None
        limits, state[3] = limits._replace(effort=0) if record else limits, -1
        goal, bench = self._goal, self._bench
        done = growing.grow(self._codes, goal, limits, bench, self.pupils, self.plant, state)
        if record and state[3] >= 0:
            record.write(goal, bench, self.plant, self.pupils.cases, state[3:])
        return done

    def route(self) -> None:
        """Bring each node's cases up to date, and leave a compact tree in a plant of its own."""
        self.pupils.cases[:] = self._in_order  # so that every node reads memory in one direction
        n_nodes = routing.route(self._codes, self.pupils, self.plant, self.habit.min_leaf)
        nodes = self.plant.nodes[self.plant.queue[:n_nodes]]
        tests, room = np.flatnonzero(nodes["length"]), self.habit.max_selectors
        selectors = self.plant.selectors[spans(nodes["first"][tests], np.full(len(tests), room))]
        places = np.arange(len(tests))
        nodes["first"][tests] = places * room
        nodes["passed"][tests], nodes["failed"][tests] = 2 * places + 1, 2 * places + 2
        self.plant = Plant(nodes, selectors, np.arange(n_nodes, dtype=np.int32))

    def resume(self, plant: Plant) -> None:
        """Go back to an earlier tree."""
        self.plant, self.weakest = _copy(plant), 0.0
        self.route()

    def revise(
        self, price: float, search: int, budget: int | None = None, *, quick: bool = False
    ) -> None:
        """One pass over a routed tree. Given a budget, it adds nothing and prunes only to that.

        A quick pass skips the nodes that are far too large for this price to matter.
        """
        largest = int(min(max(10_000, 2_000 * price), UNLIMITED)) if quick else UNLIMITED
        self.plant = _copy(self.plant)
        longest = self.habit.max_selectors if budget is None else 0
        goal = Goal(NET, 1, 1, _ANY_WEIGHT, set_charge=self._goal.set_charge / 2)
        price, least = price * self.lesson.unit, self.habit.min_leaf
        terms = revising.Terms(price, search, longest, largest, least, goal)
        may_go = UNLIMITED if budget is None else max(self.n_conditions - budget, 0)
        span, weakest = np.array([len(self.plant.nodes), may_go]), np.inf
        while span[0]:
            self._team.check()
            found = revising.revise(self._codes, terms, self._bench, self.pupils, self.plant, span)
            weakest = min(weakest, found)
        self.weakest = weakest / self.lesson.unit
        self.route()

    @property
    def n_conditions(self) -> int:
        return n_conditions(self.plant)

    @property
    def rows(self) -> Ints:
        """The row of each case. A node's cases are consecutive."""
        return np.ascontiguousarray(self.pupils.cases["row"])

    @property
    def loss(self) -> float:
        nodes = self.plant.nodes
        return float(nodes["leaf_loss"][nodes["length"] == 0].sum()) / self.lesson.unit


def _goal(lesson: Lesson, habit: Habit) -> Goal:
    goal = Goal(
        GAIN, habit.max_selectors, habit.beam_width, _ANY_WEIGHT, habit.charge * lesson.unit,
        margin=habit.margin, set_charge=habit.set_charge * lesson.unit,
    )  # fmt: skip
    if habit.min_leaf == 0 or not lesson.weights[lesson.observed == 0].any():
        return goal._replace(least_rows=habit.min_leaf)
    # Among made-up rows, the real ones can only be estimated.
    return goal._replace(least=float(habit.min_leaf * lesson.weights.sum() / lesson.observed.sum()))


def _rows_per_weight(lesson: Lesson) -> Floats:
    """By class. It undoes the steering by costs and class weights."""
    rows, weights = (
        np.bincount(lesson.labels, each, lesson.n_classes)
        for each in (lesson.observed, lesson.weights)
    )
    return np.asarray(rows / np.maximum(weights, _ANY_WEIGHT))


def n_conditions(plant: Plant) -> int:
    return int(plant.nodes["length"].sum())


def _copy(plant: Plant) -> Plant:
    return Plant(*(part.copy() for part in plant))


def answers(codes: Codes, plant: Plant, rows: Ints) -> Ints:
    found = np.empty(len(rows), np.int32)
    leaves.answer_all(codes, plant, rows, found)
    return found


def bin_shifts(codes: Codes, bins: int) -> Ints:
    """How many low bits of each ordered column's codes to ignore, to leave at most this many."""
    shifts = np.ceil(np.log2(np.maximum(codes.n_levels / bins, 1)))
    return np.asarray(shifts * ~codes.nominal, np.int64)
