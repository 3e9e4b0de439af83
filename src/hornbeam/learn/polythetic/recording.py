"""Words BCT's search at a node, and its choice of size, as steps for a trace."""

import math

import numpy as np

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.data.table import Table
from hornbeam.learn.complexes.layout import TOTAL, Bench, Goal
from hornbeam.learn.complexes.recording import beam_table, words_of
from hornbeam.learn.complexes.selectors import count_passing
from hornbeam.learn.fitted import entropies
from hornbeam.learn.polythetic.layout import Plant
from hornbeam.learn.polythetic.lesson import Lesson
from hornbeam.learn.record import Recorder, Step, Value, counts_words
from hornbeam.learn.tree.impurity import chi_square_tail


class NodeRecord:
    def __init__(self, table: Table, lesson: Lesson, most_steps: int) -> None:
        self.recorder = Recorder(most_steps)
        self._table, self._lesson = table, lesson
        self._titles = {0: "Node 1: all rows"}

    def write(self, goal: Goal, bench: Bench, plant: Plant, cases: Records, last: Ints) -> None:
        """`last` is the node just searched, and the number of classes that the search saw."""
        at, width = last.tolist()
        node, coded = plant.nodes[at], self._lesson.coded
        own = cases[node["start"] : node["start"] + node["size"]]
        totals = bench.sums[TOTAL, :width]
        entropy, weight = float(entropies(totals[None])[0]), float(totals.sum())
        n_rows = float(own["weight"].sum()) / self._lesson.unit

        def figures(complex_: Ints, find: Record) -> dict[str, Value]:
            passed = np.empty_like(own)
            n_passed = count_passing(self._lesson.codes, complex_, own, passed)
            score = (float(find["merit"]) + entropy) / weight
            gain = max(score + float(find["paid"]) / weight, 0.0)
            statistic = 2 * math.log(2) * gain * n_rows
            chance = chi_square_tail(statistic, max(self._lesson.n_classes - 1, 1))
            row: dict[str, Value] = {"passes": self._counts(passed[:n_passed]), "gain": gain}
            return (
                row
                | ({"less charge": score} if goal.charge else {})
                | {"G": statistic, "p": chance}
            )

        outcome = "Stop: no complex gains enough."
        if node["length"]:
            test = plant.selectors[node["first"] : node["first"] + node["length"]]
            outcome = f"Split on {words_of(coded, self._table, test)}."
            for side in ("passed", "failed"):
                child = int(node[side])
                self._titles[child] = f"Node {child + 1}: rows that {side} node {at + 1}"
        facts: dict[str, Value] = {"classes": self._counts(own), "entropy": entropy / weight}
        table = beam_table(coded, self._table, bench, figures)
        self.recorder.add(Step("node", self._titles[at], facts, table, outcome))

    def _counts(self, cases: Records) -> str:
        lesson = self._lesson
        counts = np.bincount(cases["label"], lesson.observed[cases["row"]], lesson.n_classes)
        return counts_words(lesson.coded.schema.classes, counts)


def size_step(sizes: Ints, training: Floats, held_out: Floats | None, chosen: int) -> Step:
    columns = {"conditions": sizes, "training accuracy": training, "held-out accuracy": held_out}
    table: list[dict[str, Value]] = [
        {name: figures[at].item() for name, figures in columns.items() if figures is not None}
        for at in range(len(sizes))
    ]
    outcome = f"Conditions left at the chosen price: {chosen}."
    return Step("pruning", "Revise at ever higher prices for a condition", {}, table, outcome)
