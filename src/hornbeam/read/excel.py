"""Workbooks. A sheet becomes a grid of text, which is then read as a CSV file would be."""

import datetime as dt
import io
import re
import zipfile
import zlib
from functools import reduce

from hornbeam.data.table import listing
from hornbeam.errors import DataError
from hornbeam.read.delimited import Grid, frame_of, trimmed
from hornbeam.read.limits import MOST_UNPACKED_BYTES, MOST_UNPACKED_CELLS, refuse_above
from hornbeam.read.options import Reading

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGED = (
    "this is not a workbook that can be read: it is damaged, locked, or another kind of file."
)


def is_workbook(start: bytes) -> bool:
    return start.startswith((_ZIP, _OLE))


def read_workbook(data: bytes, reading: Reading) -> Grid:
    import python_calamine

    if data.startswith(_ZIP):
        _refuse_vast(data)
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _choose(book.sheet_names, reading)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    except (DataError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException:  # a panic in its Rust code is no Exception
        raise DataError(_DAMAGED) from None
    rows = rows[reading.skip_lines or 0 :]
    if not rows or not rows[0]:
        raise DataError(f"the sheet {name!r} is empty. --sheet names another.")
    return trimmed(Grid(frame_of([list(map(_text, row)) for row in rows], len(rows[0]))))


def _choose(names: list[str], reading: Reading) -> str:
    wanted = reading.sheet
    if wanted is None and len(names) > 1:
        reading.notify(f"Read the first sheet of {listing(names)}. --sheet names another.")
    by_number = {str(at): name for at, name in enumerate(names, 1)}
    choices = by_number | {name: name for name in names}
    name = names[0] if wanted is None else choices.get(str(wanted))
    if name is None:
        raise DataError(f"it has no sheet {wanted!r}. It has {listing(names)}")
    return name


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if isinstance(cell, dt.date | dt.time) else str(cell)


def _refuse_vast(data: bytes) -> None:
    """A sheet is held as a full rectangle, so one far cell could ask for any memory."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            parts = book.infolist()
            refuse_above(
                MOST_UNPACKED_BYTES, sum(part.file_size for part in parts), "bytes when unpacked"
            )
            for part in parts:
                if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                    refuse_above(MOST_UNPACKED_CELLS, _area(book.read(part)), "cells in a sheet")
    except DataError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError, ValueError):
        raise DataError(_DAMAGED) from None


def _area(xml: bytes) -> int:
    """Cells that are only formatted, as whole rows often are, have empty tags and take no room."""
    filled = rb"(?![^<>]{0,200}/>)"
    columns = set(re.findall(rb' r="([A-Z]{1,9})[0-9]++"' + filled, xml))
    rows = set(re.findall(rb' r="[A-Z]*+([0-9]{1,12})"' + filled, xml))
    letters = max(columns, key=lambda letters: (len(letters), letters), default=b"A")
    width = reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)
    return width * max(map(int, rows), default=1)
