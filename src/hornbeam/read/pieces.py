"""A table that lies in many files: which files those are, and the pieces that tasks read."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from hornbeam.data.table import listing
from hornbeam.errors import DataError
from hornbeam.read import parquet
from hornbeam.read.options import CellError, Sheet
from hornbeam.read.source import is_pattern, opened

_SUFFIXES = ("", ".parquet", ".parq", ".pq", ".csv", ".tsv")  # Hive's files have none
_HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"


class Piece(NamedTuple):
    """A file, or some rows of a Parquet file."""

    path: Path  # absolute, since a worker has another working folder
    folders: dict[str, str | None]  # the columns that folders such as year=2024 stand for
    rows: range | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    def completed(self, sheet: Sheet) -> Sheet:
        """With the folders' columns as text. They go first: the last is the default target."""
        cells = sheet.cells
        added = [
            pl.repeat(value, cells.height, dtype=pl.String, eager=True).alias(name)
            for name, value in self.folders.items()
            if name not in cells.columns
        ]
        return replace(sheet, cells=pl.DataFrame([*added, *cells])) if added else sheet

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Errors in the block name the file, and count rows from its start."""
        try:
            yield
        except DataError as error:
            if isinstance(error, CellError) and self.rows:
                error = CellError(error.row + self.rows.start, error.rest)
            raise DataError(f"{self}: {str(error).removeprefix(f'{self}: ')}") from None

    def __str__(self) -> str:
        return str(self.path)


def list_files(place: Path, notify: Callable[[str], None]) -> list[Piece]:
    """The files of a folder or a pattern, in natural order: part-2 comes before part-10."""
    if str(place) == "-":
        raise DataError("workers cannot read standard input: give a file, a folder or a pattern")
    if place.is_dir():
        root, paths = place, _tables_in(place, notify)
    elif is_pattern(place):
        root = next(folder for folder in place.parents if not is_pattern(folder))
        paths = _matches(root, str(place.relative_to(root)), notify)
    else:
        with opened(place):
            return [Piece(place.absolute(), {})]
    if not paths:
        raise DataError(f"{place}: no Parquet or CSV file is there.")
    ordered = sorted(paths, key=_natural)
    return [Piece(path.absolute(), _folder_columns(path.relative_to(root))) for path in ordered]


def parquet_shape(file: Piece) -> tuple[int, int] | None:
    """Its rows and columns. None for another format."""
    with opened(file) as source:
        if not parquet.is_parquet(source):
            return None
        return parquet.shape(source.plain_file or source.read())


def cut(file: Piece, n_rows: int, most: int) -> list[Piece]:
    """Into pieces of even size. A file of no rows is one piece, since it still has columns."""
    count = max(-(-n_rows // most), 1)
    return [
        file._replace(rows=range(n_rows * at // count, n_rows * (at + 1) // count))
        for at in range(count)
    ]


def _matches(root: Path, pattern: str, notify: Callable[[str], None]) -> set[Path]:
    found: set[Path] = set()
    for name in glob.glob(pattern, root_dir=root, recursive=True):
        if not any(map(_is_marker, Path(name).parts)):
            found |= _tables_in(root / name, notify) if (root / name).is_dir() else {root / name}
    return found


def _tables_in(folder: Path, notify: Callable[[str], None]) -> set[Path]:
    paths = set(_walk(folder))
    tables = {p for p in paths if Path(p.name.lower().removesuffix(".gz")).suffix in _SUFFIXES}
    if others := sorted(map(str, paths - tables)):
        notify(f"Skipped, as not named like Parquet or CSV files: {listing(others, 5)}.")
    return tables


def _walk(folder: Path) -> Iterator[Path]:
    """Unlike `os.walk`, it does not pass over a folder that cannot be read."""
    for path in (folder / name for name in os.listdir(folder) if not _is_marker(name)):
        yield from _walk(path) if path.is_dir() else [path]


def _is_marker(name: str) -> bool:
    """What Spark and Dask leave beside the data, such as _SUCCESS and _temporary."""
    return name.startswith(".") or name.endswith(".crc") or (name[0] == "_" and "=" not in name)


def _natural(path: Path) -> tuple[list[list[str | int]], Path]:
    runs = (enumerate(re.split(r"([0-9]+)", part)) for part in path.parts)
    return [[int(run) if at % 2 else run for at, run in each] for each in runs], path


def _folder_columns(path: Path) -> dict[str, str | None]:
    pairs = (part.partition("=") for part in path.parent.parts)
    return {
        unquote(name): None if value in ("", _HIVE_GAP) else unquote(value)
        for name, sign, value in pairs
        if name and sign
    }
