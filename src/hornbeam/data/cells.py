"""Turn a column of trimmed text into numbers, booleans, dates or times."""

import shlex
from collections.abc import Callable
from typing import Literal

import polars as pl

from hornbeam.errors import DataError

Kind = Literal["number", "text", "boolean", "date", "datetime"]

_GAP = (
    r"(?i)^(\?|na|n/a|[+-]?nan|nat|null|none|<na>|\\N"
    r"|#(n/a|div/0!|value!|ref!|name\?|num!|null!|spill!|calc!))$"
)
_DATE = r"\d{4}-\d\d-\d\d"
_ZONE = r"(Z|[+-]\d\d(:?\d\d)?)"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"

# Spellings that would otherwise turn a column of numbers or dates into categories unnoticed.
_DRESSED_NUMBER = (
    r"^'?[-+\u2212(]?\p{Sc}?\s?[-\u2212]?(\d+([,.'\u2019\s]\d{2,3})*([.,]\d+)?|[.,]\d+)"
    r"([eE][-+]?\d+)?\s?[%\p{Sc}]?[-)']?$"
)
_DRESSED_DATE = (
    r"(?i)^(\d\d?[/.-]\d\d?[/.-](\d\d){1,2}|\d{4}[/.-]\d\d?[/.-]\d\d?"
    rf"|([a-z]+, )?(\d\d?\.?[ -]{_MONTH}[ -]|{_MONTH} \d\d?,? )(\d\d){{1,2}})(,?[ T]\d.*)?$"
)
_EXPECTED = {
    "number": "a plain number such as 1234.5 (no decimal comma, thousands separator or unit)",
    "boolean": "true or false",
    "date": "a date written as 2024-01-31",
    "datetime": "a time written as 2024-01-31 14:30:00",
}


def as_number(column: pl.Series) -> pl.Series:
    """Each cell as a float, or null if it is not a number."""
    return column.cast(pl.Float64, strict=False).fill_nan(None)


def _as_boolean(column: pl.Series) -> pl.Series:
    meaning = {"true": True, "false": False}
    return column.str.to_lowercase().replace_strict(meaning, default=None, return_dtype=pl.Boolean)


def _as_date(column: pl.Series) -> pl.Series:
    # The pattern first, because %Y would take 01-02-03 for a day in the year 1.
    return column.str.extract(f"^({_DATE})$").str.to_date("%Y-%m-%d", strict=False)


def _as_datetime(column: pl.Series) -> pl.Series:
    full = (
        column.str.extract(rf"^{_DATE}([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?{_ZONE}?)?$", 0)
        .str.replace(r"^(.{10})$", "${1}T00:00")
        .str.replace(r"^(.{10}).(.{5})($|[^:])", "${1}T${2}:00${3}")
        .str.replace(r"^(.{10}) ", "${1}T")
    )
    local = full.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
    if local.count() == full.count():
        return local
    zoned = full.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False)
    if local.count() and zoned.count():
        cell = _first(column, local.is_not_null())
        raise DataError(f"{cell} has no time zone, but other rows do. Give one in all or none.")
    return zoned if zoned.count() else local


_PARSERS: dict[Kind, Callable[[pl.Series], pl.Series]] = {
    "number": as_number,
    "boolean": _as_boolean,
    "date": _as_date,
    "datetime": _as_datetime,
}


def convert(column: pl.Series, kind: Kind) -> pl.Series:
    """Give a column the type that `kind` names, whatever the other rows hold."""
    if kind == "text":
        return column
    parsed = _PARSERS[kind](column)
    if _has_strays(column, parsed):
        raise DataError(f"{_first(column, _strays(column, parsed))} is not {_EXPECTED[kind]}.")
    return parsed


