"""Splits delimited text into a grid of trimmed cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.arrays import Ints
from hornbeam.data.table import MOST_COLUMNS
from hornbeam.errors import DataError
from hornbeam.read.limits import MOST_CELL_BYTES, refuse_above
from hornbeam.read.source import POLARS_ERRORS

_SEPARATORS = ",;\t|"
_SAMPLE_LINES = 60
_SINGLY_QUOTED = re.compile(r"(?m)^'[^'\n]*'[,;\t| ]|[,;\t|] ?'[^'\n]*'([,;\t|]|$)")


class Dialect(NamedTuple):
    separator: str  # a space stands for any run of spaces
    quote: str = '"'


class Grid(NamedTuple):
    """Rows of text, with nulls for empty cells. Blank lines are rows too."""

    cells: pl.DataFrame
    lengths: Ints | None = None  # the cells written in each row, unless all have the same number
    filled: Ints | None = None  # the same, up to the last that is not empty
    lines: Ints | None = None  # where each row begins

    def take(self, rows: Ints) -> "Grid":
        return Grid(self.cells[rows], *(None if part is None else part[rows] for part in self[1:]))


def without_lines(text: str, count: int) -> str:
    return "".join(text.split("\n", min(count, len(text)))[count:])


def sniff(text: str) -> Dialect:
    """The separator that gives the most lines the same number of cells. A title has no say."""
    sample = text[:1_000_000]
    quote = "'" if '"' not in sample and _SINGLY_QUOTED.search(sample) else '"'
    masked = re.sub(f"{quote}[^{quote}]*{quote}", "x", sample)
    lines = [line for line in masked.split("\n", 200)[:200] if line.strip(" \t,;|")][:_SAMPLE_LINES]
    bare = re.sub(r"(?<=\d),(?=\d)", "", "\n".join(lines))
    spaces = [len(line.split()) - 1 for line in lines]
    if (
        not set(bare) & set(_SEPARATORS)
        and len(lines) > 1
        and _agreement(spaces) >= 0.9 * len(lines)
    ):
        return Dialect(" ", quote)
    scores = {mark: _agreement([line.count(mark) for line in lines]) for mark in _SEPARATORS}
    best = [mark for mark in scores if scores[mark] == max(scores.values())]
    if len(best) == 1 or max(scores.values()) == 0:
        return Dialect(best[0], quote)
    import clevercsv  # Late: it takes longer to import than a small table takes to fit.

    found = clevercsv.Detector().detect("\n".join(lines)[:20_000], delimiters=best)
    if not found or found.delimiter not in best:
        raise DataError("the separator is unclear. Quote any name that holds , ; | or a tab.")
    return Dialect(found.delimiter, quote)


def _agreement(counts: list[int]) -> int:
    """How many lines have the commonest count, if at least a third of them have any."""
    tally = Counter(count for count in counts if count)
    return max(tally.values()) if tally and 3 * tally.total() >= len(counts) else 0


def split(text: str, dialect: Dialect, first_line: int = 1) -> Grid:
    separator, quote = dialect
    if separator == " ":
        runs = f"({quote}[^{quote}]*{quote})| +"
        text = re.sub(runs, lambda run: run[1] or "\t", re.sub(r"(?m)^ +|(?<! ) +$", "", text))
        separator = "\t"
    top = re.sub(f"{quote}[^{quote}]*{quote}", "", text[:10_000_000]).split("\n", 200)[:200]
    width = 1 + max(line.count(separator) for line in top)
    refuse_above(MOST_COLUMNS, width, "columns")
    cells = _split_regular(text, separator, quote)
    if cells is None:
        return trimmed(_split_by_line(text, separator, quote, width, first_line))
    return Grid(cells) if _is_trim(text, separator, quote) else trimmed(Grid(cells))


def _is_trim(text: str, separator: str, quote: str) -> bool:
    """Whether the text shows that no cell is padded or too long, which spares a pass over each."""
    signs = {quote, *"\t\v\f"} - {separator}
    if not text.isascii() or any(sign in text for sign in signs):
        return False
    pads = (f" {separator}", f"{separator} ", " \n", "\n ")
    if " " in text and (" " in text[0] + text[-1] or any(pad in text for pad in pads)):
        return False
    starts = range(0, len(text) - MOST_CELL_BYTES // 2, MOST_CELL_BYTES // 2)
    return all(text.find(separator, at, at + MOST_CELL_BYTES // 2) >= 0 for at in starts)


def trimmed(grid: Grid) -> Grid:
    cells = grid.cells.select(pl.all().str.strip_chars().replace("", None))
    refuse_long_cells(cells)
    return grid._replace(cells=cells)


def refuse_long_cells(cells: pl.DataFrame) -> None:
    sizes = cells.select(pl.col(pl.String).str.len_bytes().max().fill_null(0))
    refuse_above(MOST_CELL_BYTES, max(sizes.row(0)) if sizes.width else 0, "bytes in one cell")


def _split_regular(text: str, separator: str, quote: str) -> pl.DataFrame | None:
    """Split at full speed, or give None unless every line has the same number of cells."""
    if (
        quote in text
        and f" {quote}" in text
        and re.search(f"[\n{separator}] +{quote}", "\n" + text)
    ):
        return None  # polars would keep these quotes as part of the value.
    data = (text + "\n").encode()
    n_separators = data.count(separator.encode(), 0, data.index(b"\n"))
    if text.startswith("\n") or _count_lines(data) * n_separators > 2 * len(data):
        return None  # Padding many short lines to a wide first one could take any memory.
    try:
        cells = pl.read_csv(
            data, has_header=False, separator=separator, quote_char=quote, infer_schema=False
        )
    except POLARS_ERRORS:
        return None
    return cells if is_regular(cells, separator, lambda: text.count(separator)) else None


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # `count` is slower


def is_regular(cells: pl.DataFrame, separator: str, count: Callable[[], int]) -> bool:
    """polars pads a short row with nulls; only the count of separators gives it away."""
    if not cells[:, -1].has_nulls():
        return True
    inside = cells.select(pl.col(pl.String).str.count_matches(separator, literal=True).sum())
    return count() == cells.height * (cells.width - 1) + sum(inside.row(0) if inside.width else ())


def _split_by_line(text: str, separator: str, quote: str, width: int, first_line: int) -> Grid:
    """Split untidy text: titles, blank lines, inch marks, padded quotes and ragged rows."""
    whole = f"{quote}(?:[^{quote}]|{quote}{quote})*+{quote}"
    text = re.sub(f"(?<![^\n{separator}]) *+({whole}) *(?![^\n{separator}])", r"\1", text)
    reader = csv.reader(io.StringIO(text + "\n"), delimiter=separator, quotechar=quote, strict=True)
    rows, lines = [], [first_line]
    try:
        for row in reader:
            rows.append(row)
            lines.append(first_line + reader.line_num)
    except csv.Error as error:
        if "limit" in str(error):
            refuse_above(
                MOST_CELL_BYTES, MOST_CELL_BYTES + 1, f"bytes in a cell on line {lines[-1]}"
            )
        raise DataError(
            f"line {lines[-1]} has a quote that does not close at the end of its cell. Write "
            f"{quote}{quote} for a quote inside quotes."
        ) from None
    if len(rows) * width > 20 * len(text) + 1_000_000:
        raise DataError(f"most of its lines have far fewer cells than the widest, of {width:,}.")
    lengths = np.array([len(row) for row in rows], np.int64)
    filled = np.array([_filled(row) for row in rows], np.int64)
    return Grid(frame_of(rows, width), lengths, filled, np.array(lines[:-1], np.int64))


def _filled(row: list[str]) -> int:
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def frame_of(rows: Sequence[Sequence[str | None]], width: int) -> pl.DataFrame:
    """Short rows are padded, and long ones cut."""
    columns = list(zip_longest(*(row[:width] for row in rows)))
    columns += [(None,) * len(rows)] * (width - len(columns))
    return pl.DataFrame([pl.Series(f"c{at}", cells, pl.String) for at, cells in enumerate(columns)])


def widened(grid: Grid, width: int) -> Grid:
    """A later part of a file, which need not be as wide as its header."""
    cells, n_rows = grid.cells, grid.cells.height
    if grid.lengths is None and cells.width != width:
        lengths = np.full(n_rows, cells.width)
        ends = [pl.nth(at).is_not_null() * (at + 1) for at in range(cells.width)]
        grid = Grid(
            cells, lengths, cells.select(pl.max_horizontal(ends)).to_series().to_numpy(), None
        )
    more = [pl.lit(None, pl.String).alias(f"more{at}") for at in range(cells.width, width)]
    return grid._replace(cells=cells.with_columns(more))
