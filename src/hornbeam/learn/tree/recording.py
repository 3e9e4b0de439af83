"""Words the growth and pruning of a tree as steps for a trace."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.data.schema import Schema
from hornbeam.learn.fitted import impurities
from hornbeam.learn.learner import Job
from hornbeam.learn.record import MOST_ROWS, Recorder, Step, Value, counts_words
from hornbeam.learn.tree import choice
from hornbeam.learn.tree.draft import Draft
from hornbeam.learn.tree.layout import NO_GAIN, SQUARED_ERROR, TWO_SETS, Policy
from hornbeam.learn.tree.thresholds import as_printed
from hornbeam.learn.tree.watching import Sight
from hornbeam.model.branches import selectors
from hornbeam.model.conditions import Selector, as_text
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import LEAF, MEAN, WEIGHT

# From columns, and rows that hold the values on either side of each cut, to the cuts.
Cutter: TypeAlias = Callable[[Ints, Ints], Floats]

_IMPURITIES = ("Gini", "entropy", "variance")
_LONGEST_PATH = 6


def place_words(schema: Schema, draft: Draft, way: list[int]) -> str:
    """Names a node by the tests on the way to it, which lists nodes from the root down."""
    words = ["..."] * (len(way) > _LONGEST_PATH + 1)
    way = way[-_LONGEST_PATH - 1 :]
    for above, at in pairwise(way):
        node = draft.nodes[above : above + 1].copy()
        node["cut"] = as_printed(schema, node["column"], node["cut"])
        selector = selectors(schema, node[0], draft.routes)[at - node[0]["first_child"]]
        selector = replace(selector, gap=False)  # the model shows the route of gaps
        words.append(selector.words(schema.columns[selector.column]))
    return ", ".join(words) or "all rows"


def _walk(draft: Draft, enters: Callable[[int], bool]) -> Iterator[list[int]]:
    """The way to each node, in reading order."""
    waiting = [[0]]
    while waiting:
        way = waiting.pop()
        yield way
        first, n_children = draft.nodes[["first_child", "n_children"]][way[-1]].tolist()
        if enters(way[-1]):
            waiting += [[*way, child] for child in reversed(range(first, first + n_children))]


class GrowthRecord:
    def __init__(self, job: Job, policy: Policy, draft: Draft, cutter: Cutter) -> None:
        self._job, self._policy, self._draft, self._cutter = job, policy, draft, cutter
        self._schema = job.examples.schema

    def write(self, recorder: Recorder, sights: dict[int, Sight]) -> None:
        """A step for each node that was watched, and for each of their children that is a leaf."""
        tests, n_seen = self._draft.tests, 0
        for way in _walk(self._draft, sights.__contains__):
            if way[-1] in sights or not tests[way[-1]]:
                recorder.add(self._step(way, sights.get(way[-1])))
                n_seen += 1
        recorder.omit("node", len(tests) - n_seen)

    def _step(self, way: list[int], sight: Sight | None) -> Step:
        node, totals = self._draft.nodes[way[-1]], self._draft.totals[way[-1]]
        criterion, steer = self._policy.criterion, self._job.steer
        regression = criterion == SQUARED_ERROR
        weight = float(totals[WEIGHT] if regression else totals @ steer)
        facts: dict[str, Value] = {"rows": float(totals[WEIGHT] if regression else totals.sum())}
        if regression:
            facts["mean"] = float(totals[MEAN])
        else:
            facts["classes"] = counts_words(self._schema.classes, totals)
        facts[_IMPURITIES[criterion]] = (
            float(impurities(totals[None], criterion, steer)[0]) / weight
        )
        table = [] if sight is None else self._candidates(sight, int(node["column"]), weight)
        if sight is not None and (idle := np.flatnonzero(sight.candidates["gain"] == NO_GAIN)).size:
            facts["no valid test"] = [self._schema.names[at] for at in idle[:MOST_ROWS]]
        if sight is not None and table and self._policy.c45:
            average = choice.average_gain(sight.candidates.view(np.recarray))
            facts["average gain"] = float(average / weight) if math.isfinite(average) else None
        if sight is not None and (more := (sight.candidates["gain"] > NO_GAIN).sum() - len(table)):
            facts["lines not shown"] = int(more)
        place = place_words(self._schema, self._draft, way)
        if node["column"] == LEAF:
            return Step("leaf", f"Leaf: {place}", facts, table, self._why_stopped(way, sight))
        tied = [as_text(str(row["column"])) for row in table if row["note"] == "tied"]
        name = as_text(self._schema.names[node["column"]])
        measure = "gain ratio among tests of at least average gain" if self._policy.c45 else "gain"
        if sight is not None and sight.insignificant:
            measure += " once those that are not significant are set aside"
        outcome = f"Split on {name}, which has the highest {measure}."
        if tied:
            outcome += f" It ties with {', '.join(tied[:MOST_ROWS])}, and the first column wins."
        return Step("node", f"Node: {place}", facts, table, outcome)

    def _candidates(self, sight: Sight, winner: int, weight: float) -> list[dict[str, Value]]:
        found, c45 = sight.candidates, self._policy.c45
        columns = np.flatnonzero(found["gain"] > NO_GAIN)
        if len(columns) > MOST_ROWS:  # so that the best are among those shown
            columns = columns[np.lexsort((-found["gain"][columns], columns != winner))][:MOST_ROWS]
        scores = found["gain"] / np.maximum(found["split_info"], 1e-300) if c45 else found["gain"]
        tolerance = sight.state["tolerance"] / (weight if c45 else 1)
        least = choice.least_gain(found.view(np.recarray), weight) if c45 else NO_GAIN
        rows: list[dict[str, Value]] = []
        for column in columns.tolist():
            row: dict[str, Value] = {"column": self._schema.names[column]}
            row["test"] = self._test_words(column, sight)
            row["gain"] = max(float(found["gain"][column]) / weight, 0.0)
            if c45:
                row["split information"] = float(found["split_info"][column]) / weight
                row["gain ratio"] = max(float(scores[column]), 0.0)
            notes = {
                "chosen": column == winner,
                "not significant": column in sight.insignificant,
                "below average gain": found["gain"][column] < least,
                "tied": winner != LEAF and abs(scores[column] - scores[winner]) <= tolerance,
            }
            rows.append(row | {"note": next((note for note in notes if notes[note]), None)})
        return rows

    def _test_words(self, column: int, sight: Sight) -> str:
        about, test = self._schema.columns[column], sight.candidates[column]
        if about.kind != "nominal":
            columns, cut = np.array([column]), math.inf
            if test["high_row"] >= 0:
                cuts = self._cutter(columns, np.array([[test["low_row"], test["high_row"]]]))
                cut = float(as_printed(self._schema, columns, cuts)[0])
            return Selector(column, at_most=cut).words(about)
        if self._policy.nominal_test != TWO_SETS:
            return f"{test['n_children']} branches"
        routes: Records = sight.routes[column]
        levels = frozenset(routes["level"][routes["branch"] == 0].tolist())
        return Selector(column, levels=levels).words(about)

    def _why_stopped(self, way: list[int], sight: Sight | None) -> str:
        policy, totals = self._policy, self._draft.totals[way[-1]]
        regression = policy.criterion == SQUARED_ERROR
        searched = sight is not None and (sight.candidates["gain"] > NO_GAIN).any()
        reasons = {
            "all rows have one value": regression and totals[-1] == 0,
            "all rows have one class": not regression and np.count_nonzero(totals) == 1,
            "the depth is at its limit": len(way) > policy.max_depth,
            "too few rows are left to split": (totals[WEIGHT] if regression else totals.sum())
            < policy.min_split,
            "no test is significant": sight is not None and sight.insignificant,
            "no test gains enough": searched,
            "no column has a test that is allowed and gains enough": sight is None or policy.c45,
            "no column divides the rows into branches that are large enough": True,
        }
        answer = f"{totals[MEAN]:.6g}" if regression else self._verdict(totals)
        return f"Stop: {next(why for why in reasons if reasons[why])}. The answer is {answer}."

    def _verdict(self, totals: Floats) -> str:
        return as_text(self._schema.classes[self._job.stakes.decide(totals[None])[0]])


def record_cuts(
    job: Job, title: str, before: Draft, after: Draft, figures: dict[str, Floats]
) -> None:
    """A table of the heaviest tests, with a figure or two each, and which were cut back."""
    tests, schema = before.tests, job.examples.schema
    if job.recorder is None or not tests[0]:
        return
    weights = row_sums(before.totals) if schema.classes else before.totals[:, WEIGHT]
    shown = set(np.argsort(-weights * tests, kind="stable")[:MOST_ROWS].tolist())
    places, table = {0: 0}, []
    for way in _walk(before, shown.__contains__):
        at = way[-1]
        if not tests[at] or at not in shown:
            continue
        decision = "goes with the test above"
        if at in places:
            first, n_children = after.nodes[["first_child", "n_children"]][places[at]].tolist()
            decision = "stays" if n_children else "becomes a leaf"
            places |= {before.nodes["first_child"][at] + i: first + i for i in range(n_children)}
        row: dict[str, Value] = {"node": place_words(schema, before, way)}
        row["tests"] = schema.names[before.nodes["column"][at]]
        table.append(row | {k: float(v[at]) for k, v in figures.items()} | {"decision": decision})
    facts: dict[str, Value] = {"tests before": int(tests.sum()), "after": int(after.tests.sum())}
    job.recorder.add(Step("pruning", title, facts, table))