def infer(column: pl.Series, separator: str) -> pl.Series:
    """Give a column the one type that fits all of its cells."""
    numbers = as_number(column)
    if numbers.count() and not _has_strays(column, numbers):
        return _narrow(column, numbers, separator)
    if not column.str.contains(r"(?i)\d|^(true|false)$").any():
        return column
    values = column.set(column.str.contains(_GAP).fill_null(False), None)
    first = values.drop_nulls().head(1)
    for kind, parse in _PARSERS.items():
        # One cell can rule a type out cheaply; only all of them can rule it in.
        if kind != "number" and parse(first).count():
            parsed = parse(values)
            if parsed.count() == values.count():
                return parsed
    _check_text(values, numbers)
    return column


def _narrow(column: pl.Series, numbers: pl.Series, separator: str) -> pl.Series:
    """Choose among floats, integers and codes for a column of numbers."""
    if (numbers == numbers.floor()).all():
        integers = column.cast(pl.Int64, strict=False)
        if integers.count() == numbers.count():
            return column if column.str.contains(r"^0\d").any() else integers
        if column.str.contains(r"^[+-]?\d+$").sum() == numbers.count():
            return column  # Too long for Int64: floats would merge distinct codes.
    # Where semicolons separate cells, a dot often separates thousands.
    grouped = r"^-?(0|[1-9]\d{0,2}(\.\d{3})?)$"
    if separator == ";" and column.str.contains(grouped).sum() == numbers.count():
        raise DataError(
            f"{_first(column, column.str.contains('.', literal=True))} may have a decimal point or "
            "a thousands separator. Remove thousands separators, or save the file with commas "
            "between cells if these are decimals."
        )
    return numbers


def _check_text(values: pl.Series, numbers: pl.Series) -> None:
    """Stop where a column that would be read as text is plainly meant as something else."""
    if values.str.contains(r"^0\d+$").any() and not values.str.contains("[.,]").any():
        return  # Codes, some with letters.
    if _nearly_all(values.str.contains(r"(?i)^(true|false)$"), share=0.99):
        raise _misfit(values, _as_boolean(values), "boolean")
    if _nearly_all(values.str.contains(_DRESSED_DATE)):
        kind: Kind = "datetime" if values.str.contains(r"\d:\d").any() else "date"
        raise _misfit(values, _PARSERS[kind](values), kind)
    numeric = values.str.contains(_DRESSED_NUMBER) | numbers.is_not_null()
    # A measurement with a word or two for "unknown", however often they occur.
    measured = values.filter(numeric).n_unique() > 10 and values.filter(~numeric).n_unique() <= 3
    if measured or _nearly_all(numeric) or _has_unit(values):
        raise _misfit(values, numbers, "number")


def _has_unit(values: pl.Series) -> bool:
    # A few distinct values, such as "36 months" and "60 months", serve well as categories.
    units = values.str.extract(r"^-?\d[\d.,]*\s?([\p{L}°][\p{L}°/²³]*)$").drop_nulls()
    return len(units) == values.count() and units.n_unique() == 1 and values.n_unique() > 20


def _nearly_all(hits: pl.Series, share: float = 0.9) -> bool:
    count, total = int(hits.sum()), hits.count()
    return count * 2 > total and (count >= share * total or count == total - 1)


def _has_strays(column: pl.Series, parsed: pl.Series) -> bool:
    return parsed.count() < column.count() and _strays(column, parsed).any()


def _strays(column: pl.Series, parsed: pl.Series) -> pl.Series:
    return parsed.is_null() & ~column.str.contains(_GAP).fill_null(True)


def _first(column: pl.Series, where: pl.Series) -> str:
    row = where.arg_true()[0]
    return f"row {row + 1}, column {column.name.strip()!r}: {column[row][:60]!r}"


def _misfit(values: pl.Series, parsed: pl.Series, kind: Kind) -> DataError:
    return DataError(
        f"{_first(values, _strays(values, parsed))} is not {_EXPECTED[kind]}, though the column "
        f"seems to hold {kind}s. Correct or empty such cells, or read the column as categories "
        f"with --categorical {shlex.quote(values.name.strip())}."
    )
