"""Split delimited text into a header and columns of trimmed text."""

import csv
import io
import re
from collections.abc import Collection

import polars as pl

from hornbeam.data.cells import as_number
from hornbeam.errors import DataError

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_SEPARATORS = ",;\t|"
_ONE_HEADER = "The first line must name the columns: remove any title above it, or add the names."
_OWN_NAMES = "Give each its own name, or add a header row if there is none."


def split(data: bytes, *, keep_gap_rows: bool = False) -> tuple[list[str], pl.DataFrame, str]:
    """Give the names, the cells (null where empty) and the separator."""
    text = _decode(data)
    top = re.match(r"(?:[ \t,;|]*\n)*", text)
    skipped = top[0] if top else ""
    text = text[len(skipped) :].rstrip("\n ")
    if not text.strip():
        raise DataError("the file is empty.")
    separator = _separator(text)
    grid = _split_regular(text, separator)
    if grid is None:
        grid = _split_by_line(text, separator, first_line=skipped.count("\n") + 1)
    grid = grid.select(pl.all().str.strip_chars().replace("", None))
    header, body = [name or "" for name in grid.row(0)], grid.slice(1)
    # With one column, a blank line is the only way to write a gap.
    if not keep_gap_rows and body.width > 1 and all(column.has_nulls() for column in body):
        body = body.filter(pl.any_horizontal(pl.all().is_not_null()))
    return header, body, separator


def _decode(data: bytes) -> str:
    import charset_normalizer  # Late, like clevercsv: Parquet needs neither.

    # A table of symbols looks messy in any encoding, so mess decides nothing: valid UTF-8 wins.
    encodings = ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=100.0)
    match = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise DataError(
            "this is a binary file (a workbook or an archive, say), or text in an unknown "
            "encoding. Save it as CSV in UTF-8, or as Parquet."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _separator(text: str) -> str:
    # The header decides, so that no value can sway the choice. Rows join it only where it holds
    # two kinds of separator ("weight, kg;height, cm").
    lines = re.sub('"[^"]*"', "x", text[:100_000]).split("\n", 20)[:20]
    kinds = set(lines[0]) & set(_SEPARATORS)
    if len(kinds) < 2:
        return min(kinds, default=",")
    import clevercsv  # Late: it takes longer to import than a small table takes to fit.

    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=list(_SEPARATORS))
    separator: str = dialect.delimiter if dialect else ""
    if separator not in kinds:
        raise DataError("the separator is unclear. Quote any name that holds , ; | or a tab.")
    return separator


def _split_regular(text: str, separator: str) -> pl.DataFrame | None:
    """Split at full speed, or give None unless every line has the same number of cells."""
    quoted = '"' in text
    if quoted and ' "' in text and re.search(f'[\n{separator}] +"', "\n" + text):
        return None  # polars would keep these quotes as part of the value.
    try:
        grid = pl.read_csv(
            (text + "\n").encode(), has_header=False, separator=separator, infer_schema=False
        )
    except POLARS_ERRORS:
        return None
    if not grid[:, -1].has_nulls():
        return grid
    # polars pads a short row with nulls; only the count of separators gives it away.
    expected = grid.height * (grid.width - 1)
    if quoted:
        inside = pl.all().str.count_matches(separator, literal=True).sum()
        expected += sum(grid.select(inside).row(0))
    return grid if text.count(separator) == expected else None


def _split_by_line(text: str, separator: str, first_line: int) -> pl.DataFrame:
    """Split untidy text (blank lines, inch marks, padded quotes), naming any line at fault."""
    padded = f'(?<![^\n{separator}]) *("(?:[^"]|"")*+") *(?![^\n{separator}])'
    reader = csv.reader(io.StringIO(re.sub(padded, r"\1", text)), delimiter=separator, strict=True)
    rows: list[list[str]] = []
    line = first_line
    try:
        for row in reader:
            width = len(rows[0] if rows else row)
            if (len(row) < width and any(map(str.strip, row))) or any(map(str.strip, row[width:])):
                hint = _ONE_HEADER if len(rows) == 1 or width == 1 else ""
                raise DataError(
                    f"line {line} has {len(row)} cell{'s' * (len(row) > 1)}, but line {first_line} "
                    f"has {width}. Keep a cell for each column, and quote any value that holds "
                    f"{separator!r}. {hint}".strip()
                )
            if width == 1 or len(row) > 1:  # an empty line is no row, but ",," is one of gaps
                rows.append((row + [""] * width)[:width])
            line = first_line + reader.line_num
    except csv.Error:
        raise DataError(
            f'line {line} has a quote that does not close at the end of its cell. Write "" for a '
            "quote inside quotes."
        ) from None
    return pl.DataFrame(list(zip(*rows, strict=True)), orient="col")


def check_layout(header: list[str], body: pl.DataFrame) -> None:
    """Stop where the first line is a title or a row of data, or the last is a total."""
    for position, (name, column) in enumerate(zip(header, body, strict=True), 1):
        # pandas and R leave the first column, their row labels, unnamed.
        if not name and position > 1 and column.count():
            raise DataError(f"column {position} has values but no name. {_ONE_HEADER}")
    named = [(name, column) for name, column in zip(header, body, strict=True) if name]
    if _numbers_for_names(named):
        raise DataError(
            "the first line holds numbers, not column names. Add a header row, or put a letter "
            "in each name."
        )
    if len(named) == 1 and named[0][1].head(100).str.contains("[;\t|]").all() and body.height > 1:
        raise DataError(f"the rows hold separators, but the first line has none. {_ONE_HEADER}")
    if len(named) > 1 and all((column == name).any() for name, column in named):
        raise DataError(
            "every name in the first line is also a value in its column. Add a header row if "
            "there is none, or remove its repeats."
        )
    if len(named) > 1 and body.height > 1 and _ends_in_total(named[0][1], body.row(-1)):
        raise DataError(f"the last row, {named[0][1][-1]!r}, sums up the others. Remove it.")


def _ends_in_total(first: pl.Series, last_row: tuple[str | None, ...]) -> bool:
    label = re.fullmatch("(?i)(grand )?totals?:?", first[-1] or "")
    return bool(label) and None in last_row and (first == first[-1]).sum() == 1


def _numbers_for_names(named: list[tuple[str, pl.Series]]) -> bool:
    values = as_number(pl.Series([name for name, _ in named], dtype=pl.String))
    numbers = values.drop_nulls()
    if numbers.is_empty() or not values.has_nulls():
        return not numbers.is_empty()
    if len(numbers) > 1 and (numbers.diff() == 1).all():
        return False  # "0,1,2,label" and "town,2023,2024" are names.
    # A word above a column of numbers shows that the line is a header.
    words = [named[i] for i in values.is_null().arg_true() if named[i][0] not in ("?", "NA")]
    return not any(as_number(column).count() * 2 > column.count() for _, column in words)


def name_columns(header: list[str], body: pl.DataFrame, needed: Collection[str]) -> pl.DataFrame:
    """Name the columns, less unnamed blank ones. A `needed` name may be used only once."""
    columns: dict[str, pl.Series] = {}
    for position, (name, column) in enumerate(zip(header, body, strict=True), 1):
        if not name and not column.count():
            continue
        if name in columns and name in needed:
            raise DataError(f"more than one column is named {name!r}. {_OWN_NAMES}")
        if not name or name in columns:
            name = f"{name or 'column'}_{position}"
            while name in header or name in columns:
                name += "_"
        columns[name] = column
    if not columns:
        raise DataError("the file is empty.")
    return pl.DataFrame(columns)
