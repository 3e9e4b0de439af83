"""From a path to bytes, and from bytes to text."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeAlias, cast

import polars as pl

from hornbeam.data.table import MOST_COLUMNS
from hornbeam.errors import DataError
from hornbeam.read.limits import MOST_CELL_BYTES, MOST_UNPACKED_BYTES, refuse_above

Place: TypeAlias = str | os.PathLike[str]

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_GZIP = b"\x1f\x8b"
_BLOCK = 1 << 24


class Source:
    """A local file, or standard input for "-". polars only gets the path of a real file."""

    def __init__(self, place: Place, stream: BinaryIO) -> None:
        self.path, self._raw = Path(place), stream
        self._packed = _peek(stream).startswith(_GZIP)
        self.stream = (
            cast(BinaryIO, io.BufferedReader(gzip.GzipFile(fileobj=stream)))
            if self._packed
            else stream
        )
        self.start = _peek(self.stream)
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        plain = os.fspath(place) != "-" and not self._packed and self.path.is_file()
        self.plain_file = self.path.resolve() if plain else None

    def read(self) -> bytes:
        return self._whole(lambda _: None)

    def text(self) -> str:
        return decode(self._whole(_refuse_endless))

    def _whole(self, check: Callable[[bytes], None]) -> bytes:
        if self.plain_file:
            check(self.stream.read(_BLOCK))
            self.stream.seek(0)
            return self.stream.read()
        if self._packed and self._raw.seekable():  # Measure it first, in little memory.
            for _ in self._blocks(check):
                pass
            self.stream.seek(0)
        return b"".join(self._blocks(check))

    def _blocks(self, check: Callable[[bytes], None]) -> Iterator[bytes]:
        size = 0
        while block := self.stream.read(_BLOCK):
            size += len(block)
            refuse_above(MOST_UNPACKED_BYTES, size, "bytes when unpacked")
            check(block)
            yield block


def is_pattern(place: Path) -> bool:
    """A file whose own name has such a sign is just that file."""
    return any(sign in str(place) for sign in "*?[") and not os.path.exists(place)


def _refuse_endless(block: bytes) -> None:
    """A vast cell, or a vast line of short ones, is refused before the rest of it is read."""
    if len(block) == _BLOCK and b"\n" not in block and b"\r" not in block:
        n_separators = max(map(block.count, b",;\t|"))
        refuse_above(MOST_CELL_BYTES, _BLOCK // (n_separators + 1), "bytes in one cell")
        refuse_above(MOST_COLUMNS, n_separators, "columns")


def _peek(stream: BinaryIO) -> bytes:
    return cast(io.BufferedReader, stream).peek(64)


@contextmanager
def opened(place: Place) -> Iterator[Source]:
    """Errors in the block get the file's name, and those of libraries become our own."""
    name = os.fspath(place)
    try:
        if "\0" in name:
            raise FileNotFoundError
        with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as stream:
            yield Source(place, stream if hasattr(stream, "peek") else io.BufferedReader(stream))  # type: ignore[type-var]
    except DataError as error:
        cause = str(error)
    except FileNotFoundError:
        cause = "no such file."
    except IsADirectoryError:
        cause = "this is a folder, not a file."
    except (gzip.BadGzipFile, EOFError, zlib.error):
        cause = "the gzip file is damaged or cut short."
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror or error})."
    except POLARS_ERRORS:
        cause = "the file cannot be read as a table."
    else:
        return
    raise DataError(f"{'standard input' if name == '-' else name}: {cause}")


def decode(data: bytes) -> str:
    import charset_normalizer  # Late, like clevercsv: Parquet needs neither.

    # A table of symbols looks messy in any encoding, so mess decides nothing: valid UTF-8 wins.
    encodings = ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=100.0)
    match = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise DataError(
            "this is a binary file, or text in an unknown encoding. Save it as CSV in UTF-8."
        )
    text = text.replace("\ufeff", "")  # files that were joined end to end each had a mark
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
