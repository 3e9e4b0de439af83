"""Pictures in SVG: a version space as a lattice, and a concept over two columns as a grid."""

import html
import unicodedata
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from hornbeam.data.table import Table, listing
from hornbeam.errors import HornbeamError, OptionError, TooLargeError
from hornbeam.model.concepts.constraints import Conjunct, is_within
from hornbeam.model.concepts.notation import bracketed, constraint_text, notation
from hornbeam.model.concepts.queries import landmarks, stretches
from hornbeam.model.conditions import as_text
from hornbeam.model.conjunction import ACCEPTED, Conjunction
from hornbeam.model.file import model_of
from hornbeam.model.version_space import VersionSpace
from hornbeam.threads import Team

MOST_MEMBERS = 64
MOST_VALUES = 40  # along a side of the grid

_LETTER, _BOX, _RISE, _MARGIN = 8, 28, 76, 16
_GREEN, _AMBER, _BLUE, _GREY = "#bfe5c4", "#fdeab0", "#c9def7", "#f3f3f3"
_FILLS = {"yes": _GREEN, "undecided": _AMBER, "no": _GREY}


def lattice_svg(model: Any) -> str:
    """Every member, from S at the top to G, with a line to each that is a step more general."""
    space = model_of(model)
    if not isinstance(space, VersionSpace):
        raise HornbeamError(f"only a version space has a lattice, not a {space.learner} model")
    members = space.first_members(MOST_MEMBERS + 1)
    if len(members) > MOST_MEMBERS:
        raise TooLargeError(f"a lattice is drawn for up to {MOST_MEMBERS} hypotheses: add rows")
    steps, layers = _order(members)
    tags = [
        "S" * (at == 0) + "G" * all(low != at for low, _ in steps) for at in range(len(members))
    ]
    texts = [
        f"{' = '.join(tag)}{': ' * bool(tag)}{notation(space.schema, member)}"
        for tag, member in zip(tags, members, strict=True)
    ]
    names, box = bracketed(list(map(as_text, space.schema.names))), _width(texts)
    width = max(max(map(len, layers)) * (box + _MARGIN), _width([names])) + _MARGIN
    places = {
        at: (width / 2 + (place - (len(layer) - 1) / 2) * (box + _MARGIN), 60 + depth * _RISE)
        for depth, layer in enumerate(layers)
        for place, at in enumerate(layer)
    }
    shapes = [_text(width / 2, 22, names), *(_line(places[a], places[b]) for a, b in steps)]
    for at, (x, y) in places.items():
        fill = _GREEN if "S" in tags[at] else _BLUE if tags[at] else _GREY
        shapes.append(_cell(x, y, box, fill, texts[at]))
    return _svg(width, 16 + len(layers) * _RISE, "The version space, from S to G", shapes)


def _order(members: list[Conjunct]) -> tuple[list[tuple[int, int]], list[list[int]]]:
    """The pairs with no member between them, and the members by their longest way from S."""
    below = [
        {at for at, other in enumerate(members) if other != one and is_within(other, one)}
        for one in members
    ]
    steps, depths = [], dict[int, int]()
    for at in sorted(range(len(members)), key=lambda at: len(below[at])):
        steps += [(low, at) for low in below[at].difference(*(below[low] for low in below[at]))]
        depths[at] = max((depths[low] + 1 for low in below[at]), default=0)
    layers = range(max(depths.values()) + 1)
    return steps, [[at for at in sorted(depths) if depths[at] == depth] for depth in layers]


