"""What the readers refuse, so that a small file cannot ask for vast memory."""

from hornbeam.errors import DataError

MOST_UNPACKED_BYTES = 2 << 30
MOST_CELL_BYTES = 128_000
MOST_ROW_BYTES = 64 << 20
MOST_UNPACKED_CELLS = 50_000_000  # of a workbook or of sparse rows
MOST_PARQUET_CELLS = 2_000_000_000


def refuse_above(limit: int, found: int, what: str) -> None:
    if found > limit:
        raise DataError(f"it has more than {limit:,} {what}, which is the limit.")
