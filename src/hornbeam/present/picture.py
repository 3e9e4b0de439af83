"""Any model as an SVG picture."""

import math
from collections.abc import Collection
from numbers import Integral
from typing import Any

from hornbeam.errors import OptionError
from hornbeam.model.base import Model
from hornbeam.model.file import model_of
from hornbeam.present.case import Walker
from hornbeam.present.colours import GREY, Colours
from hornbeam.present.diagram import Diagram
from hornbeam.present.layout import GUTTER, INDENT, RADIUS, Layout
from hornbeam.present.lettering import width, wrap
from hornbeam.present.rendering import render

_LEAVES_IN_NOTEBOOK = 40
_MARGIN, _LEAST_WIDTH, _WIDEST_TEXT = 16, 480, 900


def to_svg(model: Any, row: Any = None, *, max_leaves: int | None = None) -> str:
    """The picture of a model, with the path of `row` marked, if one is given.

    `max_leaves` folds a tree's branches of fewest rows, though never those on the row's path.
    """
    if max_leaves is not None and not (isinstance(max_leaves, Integral) and max_leaves > 0):
        raise OptionError(f"max_leaves must be a whole number from 1, not {max_leaves!r}")
    diagram = Diagram(model_of(model))
    path = set() if row is None else _path(diagram, row)
    parts = drawing(diagram, diagram.folded(max_leaves or math.inf) - path, path)
    room = min(max(parts["layout"].width, _LEAST_WIDTH), _WIDEST_TEXT)
    return render(
        "picture.svg",
        **parts,
        margin=_MARGIN,
        width=max(parts["layout"].width, room) + 2 * _MARGIN,
        title=wrap(diagram.title, room * 0.85),  # it is bold
        keys=_keys(parts["colours"].legend, room),
        remarks=[line for remark in diagram.remarks for line in wrap(remark, room)],
    )


def drawing(
    diagram: Diagram, folded: Collection[int] = (), path: Collection[int] = ()
) -> dict[str, Any]:
    """What the template of the boxes and edges needs."""
    return {
        "diagram": diagram,
        "layout": Layout(diagram, folded),
        "colours": Colours(diagram.model),
        "folded": folded,
        "path": path,
        "gutter": GUTTER,
        "indent": INDENT,
        "radius": RADIUS,
        "grey": GREY,
    }


def notebook_bundle(model: Model) -> dict[str, str]:
    """HTML lets a wide picture scroll, where a plain image would shrink."""
    svg = to_svg(model, max_leaves=_LEAVES_IN_NOTEBOOK)
    return {"image/svg+xml": svg, "text/html": f'<div style="overflow:auto">{svg}</div>'}


def _path(diagram: Diagram, row: Any) -> set[int]:
    parts = Walker(diagram.model).parts_reached(row)
    ends = (at for at, box in enumerate(diagram.boxes) if box.part in parts)
    return {at for end in ends for at in diagram.way_to(end)}


def _keys(legend: list[tuple[str, str]], room: float) -> list[tuple[float, int, str, str]]:
    """The legend, flowed into lines: the x, line, colour and text of each piece."""
    keys, x, line = [], 0.0, 0
    for colour, label in legend:
        for at, text in enumerate(wrap(label, room - 20)):
            if x and (at or x + width(text) + 20 > room):
                x, line = 0.0, line + 1
            keys.append((x, line, "none" if at else colour, text))
            x += width(text) + 30
    return keys
