"""Orange's `.tab`: under the names, a row of types and a row of roles."""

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
_ROLES = r"((class|c|meta|m|ignore|i|weight|w|-dc\S*|\S+=\S*)( +|$))*"


def is_orange(grid: Grid) -> bool:
    if grid.cells.height < 3:
        return False
    types, roles = grid.cells.row(1), grid.cells.row(2)
    typed = all(not cell or cell in _KINDS or " " in cell for cell in types)
    return typed and any(types) and all(re.fullmatch(_ROLES, cell or "") for cell in roles)


def read_orange(grid: Grid, reading: Reading) -> Sheet:
    names, types, roles = ([cell or "" for cell in grid.cells.row(at)] for at in range(3))
    if not all(names):
        raise DataError(f"column {names.index('') + 1} has no name.")
    body = grid.take(np.flatnonzero(~blank_rows(grid)[3:]) + 3)
    cells = data_rows(body, names, reading).select(pl.all().replace(["?", "~"], None))
    table = name_columns(names, cells, needed=names)
    declared = dict(zip(table.columns, types, strict=True))

    def having(*flags: str) -> list[str]:
        return [
            name
            for name, role in zip(declared, roles, strict=True)
            if set(role.split()) & set(flags)
        ]

    targets = having("class", "c")
    return Sheet(
        table,
        kinds={name: _KINDS.get(kind, "text") for name, kind in declared.items() if kind},
        levels={name: _values(kind) for name, kind in declared.items() if " " in kind},
        target=targets[0] if targets else None,
        weight=min(having("weight", "w"), default=None),
        aside=[*having("meta", "m", "ignore", "i"), *targets[1:]],
    )


def _values(listed: str) -> list[str]:
    return list(
        dict.fromkeys(value.replace("\\ ", " ") for value in re.split(r"(?<!\\) +", listed))
    )
