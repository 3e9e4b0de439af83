"""The one gate from a user's table to floats that kernels can read."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.data.columns import encode_column, learn_column
from hornbeam.data.frames import Frame, default_name, open_frame
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import take
from hornbeam.errors import DataError, OptionError, UnseenWarning

Categorical: TypeAlias = Collection[str | int] | Literal["all"] | str | int | None

MOST_COLUMNS = 100_000
_NOT_ENCODED = np.empty(0)


class Table(NamedTuple):
    """Encoded columns, each float32 or float64. Floats that a user passed are not copied."""

    columns: Sequence[Floats] | Floats  # a list, or the transpose of a matrix
    n_rows: int

    def take(self, rows: Ints) -> "Table":
        if isinstance(self.columns, np.ndarray):
            return Table(self.columns.T.take(rows, axis=0).T, len(rows))
        return Table([column.take(rows) for column in self.columns], len(rows))

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        """The float64 value of each pair of a column and a row, or several rows."""
        if isinstance(self.columns, np.ndarray):
            return self.columns[columns, rows].astype(np.float64)
        found = np.empty(rows.shape)
        for column, at in group_positions(columns):
            found[..., at] = self.columns[column][rows[..., at]]
        return found

    def flat(self, wanted: list[int], start: int, n_rows: int) -> tuple[Floats, Ints, int]:
        """Some rows, for a kernel: a value is `cells[offsets[column] + row * stride]`."""
        columns = self.columns
        if isinstance(columns, np.ndarray) and columns.flags.forc and columns.flags.aligned:
            step, stride = (1, len(columns)) if columns.flags.f_contiguous else (self.n_rows, 1)
            cells = columns.ravel("K")[start * stride :]
            offsets = np.arange(0, len(columns) * step, step)
        else:
            parts = [columns[column][start : start + n_rows] for column in wanted]
            cells, stride = np.concatenate(parts) if parts else np.empty(0), 1
            offsets = np.zeros(len(columns), np.int64)
            offsets[wanted] = np.arange(0, len(cells), n_rows)
        cells.setflags(write=False)  # one compiled variant serves read-only input too
        return cells, offsets, stride


def group_positions(keys: Ints) -> list[tuple[int, Ints]]:
    """Each distinct key, with the positions at which it stands."""
    order = keys.argsort(kind="stable")
    bounds = [0, *(np.flatnonzero(np.diff(keys[order])) + 1).tolist(), len(keys)]
    groups = (order[start:stop] for start, stop in pairwise(bounds))
    return [(int(keys[group[0]]), group) for group in groups if len(group)]


def learn_table(
    frame: Frame, categorical: Categorical, rows: Ints | None
) -> tuple[tuple[Column, ...], Table]:
    """Decide how each column is treated, from the given rows or all of them, and encode it."""
    if frame.n_columns > MOST_COLUMNS:
        raise DataError(f"the table has {frame.n_columns:,} columns; the limit is {MOST_COLUMNS:,}")
    names = frame.names or tuple(map(default_name, range(frame.n_columns)))
    nominal = _categorical_names(names, categorical)
    if frame.matrix is not None and not nominal:
        width: Literal[32, 64] = 32 if frame.matrix.itemsize == 4 else 64
        table = Table(frame.matrix.T, frame.n_rows)
        columns = tuple(Column(name, "number", width=width) for name in names)
        return columns, table if rows is None else table.take(rows)
    learnt = []
    for position, name in enumerate(names):
        values = frame.values(position)
        values = values if rows is None else take(values, rows)
        learnt.append(learn_column(name, values, name in nominal))
    encoded = [values for _, values in learnt]
    return tuple(column for column, _ in learnt), Table(encoded, len(encoded[0]))


def encode_table(schema: Schema, data: Any, wanted: Sequence[int] | Array) -> Table:
    """Encode new rows as the training rows were. Columns that are not wanted are left empty."""
    table, unseen = encode_quietly(schema, data, wanted)
    warn_of_unseen(unseen)
    return table


def warn_of_unseen(counts: Mapping[str, int]) -> None:
    if counts:
        warnings.warn(UnseenWarning(dict(counts)), stacklevel=5)


def encode_quietly(
    schema: Schema, data: Any, wanted: Sequence[int] | Array
) -> tuple[Table, dict[str, int]]:
    """The same, with the counts of values never seen in place of a warning."""
    frame = open_frame(data)
    positions = match_columns(schema, frame)
    matrix = frame.matrix
    if (
        matrix is not None
        and positions is None
        and 8 * matrix.itemsize <= (schema.number_width or 0)
    ):
        return Table(matrix.T, frame.n_rows), {}
    columns: list[Floats] = [_NOT_ENCODED] * len(schema.columns)
    unseen = {}
    for index in wanted:
        column = schema.columns[index]
        values = frame.values(index if positions is None else positions[index])
        columns[index], count = encode_column(column, values)
        if count:
            unseen[column.name] = count
    return Table(columns, frame.n_rows), unseen


def _categorical_names(names: Sequence[str], categorical: Categorical) -> Collection[str]:
    if categorical is None:
        return ()
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        if categorical == "all":
            return set(names)
        categorical = [categorical]
    return {names[at] for at in find_columns(names, categorical, "categorical")}


def find_columns(names: Sequence[str], keys: Iterable[object], option: str) -> Iterator[int]:
    """The columns that an option gives, each by name or else by position."""
    position = {name: at for at, name in enumerate(names)}
    for key in keys:
        if str(key) in position:
            yield position[str(key)]
        elif isinstance(key, int | np.integer) and type(key) is not bool and 0 <= key < len(names):
            yield int(key)
        else:
            raise OptionError(f"{option} names {key!r}, which is not a column of the table")


def match_columns(schema: Schema, frame: Frame) -> list[int] | None:
    """Where each of the schema's columns is in the frame. None: in the same place."""
    # pandas' labels 0, 1, 2 ... count as names when the other side has them in another order.
    if frame.numbered and schema.named and _are_numbers(schema.names, frame.n_columns):
        return [int(name) for name in schema.names]
    return match_names(schema, frame.names, frame.n_columns)


def match_names(schema: Schema, names: tuple[str, ...] | None, n_columns: int) -> list[int] | None:
    """The same, for a table of which only the heading is known."""
    if names is None or not schema.named:
        if names is not None and _are_numbers(names, len(schema.columns)):
            return sorted(range(n_columns), key=[*map(int, names)].__getitem__)
        if n_columns != len(schema.columns):
            raise DataError(
                f"X has {n_columns} features, but Hornbeam is expecting "
                f"{len(schema.columns)} features as input: unnamed columns match by position"
            )
        return None
    if names == schema.names:
        return None
    position = {name: at for at, name in enumerate(names)}
    missing = [name for name in schema.names if name not in position]
    if missing:
        raise DataError(f"the table lacks columns that the model needs: {listing(missing)}")
    return [position[name] for name in schema.names]


def _are_numbers(names: Sequence[str], count: int) -> bool:
    return "0" in names and set(names) == set(map(str, range(count)))


def listing(items: Sequence[object], most: int = 12) -> str:
    """A few names or labels, for a message."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + more
