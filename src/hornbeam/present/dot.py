"""Any model in Graphviz's DOT language."""

from collections.abc import Iterator
from typing import Any

from hornbeam.model.file import model_of
from hornbeam.present.colours import Colours
from hornbeam.present.diagram import Diagram
from hornbeam.present.lettering import wrap

_ROOM, _CAPTION_ROOM = 260, 700


def to_dot(model: Any) -> str:
    """The boxes and words of `to_svg`, for Graphviz to lay out."""
    diagram = Diagram(model_of(model))
    lines = [
        f"graph [rankdir=LR, ordering=out, fontname=Helvetica, labeljust=l, "
        f"label={_label(diagram.title, *diagram.remarks, room=_CAPTION_ROOM)}]",
        'node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica]',
        "edge [arrowhead=none, fontname=Helvetica]",
        *_statements(diagram),
    ]
    return "digraph model {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _statements(diagram: Diagram) -> Iterator[str]:
    colours, n_rows = Colours(diagram.model), diagram.model.n_rows or 1
    for at, box in enumerate(diagram.boxes):
        fill = f', fillcolor="{colours.of(box)}40"' if box.verdict else ""
        yield f"n{at} [label={_label(box.verdict, box.support)}{fill}]"
        if at:
            pen = f'penwidth={1 + 9 * box.rows / n_rows:.2f}, color="{colours.of(box)}80"'
            yield f"n{box.parent} -> n{at} [label={_label(box.words)}, {pen}]"


def _label(*texts: str, room: float = _ROOM) -> str:
    """Graphviz reads entities and backslashes in a label, and limits the length of one string."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    lines = (line.translate(escapes) for text in texts for line in wrap(text, room))
    return " + ".join(f'"{line}\\l"' for line in lines)
