"""Lowers any model to first-match branches, or to a sum of guarded class vectors."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.schema import Column, Schema
from hornbeam.errors import HornbeamError
from hornbeam.model.base import Model
from hornbeam.model.conditions import Complex, Selector, single_conditions
from hornbeam.model.conjunction import ACCEPTED, REJECTED, Conjunction
from hornbeam.model.decision import TIE
from hornbeam.model.nodes import DIVIDED, LEAF
from hornbeam.model.rules import Rules
from hornbeam.model.selectors import meet
from hornbeam.model.tree import Tree


class Guard(NamedTuple):
    """All of its selectors must pass, or any one. Each has one bound at most, and none is negated,
    so an unknown comparison in SQL can count as false."""

    selectors: Complex
    any: bool = False


@dataclass
class Branches:
    """The first guard that passes leads on. A number is a part of the model, which answers."""

    otherwise: int
    cases: list[tuple[Guard, "Branches | int"]] = field(default_factory=list)


class Factor(NamedTuple):
    """1 for a known value that passes, 0 for one that fails, and `share` for any other."""

    selector: Selector  # with one bound at most
    share: float


class Sum(NamedTuple):
    """`base`, and each term's vector times its factors. If every product is 0, `otherwise`."""

    terms: list[tuple[list[Factor], Floats]]
    base: Floats
    otherwise: Floats | None

    def costs(self, model: Model) -> "Sum":
        """The same for each class's expected cost, tilted so that the first least one wins."""

        def cost(counts: Floats) -> Floats:
            if model.stakes.are_equal:  # this keeps the zeros, whose terms SQL leaves out
                return np.asarray(-counts * (1 - TIE * np.arange(len(counts))))
            tilt = 1 + TIE * np.arange(len(counts))
            return np.asarray(model.stakes.expected_costs(counts[None])[0] * tilt)

        terms = [(factors, cost(vector)) for factors, vector in self.terms]
        return Sum(terms, cost(self.base), None if self.otherwise is None else cost(self.otherwise))


Form: TypeAlias = Branches | Sum


def lower(model: Model) -> Form:
    if isinstance(model, Tree):
        return _leaf_sum(model) if model.divides_rows else _tree_branches(model)
    if isinstance(model, Rules) and (model.ordered or len(model.complexes) < 2):
        guards = (Guard(single_conditions(complex_)) for complex_ in model.complexes)
        return Branches(len(model.complexes), [(guard, at) for at, guard in enumerate(guards)])
    if isinstance(model, Rules):
        factors = (
            [Factor(one, float(one.gap)) for one in single_conditions(c)] for c in model.complexes
        )
        terms = list(zip(factors, model.totals, strict=False))
        return Sum(terms, model.added, model.rates[len(terms)])
    if not isinstance(model, Conjunction):
        raise HornbeamError(f"{model!r} cannot be exported")
    if not model.complex:
        return Branches(REJECTED if model.complex is None else ACCEPTED)
    return Branches(REJECTED, [(Guard(single_conditions(model.complex)), ACCEPTED)])


def _guards(tree: Tree, node: int) -> list[Guard]:
    """One for each child."""
    columns = tree.schema.columns
    if tree.complexes:
        passed = single_conditions(tree.complexes[node])
        return [Guard(passed), Guard(tuple(s.opposite(columns[s.column]) for s in passed), True)]
    return [Guard((selector,)) for selector in tree.whole_branches(node)]


def _tree_branches(tree: Tree) -> Branches:
    """Each node's largest subtree goes on in the same list, so nesting grows only as the logarithm
    of the leaves, however deep the tree."""
    nodes = tree.nodes[["column", "first_child", "n_children", "parent"]].tolist()
    sizes = [1] * len(nodes)
    for at in range(len(nodes) - 1, 0, -1):
        sizes[nodes[at][3]] += sizes[at]

    def branches(at: int) -> Branches:
        cases: list[tuple[Guard, Branches | int]] = []
        while nodes[at][0] != LEAF:
            guards = dict(enumerate(_guards(tree, at), nodes[at][1]))
            at = max(guards, key=lambda c: (sizes[c], guards[c].any, guards[c].selectors[0].gap))
            cases += [
                (guard, child if sizes[child] == 1 else branches(child))
                for child, guard in guards.items()
                if child != at
            ]
        return Branches(at, cases)

    return branches(0)


def _leaf_sum(tree: Tree) -> Sum:
    """C4.5: a term for each leaf, with the tests on its way merged by column."""
    terms: list[tuple[list[Factor], Floats]] = []
    waiting: list[tuple[int, dict[int, Factor]]] = [(0, {})]
    while waiting:
        at, way = waiting.pop()
        node = tree.nodes[at]
        if node["column"] == LEAF:
            terms.append(([f for factor in way.values() for f in _split(factor)], tree.rates[at]))
            continue
        children = range(node["first_child"], node["first_child"] + node["n_children"])
        weights = tree.weights[children.start : children.stop]
        for child, guard, weight in zip(children, _guards(tree, at), weights, strict=True):
            (selector,) = guard.selectors
            share = weight / weights.sum() if node["gap"] == DIVIDED else selector.gap
            if earlier := way.get(selector.column):
                selector = meet(tree.schema.columns[selector.column], earlier.selector, selector)
                share *= earlier.share
            waiting.append((child, way | {selector.column: Factor(selector, float(share))}))
    return Sum(terms, np.zeros(len(tree.schema.classes)), None)


def _split(factor: Factor) -> list[Factor]:
    first, *others = single_conditions((factor.selector,))
    return [Factor(first, factor.share), *(Factor(other, 1.0) for other in others)]


def passing_levels(schema: Schema, selector: Selector) -> tuple[list[int], list[int]]:
    """The known levels that pass, and those that fail. An ordered category is cut in its order."""
    above = -1 if selector.above is None else selector.above
    at_most = math.inf if selector.at_most is None else selector.at_most
    sides: tuple[list[int], list[int]] = ([], [])
    for level in range(len(schema.columns[selector.column].levels)):
        passes = above < level <= at_most if selector.levels is None else level in selector.levels
        sides[not passes].append(level)
    return sides


def double_bound(column: Column, bound: float) -> float:
    """For a float32 column, the last double that rounds to a float32 within the bound. So a value
    may come as a float32, or as the decimal that it means."""
    if column.width == 64 or column.kind != "number" or math.isinf(bound):
        return bound
    with np.errstate(over="ignore"):
        single = np.float32(bound)
        edge = float(single) / 2 + float(np.nextafter(single, np.float32(np.inf))) / 2
        if math.isinf(edge):
            return float(np.clip(single, -np.finfo(np.float32).max, np.finfo(np.float32).max))
        return edge if np.float32(edge) == single else math.nextafter(edge, -math.inf)
