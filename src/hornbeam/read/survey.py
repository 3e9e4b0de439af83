"""What the cells of each text file show, and from that one way to read all the files."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from hornbeam.errors import DataError
from hornbeam.read import cells, numbers, words
from hornbeam.read.cells import CONVENTIONS, FEW_VALUES, Parsed
from hornbeam.read.columns import Agreed, parse_sheet
from hornbeam.read.options import Kind, Reading, Sheet

_NOUNS = {"number": "numbers", "boolean": "true and false", "date": "dates", "datetime": "times"}


class Clue(NamedTuple):
    """Of one column in one file."""

    kind: Kind
    evidence: frozenset[int]  # the conventions that some cell must have been written in
    values: frozenset[object]  # enough to tell whether there are few
    codes: bool = False  # digits that are no numbers, such as 007
    symbol: str = ""  # of percent or a currency


def survey(sheet: Sheet, reading: Reading) -> dict[str, Clue]:
    """A column that has only gaps gives no clue."""
    found = zip(sheet.cells.columns, parse_sheet(sheet, reading, {}), strict=True)
    return {name: clue for name, column in found if (clue := _clue(column))}


def agree(surveys: Mapping[str, Mapping[str, Clue]], reading: Reading) -> dict[str, Agreed]:
    """From each file's name and survey."""
    agreed = {}
    for name in dict.fromkeys(name for clues in surveys.values() for name in clues):
        clues = {file: each[name] for file, each in surveys.items() if name in each}
        kind = _kind(name, clues)
        if kind == "number":
            _refuse_mixed_symbols(name, clues)
        evidence = frozenset() if kind == "text" else _evidence(name, kind, clues, reading)
        agreed[name] = Agreed(kind, evidence)
    return agreed


def _clue(column: Parsed | pl.Series) -> Clue | None:
    if isinstance(column, pl.Series):  # plain numbers, parsed as the file was read
        fractions = frozenset([0] if (column % 1 != 0).any() else [])
        return Clue("number", fractions, _some(column)) if column.count() else None
    if words.is_gap(distinct := words.shortened(column.text)).all():
        return None
    if column.kind == "text":
        return Clue("text", frozenset(), frozenset(), cells.are_codes(cells.known_cells(distinct)))
    found, evidence = column.readings, column.readings.evidence
    if column.kind == "number" and found.first is found.second:
        # 1.5 raises no doubt in its own file, but it rules out a decimal comma in the others.
        dotted = column.text.filter(column.text.str.contains(".", literal=True))
        evidence = numbers.readings(dotted.head(1000), ";").evidence
    signs = numbers.symbols(distinct).drop_nulls() if found.first is not found.second else ()
    return Clue(column.kind, frozenset(evidence), _some(found.either), symbol=next(iter(signs), ""))


def _some(values: pl.Series) -> frozenset[object]:
    return frozenset(values.drop_nulls().unique().head(FEW_VALUES + 1))


def _kind(name: str, clues: Mapping[str, Clue]) -> Kind:
    files = {clue.kind: file for file, clue in reversed([*clues.items()])}
    if len(files) == 1 or files.keys() == {"date", "datetime"}:
        return "datetime" if "datetime" in files else next(iter(files))
    # A file may happen to hold only those levels that look like numbers: 1 and 2, but not 3+.
    few = len(frozenset().union(*(clue.values for clue in clues.values()))) <= FEW_VALUES
    if few or any(clue.codes for clue in clues.values()):
        return "text"
    first, second, *_ = (f"{_NOUNS.get(kind, kind)} in {file}" for kind, file in files.items())
    raise DataError(
        f"column {name!r} holds {second}, but {first}. Make a word a gap with --missing, or read "
        f"the column as categories with --categorical {shlex.quote(name)}"
    )


def _refuse_mixed_symbols(name: str, clues: Mapping[str, Clue]) -> None:
    """As within a file: 5% beside 5 or 0.05, or dollars beside euros."""
    first, usual = next(((file, c.symbol) for file, c in clues.items() if c.symbol), ("", ""))
    for file, clue in clues.items():
        if clue.symbol != usual and (clue.symbol or (usual == "%" and clue.values != {0})):
            raise DataError(
                f"column {name!r} has {usual} in {first} but not in {file}. Write them one way."
            )


def _evidence(name: str, kind: Kind, clues: Mapping[str, Clue], reading: Reading) -> frozenset[int]:
    files = {side: file for file, clue in reversed([*clues.items()]) for side in clue.evidence}
    option = cells.option_of(kind)
    # If the option is given, or one file has both ways, reading it will name the cell at fault.
    if len(set(files.values())) == 2 and getattr(reading, option) is None:
        first, second = (f"--{option} {CONVENTIONS[option][at]} in {files[at]}" for at in (0, 1))
        raise DataError(
            f"column {name!r} is written as for {first} but as for {second}. Write all files one "
            "way."
        )
    return frozenset(files)
