"""A tree in plain words, one line for each branch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.model.conditions import as_text
from hornbeam.model.nodes import DIVIDED, LEAF
from hornbeam.text import printable

if TYPE_CHECKING:
    from hornbeam.model.tree import Tree

# Deeper lines give their depth as a number, so that the text grows only as the tree does.
_DEEPEST_INDENT = 24
_CLASSES_SHOWN = 3


def headline(tree: "Tree") -> str:
    size = f"{counted(tree.n_conditions, 'condition')}, {counted(tree.weights[0], 'row')}"
    return f"{printable(tree.learner)} tree for {as_text(tree.schema.target)}: {size}"


def lines(tree: "Tree") -> Iterator[str]:
    yield headline(tree)
    is_test = tree.nodes["column"] != LEAF
    waiting = _branches(tree, 0, 0) if is_test[0] else [(0, 0, "always")]
    while waiting:
        node, depth, words = waiting.pop()
        indent = "|   " * min(depth, _DEEPEST_INDENT)
        line = f"{indent}[{depth}] {words}" if depth > _DEEPEST_INDENT else indent + words
        if is_test[node]:
            yield line
            waiting += _branches(tree, node, depth + 1)
        else:
            yield f"{line} -> {_leaf(tree, node)}"
    if (tree.nodes["gap"][is_test] == DIVIDED).any():
        yield (
            "A missing value, or anything else that no branch names, follows every branch in "
            "proportion to its rows."
        )
    if not tree.stakes.are_equal:
        yield "Each leaf predicts the class of least expected cost, not always its commonest."
    yield from map(printable, tree.notes)


def _branches(tree: "Tree", node: int, depth: int) -> list[tuple[int, int, str]]:
    """A node's children with their wording, the first to be printed last."""
    column = tree.schema.columns[tree.nodes[node]["column"]]
    children = list(enumerate(tree.branches(node), tree.nodes[node]["first_child"]))
    pair = column.kind == "nominal" and len(children) == 2
    if pair:  # "anything else" reads best after the side that names its values
        children.sort(key=lambda child: child[1].gap)
    shorter_first = pair and len(children[0][1].levels or ()) <= len(children[1][1].levels or ())
    return [
        (child, depth, selector.words(column, last_resort=shorter_first and selector.gap))
        for child, selector in reversed(children)
    ]


def _leaf(tree: "Tree", node: int) -> str:
    rows = counted(tree.weights[node], "row")
    classes = tree.schema.classes
    if not classes:
        return f"{float(tree.verdicts[node]):.10g} ({rows})"
    verdict, counts = tree.verdicts[node], tree.totals[node]
    if counts[verdict] == tree.weights[node]:
        return f"{as_text(classes[verdict])} ({rows})"
    present = np.flatnonzero(counts).tolist()
    present.sort(key=lambda label: (label != verdict, -counts[label]))
    shown = [f"{_amount(counts[at])} {as_text(classes[at])}" for at in present[:_CLASSES_SHOWN]]
    if len(present) > _CLASSES_SHOWN:
        shown.append(f"{_amount(counts[present[_CLASSES_SHOWN:]].sum())} other")
    return f"{as_text(classes[verdict])} ({rows}: {', '.join(shown)})"


def counted(number: float, noun: str) -> str:
    amount = _amount(number)
    return f"{amount} {noun}" if amount == "1" else f"{amount} {noun}s"


def _amount(number: float) -> str:
    return f"{number:.1g}" if 0 < number < 0.01 else f"{number:.2f}".rstrip("0").rstrip(".")
