"""Finds the table in a grid: its header, and the rows that are not data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from hornbeam.arrays import Bools
from hornbeam.errors import DataError
from hornbeam.read import dates, numbers
from hornbeam.read.delimited import Grid
from hornbeam.read.options import CellError, Reading
from hornbeam.read.words import is_gap

_TOP = 200  # rows that are enough to judge by
_TOTAL = r"(?i)(grand |sub)?(totals?|sum|average|mean)( .{0,20}:)?:?"


def default_name(position: int) -> str:
    return f"column_{position + 1}"


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def find_table(grid: Grid, reading: Reading) -> pl.DataFrame:
    blank = blank_rows(grid)
    if blank.all():
        raise DataError("the file is empty.")
    start = title_length(grid, blank) if reading.skip_lines is None else 0
    titles = np.flatnonzero(~blank[:start])
    first = start + int(blank[start:].argmin())
    # With one column, a blank line is the only way to write a gap.
    kept = ~blank | (grid.cells.width == 1)
    kept[:first] = False
    grid = grid if kept.all() else grid.take(np.flatnonzero(kept))
    header = has_header(grid.cells.head(_TOP)) if reading.header is None else reading.header
    if len(titles) and not header and reading.header is None:
        raise DataError(
            f"line {titles[0] + 1} has fewer cells than the rows below, which have no header. Give "
            "--no-header if it is a title, or else name every column."
        )
    if len(titles):
        reading.notify(f"Skipped the title above line {first + 1}. --skip-lines 0 keeps it.")
    if not header and reading.header is None:
        reading.notify(
            "The first line looks like data, so the columns are numbered. --header overrides that."
        )
    names = [cell or "" for cell in grid.cells.row(0)] if header else None
    width = own_width(grid, header=header)
    body = grid.take(np.arange(1, grid.cells.height)) if header else grid
    body = without_repeats(body, names, reading) if names else body
    names = (names or list(map(default_name, range(width))))[:width]
    table = name_columns(
        names, data_rows(body, names, reading), needed=names, drop_blank=not header
    )
    if reading.skip_rows is None and table.width > 1:
        _refuse_totals(table)
    return table


def blank_rows(grid: Grid) -> Bools:
    if grid.filled is not None:
        return np.asarray(grid.filled == 0)
    if not all(column.has_nulls() for column in grid.cells):
        return np.zeros(grid.cells.height, bool)
    return grid.cells.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()


def title_length(grid: Grid, blank: Bools) -> int:
    """The rows above the header: remarks, those of one cell, and others that are plainly short."""
    top = grid.cells.head(_TOP)
    rows = top.rows()
    counts = [len(row) - row.count(None) for row in rows]
    usual = Counter(count for count in reversed(counts) if count).most_common(1)
    widest = max(counts)
    if not usual or widest < 2:
        return 0
    left = next(at for at, cells in enumerate(zip(*rows, strict=True)) if any(cells))
    end = next(at for at, count in enumerate(counts) if count >= max(usual[0][0], 2))

    def is_title(at: int) -> bool:
        cells, count = rows[at][left:], counts[at]
        lone = count == 1 and (cells[0] is not None or widest > 2)
        short = 2 * count <= widest
        if lone or (cells[0] or "").startswith("#") or (short and blank[at:end].any()):
            return True
        # "Sales, by town" is a title only if the row below can be nothing but the header.
        return all(cells[:count]) and (_names_amounts(top[end:]) or (short and _is_new(top[end:])))

    return next((at for at in range(end) if counts[at] and not is_title(at)), end)


def _names_amounts(top: pl.DataFrame) -> bool:
    """Whether the first row has a word above numbers or dates."""
    columns = (column.alias("") for column in top)
    return any(
        not is_gap(column[:1]).all()
        and _amounts(column[:1]) == 0
        and 2 * _amounts(column[1:]) > column[1:].count()
        for column in columns
    )


def _is_new(top: pl.DataFrame) -> bool:
    """Whether the first row is all words that do not recur below."""
    first, *others = top.rows()
    recurs = any(a == b is not None for row in others for a, b in zip(first, row, strict=True))
    return bool(others) and not recurs and _amounts(pl.Series(first, dtype=pl.String)) == 0


def own_width(grid: Grid, *, header: bool) -> int:
    """The cells that a row should have: as the header does, or else as most rows do."""
    if grid.lengths is None:
        return grid.cells.width
    usual = grid.lengths[0] if header else np.bincount(grid.lengths[:_TOP]).argmax()
    return max(min(int(usual), grid.cells.width), 1)


def has_header(top: pl.DataFrame) -> bool:
    """A word above numbers or dates is a name. A number there, or a value of its column, is not."""
    first = top.row(0)
    body = top.filter(pl.Series([row != first for row in top.rows()]))
    numbered, recurring, n_columns = [], 0, 0
    for cell, column in zip(first, body, strict=True):
        values = column.filter(~is_gap(column)).drop_nulls()
        n_columns += cell is not None
        if cell is None or is_gap(own := pl.Series([cell])).all() or len(values) == 0:
            continue
        if 2 * _amounts(values) <= len(values):
            recurring += cell in values
        elif _amounts(own) == 0:
            return True
        else:
            numbered.append(cell)
    if body.height == 0:
        return _amounts(pl.Series(first, dtype=pl.String)) == 0
    if numbered and not _are_numbered_names(numbered, recurring, n_columns):
        return False
    if 2 * recurring > n_columns:
        return False
    if recurring > 1:
        raise DataError(
            "some cells of the first line are also values below. Is it a header (--header) or a "
            "row of data (--no-header)?"
        )
    return True


def _amounts(cells: pl.Series) -> int:
    return int((numbers.looks_like(cells) | dates.looks_like(cells)).sum())


def _are_numbered_names(cells: list[str], recurring: int, n_columns: int) -> bool:
    """As in "0,1,2,label" and "town,2023,2024"."""
    if recurring or not all(re.fullmatch(r"[0-9]{1,6}", cell) for cell in cells):
        return False
    values = np.array(cells, np.int64)
    years = (values >= 1900) & (values <= 2100)
    counted = len(values) > 1 and (np.diff(values) == 1).all()
    if len(values) < n_columns:
        return bool(counted or (years.all() and len(values) > 1))
    return bool(counted and len(values) > 2 and (values[0] == 0 or years.all()))


def without_repeats(body: Grid, names: Sequence[str], reading: Reading) -> Grid:
    """Files that were joined end to end repeat their header."""
    last = body.cells.to_series(len(names) - 1)
    if len(names) < 2 or not last.eq_missing(names[-1] or None).any():
        return body
    same = [pl.nth(at).eq_missing(name or None) for at, name in enumerate(names)]
    repeats = body.cells.select(pl.all_horizontal(same)).to_series().to_numpy()
    if repeats.any():
        reading.notify(f"Rows skipped because they repeat the header: {repeats.sum():,}.")
    return body.take(np.flatnonzero(~repeats))


def data_rows(body: Grid, names: Sequence[str], reading: Reading) -> pl.DataFrame:
    """The rows that the user did not skip. None of them may be ragged."""
    width, kept = len(names), np.ones(body.cells.height, bool)
    for row in reading.skip_rows or ():
        if not 0 < abs(row) <= len(kept):
            raise DataError(f"there is no row {row} to skip: it has {len(kept):,}.")
        kept[row - (row > 0)] = False
    if body.lengths is not None and body.filled is not None:
        needed = max((at + 1 for at, name in enumerate(names) if name), default=1)
        short = (body.lengths < needed) & (body.filled > 0) & (not reading.pad_rows)
        for row in np.flatnonzero(kept & (short | (body.filled > width)))[:1].tolist():
            fault = f"goes past the last column, {names[-1]!r}. Quote values that hold a separator"
            if short[row]:
                fault = f"ends before column {names[body.lengths[row]]!r}. Fill it with --pad-rows"
            line = "" if body.lines is None else f" (line {body.lines[row]})"
            raise CellError(row + 1, f"{line} {fault}, or drop it with --skip-row {row + 1}.")
    cells = body.cells[:, :width]
    return cells if kept.all() else cells.filter(kept)


def name_columns(
    header: Sequence[str], body: pl.DataFrame, needed: Collection[str], *, drop_blank: bool = False
) -> pl.DataFrame:
    """Name the columns, less unnamed blank ones. A `needed` name may be used only once."""
    columns: dict[str, pl.Series] = {}
    header = [unicodedata.normalize("NFC", name) for name in header]
    taken, needed = set(header), {unicodedata.normalize("NFC", name) for name in needed}
    for position, (name, column) in enumerate(zip(header, body, strict=True)):
        if (drop_blank or not name) and not column.count():
            continue
        if name and name in columns and name in needed:
            raise DataError(
                f"more than one column is named {name!r}. Give each its own name, or --no-header "
                "if the first line is data."
            )
        if name in columns or (not name and columns):  # pandas and R leave their row labels unnamed
            name = f"{name}_{position + 1}" if name else default_name(position)
            taken.add(name := unused_name(name, taken))
        columns[name] = column
    if not columns:
        raise DataError("the file is empty.")
    return pl.DataFrame(columns)


def _refuse_totals(table: pl.DataFrame) -> None:
    if table.height > 2 and (name := total_column(table)) is not None:
        raise CellError(
            table.height,
            f", column {name!r}: the last row seems to sum up the others. Drop it with --skip-row "
            f"{table.height}, or keep it with --skip-row none.",
        )


def total_column(table: pl.DataFrame) -> str | None:
    """Where the last row says that it is a total, or is the sum of the others."""
    last, sums = table.row(-1), []
    for cell, column in zip(last, table, strict=True):
        if isinstance(cell, str) and re.fullmatch(_TOTAL, cell) and (column == cell).sum() == 1:
            return column.name if None in last or column.name == table.columns[0] else None
    if None not in last or table.height < 5:
        return None
    for cell, column in zip(last, table, strict=True):
        if cell is not None:
            values = column.cast(pl.Float64, strict=False).to_numpy()
            with np.errstate(all="ignore"):
                is_sum = np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-6, atol=0)
            if not is_sum or np.count_nonzero(values[:-1] > 0) < 3:
                return None
            sums.append(column.name)
    return sums[0] if sums else None
