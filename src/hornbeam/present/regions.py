"""The rows that come to each part of a model, described by the fewest conditions."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from hornbeam.model.base import Model
from hornbeam.model.conditions import Complex, Selector, complex_words, single_conditions
from hornbeam.model.conjunction import ACCEPTED, Conjunction
from hornbeam.model.outline import amount, counted
from hornbeam.model.rules import Rules
from hornbeam.model.selectors import are_disjoint, meet
from hornbeam.model.tree import Tree


class Region(NamedTuple):
    """Its rows pass one selector for each of some columns, and fail each of some complexes."""

    passed: dict[int, Selector]
    failed: tuple[Complex, ...] = ()

    def columns(self) -> set[int]:
        return {*self.passed, *(one.column for complex_ in self.failed for one in complex_)}


class Regions:
    """Works out only the parts that are asked for, once each."""

    def __init__(self, model: Model) -> None:
        self.model, self._columns = model, model.schema.columns
        self._nodes, self._simple_nodes = {0: Region({})}, {0: Region({})}
        self.branches = cache(self._branches)
        self.opposite = cache(lambda one: one.opposite(self._columns[one.column]))
        self._words = cache(lambda one: complex_words(model.schema, (one,)))

    def of(self, part: int) -> Region:
        """With each failed complex as the model has it."""
        model = self.model
        if isinstance(model, Tree):
            return self._of_node(model, part, simplify=False)
        if isinstance(model, Rules):
            if part == len(model.complexes):
                return Region({}, model.complexes)
            earlier = model.complexes[:part] if model.ordered else ()
            return Region(self.merged({}, model.complexes[part]), earlier)
        assert isinstance(model, Conjunction)
        if part == ACCEPTED:
            return Region(self.merged({}, model.complex or ()))
        return Region({}, (model.complex,) if model.complex else ())

    def simplest(self, part: int) -> Region:
        if isinstance(self.model, Tree):
            return self._of_node(self.model, part, simplify=True)
        return self._simplified(self.of(part))

    def merged(self, passed: dict[int, Selector], more: Iterable[Selector]) -> dict[int, Selector]:
        passed = dict(passed)
        for one in more:
            passed[one.column] = meet(self._columns[one.column], passed.get(one.column), one)
        return passed

    def excludes(self, passed: dict[int, Selector], selector: Selector) -> bool:
        known = passed.get(selector.column)
        return known is not None and are_disjoint(self._columns[known.column], known, selector)

    def words(self, selectors: Iterable[Selector]) -> str:
        texts = [(self._words(one), one.gap) for one in selectors]
        if len(texts) == 1:
            return texts[0][0]
        return " and ".join(f"({text})" if gap and " or " in text else text for text, gap in texts)

    def support(self, part: int) -> str:
        """What training says for the part's verdict."""
        model = self.model
        if isinstance(model, Conjunction):
            positives = counted(model.overall[model.positive], "positive training row")
            return f"{'all' if part == ACCEPTED else 'none'} of {positives}"
        rows = counted(model.weights[part], "such row")
        if not model.weights[part]:
            return "no such training row"
        if not model.schema.classes:
            return f"the mean of {rows}"
        return f"{amount(model.totals[part, model.verdicts[part]])} of {rows}"

    def _simplified(self, region: Region) -> Region:
        """Failed complexes lose the conditions that must pass, and go if one must fail."""
        passed, failed = region.passed, tuple(map(single_conditions, region.failed))
        while True:
            failed = tuple(
                tuple(one for one in each if not self.excludes(passed, self.opposite(one)))
                for each in failed
                if not any(self.excludes(passed, one) for one in each)
            )
            sure = [self.opposite(each[0]) for each in failed if len(each) == 1]
            if not sure:
                return Region(passed, tuple(filter(None, failed)))
            passed, failed = self.merged(passed, sure), tuple(c for c in failed if len(c) > 1)

    def _of_node(self, tree: Tree, node: int, *, simplify: bool) -> Region:
        """From the nearest node above it that is known."""
        known, way = self._simple_nodes if simplify else self._nodes, [node]
        while way[-1] not in known:
            way.append(int(tree.nodes["parent"][way[-1]]))
        for above, child in pairwise(reversed(way)):
            (passed, failed), (more, missed) = known[above], self.branches(above)[child]
            region = Region(self.merged(passed, more), failed + missed)
            known[child] = self._simplified(region) if simplify else region
        return known[node]

    def _branches(self, node: int) -> dict[int, tuple[Complex, tuple[Complex, ...]]]:
        """For each child, what its rows pass and what they fail."""
        tree = self.model
        assert isinstance(tree, Tree)
        first = int(tree.nodes["first_child"][node])
        if tree.complexes:
            return {first: (tree.complexes[node], ()), first + 1: ((), (tree.complexes[node],))}
        return {child: ((one,), ()) for child, one in enumerate(tree.whole_branches(node), first)}
