"""From a sheet of text to typed columns, with one reading of each doubt for the whole file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from hornbeam.data.schema import Spelling
from hornbeam.data.table import listing
from hornbeam.errors import DataError
from hornbeam.read import cells, dates, numbers, words
from hornbeam.read.cells import CONVENTIONS, Parsed
from hornbeam.read.options import Kind, Reading, Sheet, cell_error


class Typed(NamedTuple):
    table: pl.DataFrame
    sheet: Sheet
    spelling: Spelling


class Agreed(NamedTuple):
    """What all the files of a table show about a column."""

    kind: Kind
    evidence: frozenset[int]  # the conventions that some cell must have been written in


def type_sheet(sheet: Sheet, reading: Reading, agreed: Mapping[str, Agreed]) -> Typed:
    """`agreed` is empty unless the sheet is a part of a table."""
    found = parse_sheet(sheet, reading, agreed)
    sides = {one: _Side(found, one, reading, sheet.separator, agreed) for one in CONVENTIONS}
    columns = [
        each if isinstance(each, pl.Series) else _finish(each, sides[each.option], sheet, reading)
        for each in found
    ]
    table = pl.DataFrame(dict(zip(sheet.cells.columns, columns, strict=True)))
    missing, units = tuple(map(str, reading.missing)), tuple(_units(sheet, reading).items())
    spelling = Spelling(sides["decimal"].noted, sides["dates"].noted, missing, units)
    return Typed(table, sheet, spelling)


def parse_sheet(
    sheet: Sheet, reading: Reading, agreed: Mapping[str, Agreed]
) -> list[Parsed | pl.Series]:
    """A column that is not text comes as it is."""
    names, categorical = sheet.cells.columns, set(reading.categorical)
    require_columns(names, [*reading.numeric, *(n for n in reading.categorical if n != "all")])
    if "all" in categorical and "all" not in names:
        categorical = set(names)
    units, kinds = _units(sheet, reading), {name: each.kind for name, each in agreed.items()}
    separator = numbers.separator_like(sheet.separator, reading.decimal)

    def parse(column: pl.Series) -> Parsed | pl.Series:
        name, column = column.name[1:], cells.without_missing(column, reading)
        if name in units and not column.dtype.is_numeric():
            text = column.cast(pl.String)
            return cells.force_numbers(text, units[name], separator, reading.notify)
        if (sheet.typed and name not in agreed) or column.dtype != pl.String:
            return column
        kind = "text" if name in categorical else sheet.kinds.get(name, kinds.get(name))
        if kind is None:
            return cells.infer(column, separator)
        return cells.convert(column, kind, separator)

    commas = 1 in _evidence(agreed, "decimal")
    return _with_grouping_dots(cells.each_column(parse, sheet.cells), separator, commas)


def _evidence(agreed: Mapping[str, Agreed], option: str) -> set[int]:
    columns = (each for each in agreed.values() if cells.option_of(each.kind) == option)
    return {side for each in columns for side in each.evidence}


def require_columns(names: list[str], wanted: list[str]) -> None:
    known = set(names)
    for name in wanted:
        if name not in known:
            raise DataError(f"it has no column {name!r}. It has {listing(names, 40)}")


def _units(sheet: Sheet, reading: Reading) -> dict[str, str]:
    """Of the columns that the user calls numeric. Most have none."""
    forced = {name: sheet.cells.get_column(name).alias("") for name in reading.numeric}
    return {
        name: numbers.common_unit(cells.known_cells(column.cast(pl.String)))
        for name, column in forced.items()
    }


def _with_grouping_dots(
    found: list[Parsed | pl.Series], separator: str, commas_elsewhere: bool
) -> list[Parsed | pl.Series]:
    """Once one column has a decimal comma, 1.234 in another is no longer a plain fraction."""
    amounts = {
        at: each
        for at, each in enumerate(found)
        if isinstance(each, Parsed) and each.kind == "number"
    }
    commas = commas_elsewhere or any(1 in each.readings.evidence for each in amounts.values())
    if separator in ("", ";") or not commas:
        return found
    return [
        cells.parse(amounts[at].text, "number", ";") if at in amounts else each
        for at, each in enumerate(found)
    ]


class _Side:
    """Which of two conventions holds: by the option, by a column's own cells, or by the others'."""

    def __init__(
        self,
        found: list[Parsed | pl.Series],
        option: str,
        reading: Reading,
        separator: str,
        agreed: Mapping[str, Agreed],
    ) -> None:
        given, self._names = getattr(reading, option), CONVENTIONS[option]
        self._given = None if given is None else self._names.index(given)
        own = [each for each in found if isinstance(each, Parsed) and each.option == option]
        self._seen = {side for each in own for side in each.readings.evidence}
        self._seen |= _evidence(agreed, option)
        self._agreed = agreed
        # A plain decimal leaves no evidence of its own, since it raises no doubt.
        plain = (
            each
            for each in own
            if option == "decimal" and each.readings.first is each.readings.second
        )
        fractions = any((each.readings.first % 1 != 0).any() for each in plain)
        if self._seen != {1} and option == "decimal" and (fractions or separator == ","):
            self._seen.add(0)
        self._used: set[int] = set() if self._given is None else {self._given}

    def of(self, parsed: Parsed) -> int | None:
        if self._given is not None or parsed.readings.first is parsed.readings.second:
            return self._given
        evidence = parsed.readings.evidence
        if len(evidence) == 2:  # the majority, so that the error names a stray
            return int(parsed.readings.second.count() > parsed.readings.first.count())
        elsewhere = self._agreed.get(parsed.text.name[1:])
        sides = evidence or set(elsewhere.evidence if elsewhere else ()) or self._seen
        self._used |= sides
        return min(sides) if len(sides) == 1 else None

    @property
    def noted(self) -> Any:
        return self._names[min(self._used)] if len(self._used) == 1 else None


def _finish(parsed: Parsed, side: _Side, sheet: Sheet, reading: Reading) -> pl.Series:
    name = parsed.text.name[1:]
    if parsed.kind == "text":
        return _words(parsed.text, sheet, reading)
    if parsed.kind in ("date", "datetime") and reading.dates is None:
        dates.refuse_short_years(parsed.text)
    values = parsed.settled(None if parsed.kind == "boolean" else side.of(parsed), firm=True)
    if parsed.kind == "date":
        return values.cast(pl.Date)
    if parsed.kind != "number" or not (values == values.floor()).all():
        return values
    whole = parsed.text.cast(pl.Int64, strict=False)  # exact, where a float might not be
    if whole.count() == values.count():
        return whole
    grouped = name not in sheet.kinds and numbers.plain(parsed.text).ne_missing(values).any()
    return values.cast(pl.Int64) if grouped and (values.abs() < 2**53).all() else values


def _words(column: pl.Series, sheet: Sheet, reading: Reading) -> pl.Series:
    name = column.name[1:]
    if name in sheet.levels:
        strange = ~column.is_in(sheet.levels[name])
        if strange.any():
            declared = listing(sheet.levels[name])
            raise cell_error(column, strange, f"is not among the declared values: {declared}")
        return column
    if name in sheet.kinds:  # its format has its own word for a gap
        return column
    distinct = words.shortened(column)
    if words.without_gaps(distinct).count() < distinct.count():
        column = words.without_gaps(column)
    variants = (
        words.variants(column) if reading.merge_spellings and words.variants(distinct) else {}
    )
    if not variants:
        return column
    merged = column.replace(variants)
    if merged.n_unique() < column.n_unique():
        reading.notify(words.merge_notice(name, variants))
    return merged
