"""Reads a file of any format as a table, or says why it cannot be read."""

import codecs
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.errors import DataError, OptionError
from hornbeam.read import arff, c45, delimited, excel, layout, orange, parquet
from hornbeam.read.clean import TargetOf, read_clean
from hornbeam.read.columns import Typed, type_sheet
from hornbeam.read.delimited import Grid
from hornbeam.read.options import Reading, Sheet
from hornbeam.read.source import Place, Source, opened

DECLARING_SUFFIXES = (".arff", ".names", ".data", ".test", ".tab")


def read_table(path: Place, **options: Any) -> pl.DataFrame:
    """Read a CSV, Parquet, Excel, ARFF, C4.5 or Orange file, as the command line does.

    Options override the guesses: `header`, `sheet`, `categorical`, `numeric`, `missing`, `decimal`,
    `dates`, `skip_lines`, `skip_rows`, `pad_rows` and `merge_spellings`. No column is left out.
    """
    if strange := options.keys() - Reading.__dataclass_fields__.keys():
        raise OptionError(f"read_table has no option {min(strange)!r}")
    reading = Reading(**options)
    with opened(path) as source:
        return read_typed(source, reading).table


def read_typed(source: Source, reading: Reading) -> Typed:
    return type_sheet(read_sheet(source, reading), reading, {})


def read_sheet(source: Source, reading: Reading, target_of: TargetOf | None = None) -> Sheet:
    if parquet.is_parquet(source):
        return Sheet(parquet.read_parquet(source.plain_file or source.read()), typed=True)
    plain = source.suffix not in DECLARING_SUFFIXES and is_text(source) and reading.sheet is None
    if plain and source.plain_file and (clean := read_clean(source.plain_file, reading, target_of)):
        return clean
    found = read_grid(source, reading)
    if isinstance(found, Sheet):
        return found
    return Sheet(layout.find_table(found[0], reading), separator=found[1])


def is_text(source: Source) -> bool:
    """Whether it can be cut at line feeds, and does not begin as ARFF does."""
    utf16_or_arff = (b"\xff\xfe", b"\xfe\xff", b"%", b"@")
    start = source.start.removeprefix(codecs.BOM_UTF8).lstrip()
    return not excel.is_workbook(source.start) and not start.startswith(utf16_or_arff)


def read_grid(source: Source, reading: Reading) -> Sheet | tuple[Grid, str]:
    """A sheet if the format names its columns; else the cells and their separator."""
    if excel.is_workbook(source.start):
        return excel.read_workbook(source.read(), reading), ""
    if reading.sheet is not None:
        raise DataError("--sheet is for workbooks, and this is not one.")
    text = source.text()
    if source.suffix == ".arff" or arff.is_arff(text):
        return arff.read_arff(text)
    if source.suffix in (".names", ".data", ".test") and (
        sheet := _read_c45(source, text, reading)
    ):
        return sheet
    skipped = reading.skip_lines or 0
    text = delimited.without_lines(text, skipped).rstrip("\n \x1a")
    if not text.strip():
        raise DataError("the file is empty.")
    if source.suffix == ".tab":
        grid = delimited.split(text.lstrip("\n"), delimited.Dialect("\t"))
        if sheet := orange.read_orange(grid, reading):
            return sheet
    dialect = delimited.sniff(text)
    return delimited.split(text, dialect, skipped + 1), dialect.separator


def _read_c45(source: Source, text: str, reading: Reading) -> Sheet | None:
    if source.suffix == ".names":
        if (names := c45.parse_names(text)) is None:
            raise DataError("this is not a C4.5 names file. Give the file that holds the rows.")
        with opened(_beside(source, ".data")) as rows:
            return c45.read_c45(rows.text(), names)
    if reading.header is not None or not _beside(source, ".names").is_file():
        return None
    with opened(_beside(source, ".names")) as declarations:
        names = c45.parse_names(declarations.text())
    return names and c45.read_c45(text, names)


def _beside(source: Source, suffix: str) -> Path:
    path = source.path.with_name(source.path.name.removesuffix(".gz"))
    capitals = path.with_suffix(suffix.upper())
    return capitals if capitals.is_file() else path.with_suffix(suffix)
