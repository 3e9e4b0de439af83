"""Reads a file by a model's schema, a part at a time. No row's reading depends on another."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from hornbeam.data.schema import Column, Schema, Spelling
from hornbeam.data.table import listing
from hornbeam.errors import DataError
from hornbeam.read import cells, delimited, files, layout, numbers, parquet, words
from hornbeam.read.cells import CONVENTIONS
from hornbeam.read.delimited import Grid
from hornbeam.read.limits import MOST_ROW_BYTES, refuse_above
from hornbeam.read.options import CellError, Reading, Sheet
from hornbeam.read.pieces import Piece
from hornbeam.read.source import Place, Source, decode, opened

_BLOCK = 1 << 22
_BYTES_A_COLUMN = 1 << 13  # in a block at least, as each column of it has a fixed cost
# A quote opens a cell only at its start. Elsewhere it is an inch mark.
_WHOLE_ROWS = re.compile(
    rb"""(?: (?: [^"\r\n]++ | (?<=[^\r\n,;\t| ])" | "(?:[^"]++|"")*+" )*+ (?:\r\n?|\n) )*+""",
    re.VERBOSE,
)


def read_batches(
    path: Place, schema: Schema, used: Collection[str], reading: Reading
) -> Iterator[pl.DataFrame]:
    """Columns that are not `used` stay as they are. The target may be among the used.

    A `Piece` may have no rows, since it is not the whole table.
    """
    piece = path if isinstance(path, Piece) else Piece(Path(path), {})
    reading = replace(reading, missing=(*schema.spelling.missing, *reading.missing))
    columns = {column.name: column for column in (*schema.columns, _target_column(schema))}
    wanted, n_rows = {name: columns[name] for name in used}, 0
    with opened(path) as source:
        try:
            for sheet in map(piece.completed, _sheets(source, piece.rows, schema, reading)):
                if sheet.cells.height:
                    yield _typed(sheet, schema, wanted, reading)
                n_rows += sheet.cells.height
        except CellError as error:
            row = error.row + n_rows + (piece.rows.start if piece.rows else 0)
            raise CellError(row, re.sub(r"(?<=--skip-row )\d+", str(row), error.rest)) from None
        if n_rows == 0 and piece is not path:
            raise DataError("it has no rows.")


def _target_column(schema: Schema) -> Column:
    return Column(schema.target, "nominal" if schema.classes else "number", schema.classes)


def _sheets(
    source: Source, span: range | None, schema: Schema, reading: Reading
) -> Iterator[Sheet]:
    if parquet.is_parquet(source):
        for part in parquet.read_parts(source.plain_file or source.read(), span):
            yield Sheet(part, typed=True)
        return
    streams = source.suffix not in files.DECLARING_SUFFIXES and files.is_text(source)
    if streams and not reading.skip_rows and reading.sheet is None:
        grids = _grids(source.stream, schema, reading)
    elif isinstance(found := files.read_grid(source, reading), Sheet):
        yield found
        return
    else:
        grids = iter([found])
    first, separator = next(grids)
    names, start = _header(first, schema, reading)
    body = first.take(np.arange(start, first.cells.height))
    labels = _labels(names, schema)
    for grid, _ in chain([(body, separator)], grids):
        if len(names) > 1 and grid.lengths is not None:  # an empty line is no row, but ",," is one
            grid = grid.take(np.flatnonzero((grid.lengths > 1) | ~layout.blank_rows(grid)))
        grid = layout.without_repeats(delimited.widened(grid, len(names)), names, reading)
        rows = layout.data_rows(grid, names, reading)[:, list(labels)]
        table = layout.name_columns(list(labels.values()), rows, schema.names)
        yield Sheet(table, separator=separator)


def _labels(names: list[str], schema: Schema) -> dict[int, str]:
    """The columns to read, by position. An unnamed one has the name that training gave it."""
    known = {*schema.names, schema.target}
    labels = {0: " "}  # row labels: a space keeps the column even where a part has it blank
    for at, name in enumerate(names):
        if name or layout.default_name(at) in known:
            labels[at] = name or layout.default_name(at)
    return labels


