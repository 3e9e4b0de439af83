"""A model in plain words, one line for each branch or rule."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.model.conditions import (
    Selector,
    as_text,
    complex_words,
    n_conditions,
    names_the_others,
)
from hornbeam.model.nodes import LEAF, SQUARES
from hornbeam.text import printable

if TYPE_CHECKING:
    from hornbeam.model.base import Model
    from hornbeam.model.rules import Rules
    from hornbeam.model.tree import Tree

# Deeper lines give their depth as a number, so that the text grows only as the tree does.
_DEEPEST_INDENT = 24
_CLASSES_SHOWN = 3
ANYTHING_BUT = '"Anything but" includes a missing value, and any that training did not have.'


def headline(model: "Model", form: str = "") -> str:
    size = f"{counted(model.n_conditions, 'condition')}, {counted(model.n_rows, 'row')}"
    name = f"{printable(model.learner)} {model.kind}{form}"
    return f"{name} for {as_text(model.schema.target)}: {size}"


def rule_lines(rules: "Rules") -> Iterator[str]:
    yield headline(rules)
    for at in rules.deciding_parts:
        yield f"{rule_words(rules, at)} -> {verdict_words(rules, at)} ({rule_support(rules, at)})"
    yield from rule_remarks(rules)


def rule_words(rules: "Rules", at: int) -> str:
    if at == len(rules.complexes):
        return "otherwise" if at else "always"
    opening = "else if" if at and rules.ordered else "if"
    return f"{opening} {complex_words(rules.schema, rules.complexes[at])}"


def rule_support(rules: "Rules", at: int) -> str:
    n_shown = len(rules.classes) if _votes(rules) else _CLASSES_SHOWN  # a reader needs every vote
    right, rows = rules.totals[at, rules.verdicts[at]], rules.weights[at]
    accuracy = f", {math.floor(100 * right / rows + 1e-9)}% right" if rows else ""
    return support_words(rules, at, accuracy, n_shown)


def rule_remarks(rules: "Rules") -> Iterator[str]:
    if _votes(rules):
        yield (
            "Where several rules match, their class counts are added; a tie goes to the class "
            "with more training rows."
        )
    yield from _footnotes(rules, "rule")


def _votes(rules: "Rules") -> bool:
    return not rules.ordered and len(rules.complexes) > 1


def tree_lines(tree: "Tree") -> Iterator[str]:
    yield headline(tree)
    is_test = tree.nodes["column"] != LEAF
    waiting = branch_words(tree, 0, 0) if is_test[0] else [(0, 0, "always")]
    while waiting:
        node, depth, words = waiting.pop()
        indent = "|   " * min(depth, _DEEPEST_INDENT)
        line = f"{indent}[{depth}] {words}" if depth > _DEEPEST_INDENT else indent + words
        if is_test[node]:
            yield line
            waiting += branch_words(tree, node, depth + 1)
        else:
            yield f"{line} -> {verdict_words(tree, node)} ({support_words(tree, node)})"
    yield from tree_remarks(tree)


def tree_remarks(tree: "Tree") -> Iterator[str]:
    if tree.divides_rows:
        yield (
            "A missing value, or anything else that no branch names, follows every branch in "
            "proportion to its rows."
        )
    yield from _footnotes(tree, "leaf")


def _footnotes(model: "Model", part: str) -> Iterator[str]:
    if any(
        names_the_others(model.schema, selector)
        for complex_ in getattr(model, "complexes", ())
        for selector in complex_
        if part == "rule" or len(complex_) > 1
    ):
        yield ANYTHING_BUT
    if not model.stakes.are_equal:
        yield f"Each {part} predicts the class of least expected cost, not always its commonest."
        yield from _cost_words(model)
    yield from map(printable, model.notes)


def _cost_words(model: "Model", most: int = 6) -> Iterator[str]:
    """What mistakes cost, with any class weights, if a few cases say it all."""
    labels = model.schema.classes
    if len(labels) > most:
        return
    costs = model.stakes.expected_costs(np.eye(len(labels)))
    listed = [
        f"{costs[true, said]:.4g} for {as_text(labels[true])} predicted {as_text(labels[said])}"
        for true, said in np.argwhere(costs != 1 - np.eye(len(labels)))
    ]
    if 0 < len(listed) <= most:
        rest = "; 1 for any other mistake" * bool(
            (costs == 1)[~np.eye(len(labels), dtype=bool)].any()
        )
        yield f"Costs: {'; '.join(listed)}{rest}."


def branch_words(tree: "Tree", node: int, depth: int) -> list[tuple[int, int, str]]:
    """A node's children with their wording, the first to be printed last."""
    first, complex_ = (
        tree.nodes[node]["first_child"],
        tree.complexes[node] if tree.complexes else (),
    )
    if n_conditions(complex_) > 1 or (complex_ and _leaves_several(tree, complex_[0])):
        return [
            (first + 1, depth, "otherwise"),
            (first, depth, complex_words(tree.schema, complex_)),
        ]
    selectors = list(complex_ or tree.branches(node))
    column = tree.schema.columns[selectors[0].column]
    children = list(enumerate(selectors + [one.opposite(column) for one in complex_], first))
    pair = column.kind == "nominal" and len(children) == 2
    if pair:  # "anything else" reads best after the side that names its values
        children.sort(key=lambda child: child[1].gap)
    shorter_first = pair and len(children[0][1].levels or ()) <= len(children[1][1].levels or ())
    return [
        (child, depth, selector.words(column, last_resort=shorter_first and selector.gap))
        for child, selector in reversed(children)
    ]


def _leaves_several(tree: "Tree", selector: Selector) -> bool:
    levels = tree.schema.columns[selector.column].levels
    return selector.levels is not None and len(levels) > len(selector.levels) + 1


def verdict_words(model: "Model", part: int) -> str:
    classes = model.schema.classes
    return as_text(classes[model.verdicts[part]]) if classes else _mean(model, part)


def support_words(
    model: "Model", part: int, accuracy: str = "", n_shown: int = _CLASSES_SHOWN
) -> str:
    rows = counted(model.weights[part], "row") + accuracy
    classes = model.schema.classes
    if not classes:
        return rows
    verdict, counts = model.verdicts[part], model.totals[part]
    if counts[verdict] == model.weights[part]:
        return rows
    present = np.flatnonzero(counts).tolist()
    present.sort(key=lambda label: (label != verdict, -counts[label]))
    shown = [f"{amount(counts[at])} {as_text(classes[at])}" for at in present[:n_shown]]
    if len(present) > n_shown:
        shown.append(f"{amount(counts[present[n_shown:]].sum())} other")
    return f"{rows}: {', '.join(shown)}"


def _mean(model: "Model", part: int) -> str:
    """Six digits, and more if the target varies little for its size."""
    mean, spread = float(model.verdicts[part]), math.sqrt(model.overall[SQUARES] / model.n_rows)
    extra = math.log10(abs(mean)) - math.log10(spread) if abs(mean) > spread > 0 else 0
    return repr(float(f"{mean:.{6 + int(extra)}g}") if spread else mean).removesuffix(".0")


def counted(number: float, noun: str) -> str:
    text = amount(number)
    return f"{text} {noun}" if text == "1" else f"{text} {noun}s"


def amount(number: float) -> str:
    return f"{number:.1g}" if 0 < number < 0.01 else f"{number:.2f}".rstrip("0").rstrip(".")
