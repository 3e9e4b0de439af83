"""From a clean CSV file to encoded examples, beside polars' own parsing of it."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import tables
from benchmarks.timing import Measurement, best_time
from hornbeam.read.options import Reading
from hornbeam.read.training import Roles, read_training_file


def time_examples(rows: int) -> Measurement:
    def read(path: Path) -> object:
        return read_training_file(path, Reading(), Roles(target="y")).examples(regression=None)

    return _time(read, rows)


def time_polars(rows: int) -> Measurement:
    return _time(pl.read_csv, rows)


def _time(read: Callable[[Path], object], rows: int) -> Measurement:
    table = tables.numeric(rows, "float32")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        pl.DataFrame(table.X).with_columns(y=pl.Series(table.y)).write_csv(path)
        seconds, _ = best_time(lambda: read(path), lambda: read(path))
        return Measurement(seconds, f"{path.stat().st_size / 1e6:,.0f} MB")