def grid_svg(model: Any, columns: Sequence[str] | None = None) -> str:
    """The answer for each instance over two columns: the first across, the second down.

    Other columns are taken to satisfy S. By default, the two of the table, or the two of S.
    """
    concept = model_of(model)
    if not isinstance(concept, Conjunction):
        raise HornbeamError(f"only a conjunction has a grid, not a {concept.learner} model")
    pair = _two_columns(concept, columns)
    (across, xs), (down, ys) = (_axis(concept, at) for at in pair)
    answers = _answers(concept, pair, list(product(xs, ys)))
    first, second = (as_text(concept.schema.names[at]) for at in pair)
    left, cell = _width([second, *down]) + _MARGIN, _width([*across, *answers])
    shapes = [_text(left + cell * len(xs) / 2, 22, first, "bold")]
    shapes.append(_text(left / 2, 50, second, "bold"))
    shapes += [_text(left + (i + 0.5) * cell, 50, text) for i, text in enumerate(across)]
    shapes += [_text(left / 2, 80 + j * _BOX, text) for j, text in enumerate(down)]
    for (i, j), answer in zip(product(range(len(xs)), range(len(ys))), answers, strict=True):
        shapes.append(_cell(left + (i + 0.5) * cell, 80 + j * _BOX, cell, _FILLS[answer], answer))
    label = as_text(concept.schema.classes[concept.positive])
    caption = f"Is {as_text(concept.schema.target)} {label}?"
    if len(concept.schema.columns) > 2:
        caption += f" Other columns {'are missing' if concept.specific is None else 'satisfy S'}."
    width = max(left + max(cell * len(xs), _width([first])) + _MARGIN, _width([caption]))
    shapes.append(_text(width / 2, 88 + len(ys) * _BOX, caption))
    return _svg(width, 108 + len(ys) * _BOX, caption, shapes)


def _two_columns(concept: Conjunction, columns: Sequence[str] | None) -> list[int]:
    names = concept.schema.names
    if columns is None:
        columns = names if len(names) == 2 else list(concept.specific or ())
    found = [names.index(name) for name in columns if name in names]
    if isinstance(columns, str) or len(columns) != 2 or len(set(found)) != 2:
        raise OptionError(f"a grid needs the names of two columns, from {listing(names)}")
    return found


def _axis(concept: Conjunction, at: int) -> tuple[list[str], list[float]]:
    """The headings along one side, and a value for each."""
    column = concept.schema.columns[at]
    if isinstance(concept, VersionSpace):
        marks = landmarks(concept.choices, at)
    else:
        own = [one for one in concept.constraints or () if one.column == at]
        marks = sorted({end for one in own for end in (one.low, one.high)})
    parts = stretches(column, at, marks)
    if not 0 < len(parts) <= MOST_VALUES:
        raise TooLargeError(
            f"a grid is drawn for 1 to {MOST_VALUES} values a side, but {column.name!r} "
            f"has {len(parts):,}"
        )
    return [constraint_text(column, part) for part, _ in parts], [value for _, value in parts]


def _answers(concept: Conjunction, pair: list[int], cells: list[tuple[float, float]]) -> list[str]:
    columns = np.full((len(concept.schema.columns), len(cells)), np.nan)
    for one in concept.constraints or ():
        columns[one.column] = one.low
    columns[pair] = np.array(cells).T
    arrivals = concept.arrivals(Table(columns, len(cells)), Team())
    if isinstance(concept, VersionSpace):
        return list(map(str, concept.statuses(arrivals)))
    return ["yes" if part == ACCEPTED else "no" for part in arrivals.leaves]


def _width(texts: Sequence[str]) -> float:
    """Room for the longest, in a font of fixed width."""
    wide = (sum(unicodedata.east_asian_width(char) in "WF" for char in text) for text in texts)
    return _LETTER * max(len(text) + extra for text, extra in zip(texts, wide, strict=True)) + 20


def _text(x: float, y: float, text: str, weight: str = "normal") -> str:
    # Some renderers do not pass these on from the root.
    style = f'font-family="monospace" font-size="13" font-weight="{weight}" text-anchor="middle"'
    return f'<text x="{x:g}" y="{y + 4:g}" {style}>{html.escape(text)}</text>'


def _cell(x: float, y: float, width: float, fill: str, text: str) -> str:
    corner = f'x="{x - width / 2:g}" y="{y - _BOX / 2:g}"'
    box = f'<rect {corner} width="{width:g}" height="{_BOX}" fill="{fill}" stroke="#666"/>'
    return box + _text(x, y, text)


def _line(start: tuple[float, float], end: tuple[float, float]) -> str:
    path = f"M{start[0]:g} {start[1] + _BOX / 2:g}L{end[0]:g} {end[1] - _BOX / 2:g}"
    return f'<path d="{path}" stroke="#666"/>'


def _svg(width: float, height: float, title: str, shapes: list[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" role="img"><title>{html.escape(title)}</title>'
        f'<rect width="{width:g}" height="{height:g}" fill="white"/>'
    )
    return "\n".join([head, *shapes, "</svg>\n"])
