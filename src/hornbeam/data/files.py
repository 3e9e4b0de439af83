"""Read a CSV, TSV or Parquet file as a table, or say why it cannot be read."""

import gzip
import os
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import polars as pl

from hornbeam.data import cells, delimited
from hornbeam.data.cells import Kind
from hornbeam.data.parquet import read_parquet
from hornbeam.errors import DataError


def read_table(
    path: str | os.PathLike[str], *, categorical: Collection[str] | Literal["all"] = ()
) -> pl.DataFrame:
    """Read a file, judging each column's type from all of its cells.

    Columns named in `categorical` stay text. Parquet keeps its types.
    """
    if isinstance(categorical, str) and categorical != "all":
        categorical = [categorical]
    return read_with_text(path, lambda names: names if categorical == "all" else categorical)[0]


def read_with_text(
    path: str | os.PathLike[str], categorical: Callable[[list[str]], Collection[str]]
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The table, and its cells as typed unless it is Parquet. `categorical` picks among names."""
    with _naming(path):
        data = _load(path)
        if _is_parquet(path, data):
            return read_parquet(data), None
        header, body, separator = delimited.split(data)
        delimited.check_layout(header, body)
        text = delimited.name_columns(header, body, needed=header)
        names = set(text.columns).difference(categorical(text.columns))
        return _retype(text, names, lambda column, _: cells.infer(column, separator)), text


def read_as(path: str | os.PathLike[str], kinds: Mapping[str, Kind]) -> pl.DataFrame:
    """Read a file with no guessing: columns named in `kinds` get that type, others stay text.

    Names that the file lacks are ignored, and so are spaces around them. Parquet keeps its types.
    """
    with _naming(path):
        data = _load(path)
        if _is_parquet(path, data):
            table = read_parquet(data)
            padded = respellings(table.columns, kinds.keys() - table.columns)
            if len(set(padded.values())) == len(padded):
                table.columns = [
                    name if name in kinds else padded.get(name, name) for name in table.columns
                ]
            return table
        header, body, _ = delimited.split(data, keep_gap_rows=True)
        padded = respellings(header, kinds)
        table = delimited.name_columns([padded.get(name, name) for name in header], body, kinds)
        return _retype(table, kinds, lambda column, name: cells.convert(column, kinds[name]))


def respellings(given: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Text that is not known as it stands, but is one known text if both are trimmed."""
    counts = Counter(text.strip() for text in known)
    trimmed = {text.strip(): text for text in known if counts[text.strip()] == 1}
    strange = (text for text in given if text not in known)
    return {text: trimmed[text.strip()] for text in strange if text.strip() in trimmed}


def _retype(
    table: pl.DataFrame, names: Collection[str], typed: Callable[[pl.Series, str], pl.Series]
) -> pl.DataFrame:
    def retype(column: pl.Series) -> pl.Series:
        # polars takes a name such as "*" or "^a$" for a pattern, unless a space comes first.
        name = column.name
        return typed(column.alias(f" {name}"), name).alias(name) if name in names else column

    # polars releases the GIL, and map raises the error of the first column at fault.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return pl.DataFrame(list(pool.map(retype, table.get_columns())))


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before every message, and keep polars' own errors in."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{os.fspath(path)}: {error}") from None
    except delimited.POLARS_ERRORS as error:
        raise DataError(f"{os.fspath(path)}: the file cannot be read as a table.") from error


def _load(path: str | os.PathLike[str]) -> bytes:
    # polars only ever sees bytes, so it cannot take a path for a URL or a pattern.
    if os.path.isdir(path):
        raise DataError("this is a folder, not a file.")
    try:
        data = Path(path).read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (FileNotFoundError, ValueError):
        raise DataError("no such file.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError("the gzip file is damaged or cut short.") from None
    except OSError as error:
        raise DataError(f"the file cannot be opened ({error.strerror}).") from None


def _is_parquet(path: str | os.PathLike[str], data: bytes) -> bool:
    # A header may begin with "PAR1" too, but no text holds a NUL.
    signed = data.startswith(b"PAR1") and b"\0" in data
    return signed or (bool(data) and Path(path).suffix.lower() == ".parquet")
