"""A picture of a concept over two columns, with its answer for each instance."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from hornbeam.data.table import Table, listing
from hornbeam.errors import HornbeamError, OptionError, TooLargeError
from hornbeam.model.concepts.notation import constraint_text
from hornbeam.model.concepts.queries import landmarks, stretches
from hornbeam.model.conditions import as_text
from hornbeam.model.conjunction import ACCEPTED, Conjunction
from hornbeam.model.file import model_of
from hornbeam.model.version_space import VersionSpace
from hornbeam.present.lettering import room_for
from hornbeam.present.rendering import render
from hornbeam.threads import Team

MOST_VALUES = 40  # along a side

_MARGIN = 16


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
    left = room_for([second, *down], bold=True) + _MARGIN
    wide, caption = room_for([*across, *answers]), _caption(concept)
    right = left + max(wide * len(across), room_for([first], bold=True)) + _MARGIN
    return render(
        "grid.svg",
        width=max(right, room_for([caption])),
        left=left,
        wide=wide,
        first=first,
        second=second,
        across=across,
        down=down,
        answers=answers,
        caption=caption,
    )


def _caption(concept: Conjunction) -> str:
    label = as_text(concept.schema.classes[concept.positive])
    caption = f"Is {as_text(concept.schema.target)} {label}?"
    if len(concept.schema.columns) > 2:
        caption += f" Other columns {'are missing' if concept.specific is None else 'satisfy S'}."
    return caption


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
