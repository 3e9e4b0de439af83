"""Version spaces against a listing of every hypothesis, on tables with intervals and gaps."""

import itertools
import math
import random

import numpy as np
import pytest

from hornbeam import CandidateElimination, EmptyVersionSpaceError, Interval
from hornbeam.model.file import dumps, loads

LEVELS, NUMBERS = ["a", "b", "c"], [1.0, 2.0, 3.0]
# Each stretch between the numbers has a point, so sets of these tell all intervals apart.
POINTS = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5]


class World:
    """A hypothesis is the set of instances that it accepts, as the bits of an int."""

    def __init__(self, kinds):
        self.kinds, self.names = kinds, [f"c{at}" for at in range(len(kinds))]
        axes = [[*(LEVELS if kind == "n" else POINTS), None] for kind in kinds]
        self.instances = list(itertools.product(*axes))
        runs = [POINTS[a:b] for a, b in itertools.combinations(range(len(POINTS) + 1), 2)]
        self.every = {self.set_of(lambda row: True)}
        for at, kind in enumerate(kinds):
            options = [*([[level] for level in LEVELS] if kind == "n" else runs), axes[at]]
            sets = [self.set_of(lambda row, at=at, own=own: row[at] in own) for own in options]
            self.every = {one & other for one in self.every for other in sets}
        self.every.add(0)

    def set_of(self, test):
        return sum(1 << at for at, row in enumerate(self.instances) if test(row))

    def fitting(self, rows, labels):
        pairs = list(zip(rows, labels, strict=True))
        yes, no = (self.set_of(lambda row, y=y: (row, y) in pairs) for y in (1, 0))
        return {one for one in self.every if one & yes == yes and not one & no}

    def meaning(self, hypothesis):
        if hypothesis is None:
            return 0
        tests = [(self.names.index(name), wanted) for name, wanted in hypothesis.items()]
        return self.set_of(lambda row: all(satisfies(row[at], wanted) for at, wanted in tests))

    def table(self, rows):
        columns = zip(self.names, self.kinds, zip(*rows, strict=True), strict=True)
        return {name: np.array(c, object if kind == "n" else float) for name, kind, c in columns}

    def learner(self):
        nominal = [name for name, kind in zip(self.names, self.kinds, strict=True) if kind == "n"]
        return CandidateElimination(domains=dict.fromkeys(nominal, LEVELS))

    def draw(self, seed):
        rng = random.Random(seed)
        axes = [[*(LEVELS if kind == "n" else NUMBERS)] * 3 + [None] for kind in self.kinds]
        rows = [tuple(map(rng.choice, axes)) for _ in range(rng.randint(1, 8))]
        return rows, [int(rng.random() < 0.3) for _ in rows]


def satisfies(value, wanted):
    if value is None or not isinstance(wanted, Interval):
        return value == wanted
    low = -math.inf if wanted.low is None else wanted.low
    high = math.inf if wanted.high is None else wanted.high
    ends = [low] * wanted.low_open + [high] * wanted.high_open
    return low <= value <= high and value not in ends


def maximal(sets):
    found = []
    for one in sorted(sets, key=int.bit_count, reverse=True):
        if not any(one | other == other for other in found):
            found.append(one)
    return sorted(found)


def check_blame(world, rows, labels):
    with pytest.raises(EmptyVersionSpaceError) as raised:
        world.learner().fit(world.table(rows), labels)
    error = raised.value

    def fit(numbers):
        return world.fitting([rows[n - 1] for n in numbers], [labels[n - 1] for n in numbers])

    assert fit(range(1, error.row))
    assert error.row == max(error.rows)
    assert not fit(error.rows)
    assert all(fit(set(error.rows) - {spared}) for spared in error.rows)


def check_space(world, space, fitting):
    assert world.meaning(space.specific_) == min(fitting, key=int.bit_count)
    assert sorted(map(world.meaning, space.general_)) == maximal(fitting)
    assert space.converged_ == (len(fitting) == 1)
    places, everything = range(len(world.instances)), world.table(world.instances)
    votes = [sum(one >> at & 1 for one in fitting) for at in places]
    words = [{0: "no", len(fitting): "yes"}.get(vote, "undecided") for vote in votes]
    assert space.status(everything).tolist() == words
    assert space.predict(everything).tolist() == [word == "yes" for word in words]
    members = list(map(world.meaning, space.members_))
    assert len(set(members)) == len(members) == space.n_hypotheses_
    assert set(members) <= fitting if "i" in world.kinds else set(members) == fitting
    votes = [sum(one >> at & 1 for one in members) for at in places]
    assert space.votes(everything) == votes
    assert [vote == 0 for vote in votes] == [word == "no" for word in words]
    if space.specific_ is not None and not space.converged_:
        (vote,) = space.votes([space.make_query()])
        assert 0 < vote < len(members)


@pytest.mark.parametrize("kinds", ["n", "nnn", "i", "ni", "ii"])
def test_against_every_hypothesis(kinds):
    world = World(kinds)
    for seed in range(50):
        rows, labels = world.draw(seed)
        fitting = world.fitting(rows, labels)
        if not fitting:
            check_blame(world, rows, labels)
            continue
        space, stepwise = world.learner().fit(world.table(rows), labels), world.learner()
        check_space(world, space, fitting)
        for row, label in zip(rows[::-1], labels[::-1], strict=True):
            stepwise.partial_fit(world.table([row]), [label])
        assert stepwise.model_ == space.model_ == loads(dumps(space.model_))
