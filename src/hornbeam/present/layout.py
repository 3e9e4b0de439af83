"""Lays a diagram out from left to right. Each subtree has a horizontal band to itself, and each
edge a gutter and a stretch for its words, so nothing can overlap."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from hornbeam.model.outline import counted
from hornbeam.present.diagram import Box, Diagram
from hornbeam.present.lettering import LINE, width, wrap

GUTTER, RADIUS, INDENT = 30, 14, 10
_THICKEST, _THINNEST, _SPACING = 24, 1.5, 5
_ROOM_IN_TREE, _ROOM_IN_LIST, _ROOM_IN_CARD = 160, 520, 230


@dataclass
class Shape:
    """An edge and the box at its end. The edge's level stretch starts at (x, y)."""

    words: list[str]
    verdict: list[str]
    support: list[str]  # in a leaf's card, or under the edge to any other box
    hidden: str  # what it says when it is folded
    thickness: float
    stretch: float = 0
    outlet: float = 0  # how far below its parent's middle the edge sets out
    x: float = 0
    y: float = 0

    @property
    def card_width(self) -> float:
        widths = [*(width(line, bold=True) for line in self.verdict), *map(width, self.support)]
        return math.ceil(max(110, *widths)) + 18

    @property
    def card_height(self) -> float:
        return LINE * (len(self.verdict) + len(self.support)) + 19

    @property
    def half_box(self) -> float:
        return self.card_height / 2 if self.verdict else RADIUS + LINE / 2

    @property
    def above(self) -> float:
        return max(self.thickness / 2 + LINE * len(self.words) + 3, self.half_box) + _SPACING

    @property
    def below(self) -> float:
        return max(self.thickness / 2 + LINE + 2, self.half_box) + _SPACING

    @property
    def needed_stretch(self) -> float:
        lines = self.words if self.verdict else self.words + self.support
        return math.ceil(max(map(width, lines))) + INDENT + 6

    @property
    def right(self) -> float:
        end = self.card_width if self.verdict else 2 * RADIUS + width(self.hidden) + 8
        return self.x + self.stretch + end


class Layout:
    """`shapes` has one for each box that no folded box hides."""

    def __init__(self, diagram: Diagram, folded: Collection[int] = ()) -> None:
        self._diagram = diagram
        self._room = _ROOM_IN_TREE if any(diagram.children[1:]) else _ROOM_IN_LIST
        self.shapes: dict[int, Shape] = {}
        self._children: dict[int, list[int]] = {}
        for at, box in enumerate(diagram.boxes):
            if at == 0 or (box.parent in self.shapes and box.parent not in folded):
                self.shapes[at] = self._shape(box, diagram.n_leaves[at])
                self._children[at] = [] if at in folded else diagram.children[at]
        self._place_across()
        self.height = self._place_down()
        self.width = max(shape.right for shape in self.shapes.values())

    def _shape(self, box: Box, n_leaves: int) -> Shape:
        thickness = max(_THICKEST * box.rows / (self._diagram.model.n_rows or 1), _THINNEST)
        # A long text gets longer lines, so that it does not become a tower.
        words = wrap(box.words, max(self._room, math.sqrt(4 * LINE * width(box.words))))
        if box.verdict:
            verdict, support = (wrap(text, _ROOM_IN_CARD) for text in (box.verdict, box.support))
            return Shape(words, verdict, support, "", thickness)
        return Shape(words, [], [counted(box.rows, "row")], f"+ {n_leaves:,} leaves", thickness)

    def _place_across(self) -> None:
        self.shapes[0].stretch = self.shapes[0].needed_stretch
        for at, parent in self.shapes.items():
            children = [self.shapes[child] for child in self._children[at]]
            stretch = max((child.needed_stretch for child in children), default=0)
            total, before = sum(child.thickness for child in children), 0.0
            for child in children:
                child.x, child.stretch = parent.x + parent.stretch + 2 * RADIUS + GUTTER, stretch
                child.outlet = (before + (child.thickness - total) / 2) * min(_THICKEST / total, 1)
                before += child.thickness

    def _place_down(self) -> float:
        """Returns the height. The report's script places boxes likewise when one is folded."""
        bands: dict[int, float] = {}
        for at, shape in reversed(self.shapes.items()):
            inner = sum(bands[child] for child in self._children[at])
            bands[at] = max(shape.above + shape.below, inner)
        tops = {0: 0.0}
        for at in self.shapes:
            top = tops[at]
            for child in self._children[at]:
                tops[child], top = top, top + bands[child]
        for at, shape in reversed(self.shapes.items()):
            ys = [self.shapes[child].y for child in self._children[at]] or [0]
            lowest = tops[at] + bands[at] - shape.below
            shape.y = min(max((ys[0] + ys[-1]) / 2, tops[at] + shape.above), lowest)
        return bands[0]
