"""Any model as a tree of boxes, in the words of its printed text. Rules hang from one root."""

import heapq
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.model import outline
from hornbeam.model.base import Model
from hornbeam.model.conditions import complex_words
from hornbeam.model.conjunction import ACCEPTED, REJECTED, Conjunction
from hornbeam.model.nodes import LEAF
from hornbeam.model.rules import Rules
from hornbeam.model.tree import Tree
from hornbeam.model.version_space import VersionSpace
from hornbeam.text import printable

ROOT = -1  # the parent of the root, and the part of a root that stands for all rows


class Box(NamedTuple):
    part: int  # of the model
    parent: int  # a position among the boxes
    words: str  # on the edge that leads here
    rows: float
    totals: Floats
    support: str
    verdict: str = ""  # only a leaf has one


class Diagram:
    """Boxes are in the order of the printed text, so a parent comes before its children."""

    def __init__(self, model: Model) -> None:
        self.model, self.title = model, outline.headline(model)
        if isinstance(model, Tree):
            self.boxes, self.remarks = _tree_boxes(model), [*outline.tree_remarks(model)]
        elif isinstance(model, Rules):
            self.boxes, self.remarks = _rule_boxes(model), [*outline.rule_remarks(model)]
        else:
            assert isinstance(model, Conjunction)
            self.boxes, self.remarks = _concept_boxes(model), _concept_remarks(model)
        self.children: list[list[int]] = [[] for _ in self.boxes]
        self.n_leaves = [int(bool(box.verdict)) for box in self.boxes]
        for at, box in enumerate(self.boxes[1:], 1):
            self.children[box.parent].append(at)
        for at in range(len(self.boxes) - 1, 0, -1):
            self.n_leaves[self.boxes[at].parent] += self.n_leaves[at]

    def folded(self, most_ends: float) -> set[int]:
        """The boxes that stay shut when the large and shallow ones are opened first."""
        shut = {at for at, children in enumerate(self.children) if children}
        waiting, n_ends = [(0.0, 0, 1)], 1
        while waiting:
            _, at, depth = heapq.heappop(waiting)
            children = self.children[at]
            if children and (at == 0 or n_ends + len(children) - 1 <= most_ends):
                shut.remove(at)
                n_ends += len(children) - 1
                for child in children:
                    heapq.heappush(waiting, (-self.boxes[child].rows / depth**3, child, depth + 1))
        return shut

    def words_alone(self, at: int) -> str:
        """An edge's words for where its sibling is out of sight, so "otherwise" says too little."""
        box = self.boxes[at]
        last_resort = box.words == "otherwise" or box.words.endswith("is missing or anything else")
        pair = isinstance(self.model, Tree) and at and self.children[box.parent][1:] == [at]
        return f"not ({self.boxes[box.parent + 1].words})" if last_resort and pair else box.words

    def way_to(self, at: int) -> list[int]:
        """A box and its ancestors."""
        way = [at]
        while way[-1]:
            way.append(self.boxes[way[-1]].parent)
        return way


def _root(model: Model) -> Box:
    return Box(ROOT, ROOT, "", model.n_rows, model.overall, outline.counted(model.n_rows, "row"))


def _tree_boxes(tree: Tree) -> list[Box]:
    is_leaf = tree.nodes["column"] == LEAF
    boxes = [_root(tree)]
    waiting = [(0, 0, "always")] if is_leaf[0] else outline.branch_words(tree, 0, 0)
    above = [0]  # the latest box at each depth
    while waiting:
        node, depth, words = waiting.pop()
        above[depth + 1 :] = [len(boxes)]
        rows, support = float(tree.weights[node]), outline.support_words(tree, node)
        verdict = outline.verdict_words(tree, node) if is_leaf[node] else ""
        boxes.append(Box(int(node), above[depth], words, rows, tree.totals[node], support, verdict))
        waiting += [] if is_leaf[node] else outline.branch_words(tree, node, depth + 1)
    return boxes


def _rule_boxes(rules: Rules) -> list[Box]:
    def box(at: int) -> Box:
        words, support = outline.rule_words(rules, at), outline.rule_support(rules, at)
        verdict = outline.verdict_words(rules, at)
        return Box(at, 0, words, float(rules.weights[at]), rules.totals[at], support, verdict)

    return [_root(rules), *map(box, rules.deciding_parts)]


def _concept_boxes(concept: Conjunction) -> list[Box]:
    def box(part: int, words: str) -> Box:
        # A version space fits every row. Find-S may accept negatives, and keeps no count of them.
        known = isinstance(concept, VersionSpace)
        totals = concept.overall * concept.rates[part] if known else np.zeros(2)
        rows = float(totals.sum())
        support = outline.counted(rows, "row") if known else "rows not counted"
        return Box(part, 0, words, rows, totals, support, outline.verdict_words(concept, part))

    root = _root(concept)
    if not concept.complex:
        return [root, box(REJECTED if concept.complex is None else ACCEPTED, "always")]
    words = f"if {complex_words(concept.schema, concept.complex)}"
    return [root, box(ACCEPTED, words), box(REJECTED, "otherwise")]


def _concept_remarks(concept: Conjunction) -> list[str]:
    remarks = ["A missing value, or one never seen, passes no condition."]
    if isinstance(concept, VersionSpace):
        yes, no = (outline.verdict_words(concept, part) for part in (ACCEPTED, REJECTED))
        remarks.append(
            f"A row is {yes} if every hypothesis that fits accepts it. If they disagree, it is "
            f"predicted {no}."
        )
    return [*remarks, *map(printable, concept.notes)]
