"""From a student's tree to the parts of a model."""

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.data.table import Table
from hornbeam.learn.complexes.decoding import decode, merge_columns, send_unseen_with_gaps
from hornbeam.learn.complexes.layout import BITS, COLUMN, GAP, HIGH, LOW, SET, TOP
from hornbeam.learn.polythetic.lesson import Lesson
from hornbeam.learn.polythetic.student import Student
from hornbeam.learn.tree.draft import Draft
from hornbeam.model.conditions import Complex
from hornbeam.model.nodes import COMPLEX, LEAF, NODE, ROUTE


def finish(student: Student, table: Table) -> tuple[Draft, tuple[Complex, ...]]:
    """The nodes with their counts of real rows, and each node's complex."""
    plant, rows, coded = student.plant, student.rows, student.lesson.coded
    grown = plant.nodes[["length", "first", "passed", "start", "size"]].tolist()
    totals = _totals(student.lesson, grown, rows)
    weights, nodes = totals.sum(axis=1), np.zeros(len(grown), NODE)
    found, order, waiting = [plant.selectors[:0]] * len(grown), [0], [0]
    while waiting:  # in the model's order, which is depth first
        at = waiting.pop()
        length, first, passed, start, size = grown[order[at]]
        if length == 0:
            nodes["column"][at] = LEAF
            continue
        found[at] = np.array(merge_columns(plant.selectors[first : first + length]))
        for selector in found[at]:
            codes = coded.matrix[rows[start : start + size], selector[COLUMN]]
            _route_the_unseen(selector, codes, bool(weights[passed] > weights[passed + 1]))
        turned = _name_the_known_side(found[at])
        nodes[at] = (0.0, COMPLEX, len(order), 2, 0, 0, 0, 0, nodes["parent"][at])
        nodes["parent"][len(order) : len(order) + 2] = at
        waiting += [len(order) + 1, len(order)]
        order += [passed + turned, passed + 1 - turned]
    complexes = tuple(decode(coded, table, found)) if len(grown) > 1 else ()
    return Draft(nodes, np.empty(0, ROUTE), totals[order]), complexes


def _totals(lesson: Lesson, grown: list[tuple[int, ...]], rows: Ints) -> Floats:
    totals = np.empty((len(grown), lesson.n_classes))
    for at, (length, _, passed, start, size) in reversed(list(enumerate(grown))):
        if length:
            totals[at] = totals[passed] + totals[passed + 1]
        else:
            own = rows[start : start + size]
            totals[at] = np.bincount(lesson.labels[own], lesson.observed[own], lesson.n_classes)
    return totals


def _route_the_unseen(selector: Ints, codes: Ints, passed_is_heavier: bool) -> None:
    """If the node saw no gap, a gap heads for its heavier child. Levels that it did not see follow
    a gap."""
    bare = selector[LOW] == 1 and selector[HIGH] == TOP
    if codes.all() and not bare:
        selector[GAP] = passed_is_heavier
    if selector[LOW] == SET:
        send_unseen_with_gaps(selector, codes)


def _name_the_known_side(complex_: Ints) -> int:
    """Turn a lone set of values round if gaps pass it. Returns 1 if the children change places."""
    if len(complex_) > 1 or complex_[0, LOW] != SET or not complex_[0, GAP]:
        return 0
    complex_[0, GAP], complex_[0, BITS:] = 0, ~complex_[0, BITS:]
    return 1
