"""Lists G: the minimal sets of cuts that shut out every negative, by Murakami and Uno's MMCS."""

from collections.abc import Iterator
from typing import NamedTuple

from hornbeam.model.concepts.budget import Budget
from hornbeam.model.concepts.choices import Choices, Cut, as_set, first_of
from hornbeam.model.concepts.constraints import Conjunct, Constraint


class _Node(NamedTuple):
    chosen: dict[int, Constraint]
    covered: int  # the negatives still to shut out
    critical: list[int]  # for each cut, the negatives that would get in if it were any looser
    barred: frozenset[Cut]  # every set with one of these has been listed


def general_boundary(choices: Choices, budget: Budget) -> Iterator[Conjunct]:
    cuts = {at: choices.cuts(at) for at in choices.columns}
    waiting, found = [iter([_Node({}, choices.everyone, [], frozenset())])], False
    while waiting:
        node = next(waiting[-1], None)
        if node is None:
            waiting.pop()
        elif node.covered:
            waiting.append(_branches(choices, cuts, node, budget))
        else:
            found = True
            yield tuple(sorted(node.chosen.values()))
    if not found:  # every instance is a negative
        yield None


def _branches(
    choices: Choices, cuts: dict[int, list[Cut]], node: _Node, budget: Budget
) -> Iterator[_Node]:
    """Each way to shut out the first negative left, which has the fewest: they are so ordered."""
    negative, barred = first_of(node.covered), set(node.barred)
    for at, own in cuts.items():
        budget.spend(len(own))
        value = float(choices.values(at)[negative]) if own[1:] else None
        for cut in own:
            one = cut.constraint
            passes = choices.passed(one) >> negative & 1 if value is None else one.accepts(value)
            if passes or cut in barred:
                continue
            budget.spend(10 + len(node.critical) + choices.n_negatives // 1000)
            if child := _with_cut(choices, node, cut):
                yield child._replace(barred=frozenset(barred))
            barred.add(cut)


def _with_cut(choices: Choices, node: _Node, cut: Cut) -> _Node | None:
    """None if the cuts would accept nothing, or one of them could be loosened."""
    one, passed = cut.constraint, choices.passed(cut.constraint)
    own = ~passed if cut.edge is None else as_set(choices.values(one.column) == cut.edge)
    critical = [*(negatives & passed for negatives in node.critical), node.covered & own]
    met = one.meet(node.chosen.get(one.column, one))
    if met.is_empty or not all(critical):
        return None
    return _Node(node.chosen | {one.column: met}, node.covered & passed, critical, node.barred)
