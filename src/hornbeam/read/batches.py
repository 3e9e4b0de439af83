"""Reads a file by a model's schema, a part at a time. No row's reading depends on another."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

import numpy as np
import polars as pl

from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import listing
from hornbeam.errors import DataError
from hornbeam.read import cells, delimited, files, layout, parquet, words
from hornbeam.read.cells import CONVENTIONS
from hornbeam.read.delimited import Grid
from hornbeam.read.limits import MOST_UNPACKED_BYTES, refuse_above
from hornbeam.read.options import CellError, Kind, Reading, Sheet
from hornbeam.read.source import Place, Source, decode, opened

_BLOCK = 1 << 22


def read_batches(
    path: Place, schema: Schema, used: Collection[str], reading: Reading
) -> Iterator[pl.DataFrame]:
    """Columns that are not `used` stay as they are. The target may be among the used."""
    reading = replace(reading, missing=(*schema.spelling.missing, *reading.missing))
    columns = {column.name: column for column in (*schema.columns, _target_column(schema))}
    wanted, n_rows = {name: columns[name] for name in used}, 0
    with opened(path) as source:
        try:
            for sheet in _sheets(source, schema, reading):
                if sheet.cells.height:
                    yield _typed(sheet, schema, wanted, reading)
                n_rows += sheet.cells.height
        except CellError as error:
            row = error.row + n_rows
            raise CellError(row, re.sub(r"(?<=--skip-row )\d+", str(row), error.rest)) from None
        if n_rows == 0:
            raise DataError("it has no rows.")


def _target_column(schema: Schema) -> Column:
    return Column(schema.target, "nominal" if schema.classes else "number", schema.classes)


def _sheets(source: Source, schema: Schema, reading: Reading) -> Iterator[Sheet]:
    if parquet.is_parquet(source):
        for part in parquet.read_parts(source.plain_file or source.read()):
            yield Sheet(part, typed=True)
        return
    streams = source.suffix not in files.DECLARING_SUFFIXES and files.is_text(source)
    if streams and not reading.skip_rows and reading.sheet is None:
        grids = _grids(source.stream, reading)
    elif isinstance(found := files.read_grid(source, reading), Sheet):
        yield found
        return
    else:
        grids = iter([found])
    first, separator = next(grids)
    names, start = _header(first, schema, reading)
    body = first.take(np.arange(start, first.cells.height))
    for grid, _ in chain([(body, separator)], grids):
        if len(names) > 1 and grid.lengths is not None:  # an empty line is no row, but ",," is one
            grid = grid.take(np.flatnonzero((grid.lengths > 1) | ~layout.blank_rows(grid)))
        rows = layout.data_rows(delimited.widened(grid, len(names)), names, reading)
        named = [at for at, name in enumerate(names) if name or at == 0]
        table = layout.name_columns(
            [names[at] or " " for at in named], rows[:, named], schema.names
        )
        yield Sheet(table, separator=separator)


def _grids(stream: BinaryIO, reading: Reading) -> Iterator[tuple[Grid, str]]:
    dialect, line, skipped = None, 1, reading.skip_lines or 0
    for block in _blocks(stream):
        text = decode(block)
        if dialect is None:
            text = "".join(text.split("\n", min(skipped, len(text)))[skipped:])
            dialect, line = delimited.sniff(text), skipped + 1
        if text.strip():
            yield delimited.split(text, dialect, line), dialect.separator
        line += text.count("\n") + 1
    if line == 1 or not text.strip():
        raise DataError("the file is empty.")


def _blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Whole rows, less the last line feed. A block ends outside quotes, before a row with text."""
    held = b""
    while block := stream.read(_BLOCK):
        held += block
        refuse_above(MOST_UNPACKED_BYTES // 8, len(held), "bytes without the end of a row")
        end = len(held) if len(block) == _BLOCK else 0
        for _ in range(100):
            end = held.rfind(b"\n", 0, len(held[:end].rstrip()))
            if end <= 0:
                break
            if (
                held[:end].strip()
                and held[end - 1 : end] != b"\n"
                and held.count(b'"', 0, end) % 2 == 0
            ):
                yield held[:end].removesuffix(b"\r")
                held = held[end + 1 :]
                break
    yield held.rstrip(b"\r\n \x1a")


def _header(grid: Grid, schema: Schema, reading: Reading) -> tuple[list[str], int]:
    """The names, and the first row of data. The header has the most of the model's names."""
    blank, known = layout.blank_rows(grid), {*schema.names, schema.target}
    rows = [[cell or "" for cell in row] for row in grid.cells.head(50).rows()]
    keys = set(map(words.spelling_key, known)) - {""}
    hits = [len(keys.intersection(map(words.spelling_key, row))) for row in rows]
    at = int(np.argmax(hits)) if any(hits) else int(blank.argmin())
    numbered = all(re.fullmatch(r"column_\d{1,6}", name) for name in known)
    header = (
        reading.header
        if reading.header is not None
        else any(hits) or (schema.named and not numbered)
    )
    if reading.header is None and not header and not schema.named:
        header = layout.has_header(grid.cells[at : at + 200])
    first = at if header else int(blank.argmin())
    width = layout.own_width(grid.take(np.arange(first, grid.cells.height)), header=header)
    if header and (any(hits) or schema.named):
        return [cell or "" for cell in grid.cells.row(at)][:width], at + 1
    names = [*schema.names, schema.target]
    if numbered:  # by their places in the training file, with or without the target
        names = list(map(layout.default_name, range(max(int(name[7:]) for name in known))))
        names = [name for name in names if name != schema.target or width >= len(names)]
        names += [""] * (width - len(names))
    if width not in (len(names), len(names) - (not numbered)):
        raise DataError(
            f"it has no header and {width} columns, but the model has {listing(schema.names)}"
        )
    return names[:width], first + header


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
        kind: Kind = "number" if about.kind == "number" else "datetime"
        parsed = cells.convert(column, kind, sheet.separator)
        given = getattr(reading, parsed.option)
        choice = given or getattr(schema.spelling, parsed.option)
        if kind == "number" and not given and not choice and sheet.separator != ";":
            choice = "." if sheet.separator == "," else None
        side = None if choice is None else CONVENTIONS[parsed.option].index(choice)
        return parsed.settled(side, firm=bool(given))

    names = [name for name in wanted if name in table]
    table |= zip(
        names, cells.each_column(convert, (table[name].alias(name) for name in names)), strict=True
    )
    if not schema.named and not known.issuperset(set(table) - {" "}):  # by position
        return pl.DataFrame({name: each for name, each in table.items() if name != schema.target})
    return pl.DataFrame(table)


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
