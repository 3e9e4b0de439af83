"""Orange's `.tab`: a row of types and a row of roles under the names, or flags before them."""

import re

import numpy as np
import polars as pl

from hornbeam.errors import DataError
from hornbeam.read.delimited import Grid
from hornbeam.read.layout import blank_rows, data_rows, name_columns
from hornbeam.read.options import Kind, Reading, Sheet

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), "text"),
    **dict.fromkeys(("t", "time"), "datetime"),
}
_ROLES = r"((class|c|meta|m|ignore|i|weight|w|-dc\S*|[^\s=]+=\S*)( +|$))*+"
_FLAGGED = re.compile(r"(?!#)([cmiw]?)([CDST]?)([cmiw]?)#(.+)")


def read_orange(grid: Grid, reading: Reading) -> Sheet | None:
    """None if it declares nothing, and so is plain delimited text."""
    rows = [[cell or "" for cell in row] for row in grid.cells.head(3).rows()]
    if len(rows) == 3 and _are_declarations(*rows[1:]):
        (names, types, roles), start = rows, 3
    elif any(map(_FLAGGED.fullmatch, rows[0])):
        names, types, roles = map(list, zip(*map(_flags, rows[0]), strict=True))
        start = 1
    else:
        return None
    if not all(names):
        raise DataError(f"column {names.index('') + 1} has no name.")
    body = grid.take(np.flatnonzero(~blank_rows(grid)[start:]) + start)
    cells = data_rows(body, names, reading).select(pl.all().replace(["?", "~", "nan"], None))
    table = name_columns(names, cells, needed=names)
    declared = dict(zip(table.columns, types, strict=True))

    def having(*flags: str) -> list[str]:
        pairs = zip(declared, roles, strict=True)
        return [name for name, role in pairs if set(role.split()) & set(flags)]

    targets = having("class", "c")
    return Sheet(
        table,
        kinds={name: _KINDS.get(kind, "text") for name, kind in declared.items() if kind},
        levels={name: _values(kind) for name, kind in declared.items() if " " in kind},
        target=targets[0] if targets else None,
        weight=min(having("weight", "w"), default=None),
        aside=[*having("meta", "m", "ignore", "i"), *targets[1:]],
    )


def _are_declarations(types: list[str], roles: list[str]) -> bool:
    typed = all(not cell or cell in _KINDS or " " in cell for cell in types)
    return typed and any(types) and all(re.fullmatch(_ROLES, cell) for cell in roles)


def _flags(cell: str) -> tuple[str, str, str]:
    """The name, type and role in a header of one row, such as cD#species."""
    match = _FLAGGED.fullmatch(cell)
    return (match[4], match[2].lower(), match[1] or match[3]) if match else (cell, "", "")


def _values(listed: str) -> list[str]:
    return list(
        dict.fromkeys(value.replace("\\ ", " ") for value in re.split(r"(?<!\\) +", listed))
    )