def _grids(stream: BinaryIO, schema: Schema, reading: Reading) -> Iterator[tuple[Grid, str]]:
    size = max(_BLOCK, min(_BYTES_A_COLUMN * len(schema.columns), MOST_ROW_BYTES // 2))
    texts, skipped = map(decode, _blocks(stream, size)), reading.skip_lines or 0
    top = delimited.without_lines(next(texts), skipped)
    if not top.strip():
        raise DataError("the file is empty.")
    # Under a lone name, a space or a comma is part of the value.
    lone = (top.partition("\n")[0].strip(' "'),) == schema.names
    dialect, line = delimited.Dialect("\t") if lone else delimited.sniff(top), skipped + 1
    for text in chain([top], texts):
        yield delimited.split(text, dialect, line), dialect.separator
        line += text.count("\n") + 1


def _blocks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """Whole rows, less the last line end. The last row with text waits for the last block."""
    held = b""
    while block := stream.read(size):
        held += block
        refuse_above(MOST_ROW_BYTES, len(held), "bytes without the end of a row")
        rows = _whole_rows(held.rstrip(b"\r\n \x1a")) if len(block) == size else b""
        if rows and not rows.isspace():
            yield rows.removesuffix(b"\n").removesuffix(b"\r")
            held = held[len(rows) :]
    yield held.rstrip(b"\r\n \x1a")


def _whole_rows(data: bytes) -> bytes:
    if b'"' not in data:
        end = data.rfind(b"\n") + 1
        return data[: max(end, data.rfind(b"\r", end) + 1)]
    found = _WHOLE_ROWS.match(data)
    return found[0] if found else b""


def _header(grid: Grid, schema: Schema, reading: Reading) -> tuple[list[str], int]:
    """The names, and the first row of data. The header has the most of the model's names."""
    keys = set(map(words.spelling_key, (*schema.names, schema.target))) - {""}
    hits: list[int] = []
    for row in grid.cells.head(50).iter_rows():
        hits.append(len(keys.intersection(words.spelling_key(cell) for cell in row if cell)))
        if hits[-1] >= max(len(keys) - 1, 2):  # all but the target
            break
    header, top = reading.header, int(layout.blank_rows(grid).argmin())
    if header is None and not any(hits) and not schema.named:
        header = layout.has_header(grid.cells[top : top + 200])
    elif header is None:
        header = any(hits) or not _is_numbered(schema)
    at = int(np.argmax(hits)) if header and any(hits) else top
    width = layout.own_width(grid.take(np.arange(at, grid.cells.height)), header=header)
    if header and (any(hits) or (schema.named and not _is_numbered(schema))):
        return [cell or "" for cell in grid.cells.row(at)][:width], at + 1
    return _names_by_position(schema, width), at + header


def _is_numbered(schema: Schema) -> bool:
    """Whether the training file had no header."""
    names = (*schema.names, schema.target)
    return all(re.fullmatch(r"column_[1-9][0-9]{0,5}", name) for name in names)


def _names_by_position(schema: Schema, width: int) -> list[str]:
    """The columns as the training file had them, with or without the target."""
    names = [*schema.names, schema.target]
    if _is_numbered(schema):
        n_columns = max(width, *(int(name.removeprefix("column_")) for name in names))
        names = list(map(layout.default_name, range(n_columns)))
    if width == len(names) - 1 and schema.target in names:
        names.remove(schema.target)
    if width != len(names):
        raise DataError(
            f"it has no header and {width} columns, but the model has {listing(schema.names)}"
        )
    return names


def _typed(
    sheet: Sheet, schema: Schema, wanted: Mapping[str, Column], reading: Reading
) -> pl.DataFrame:
    known = {*schema.names, schema.target}
    alike = words.respellings(sheet.cells.columns, known.difference(sheet.cells.columns))
    alike = alike if len(set(alike.values())) == len(alike) else {}
    table = {
        alike.get(each.name, each.name): each for each in sheet.cells if each.name not in known
    }
    table |= {each.name: each for each in sheet.cells if each.name in known}

    def convert(column: pl.Series) -> pl.Series:
        about, column = wanted[column.name[1:]], cells.without_missing(column, reading)
        if about.has_levels or column.dtype != pl.String:
            return _as_known(column, about, reading, typed=sheet.typed)
        if about.kind == "number":
            return _numbers(column, schema.spelling, sheet.separator, reading)
        parsed = cells.convert(column, "datetime", sheet.separator)
        return _settled(parsed, reading.dates, schema.spelling.dates)

    names = [name for name in wanted if name in table]
    table |= zip(
        names, cells.each_column(convert, (table[name].alias(name) for name in names)), strict=True
    )
    if not schema.named and not known.issuperset(set(table) - {" "}):  # by position
        return pl.DataFrame({name: each for name, each in table.items() if name != schema.target})
    return pl.DataFrame(table)


def _numbers(column: pl.Series, spelling: Spelling, separator: str, reading: Reading) -> pl.Series:
    mark = reading.decimal or spelling.decimal or ("." if separator == "," else None)
    like = numbers.separator_like(separator, mark)
    if (unit := dict(spelling.units).get(column.name[1:])) is not None:
        parsed = cells.force_numbers(column, unit, like, reading.notify)
    else:
        parsed = cells.convert(column, "number", like)
    if parsed.readings.first is parsed.readings.second:
        return parsed.readings.first
    if mark == separator == "," and not reading.decimal:
        # Between commas 1.250 is usually a fraction, though in training it was not.
        parsed.refuse_doubts(column.str.contains(".", literal=True))
    return _settled(parsed, reading.decimal, mark)


def _settled(parsed: cells.Parsed, given: str | None, learnt: str | None) -> pl.Series:
    choice = given or learnt
    side = None if choice is None else CONVENTIONS[parsed.option].index(choice)
    return parsed.settled(side, firm=bool(given))


def _as_known(column: pl.Series, about: Column, reading: Reading, *, typed: bool) -> pl.Series:
    """Text in the model's spelling. A word for a gap is one, unless the model knows it."""
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    known, text = (
        {level for level in about.levels if isinstance(level, str)},
        column.cast(pl.String),
    )
    if text.has_nulls() and not all(map(str.strip, known)):
        reading.notify(
            f"blank cells in {about.name!r} are gaps, though blank text was a value in training"
        )
    distinct = text.unique().drop_nulls()
    changes: dict[str, str | None] = dict(words.respellings(distinct, known))
    if not typed:
        gaps = words.without_gaps(distinct).is_null() if known else words.is_gap(distinct)
        changes |= {word: None for word in distinct.filter(gaps) if word not in known}
    return text.replace(changes) if changes else column
