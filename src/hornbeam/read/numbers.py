"""Numbers as they are written: with either decimal mark, grouped digits, and signs of any kind."""

import numpy as np
import polars as pl

from hornbeam.read.doubt import Readings

_DRESSED = (
    r"^'?(?<open>\()?(?<sign>[-+\u2212])?(?<before>\p{Sc})?\s?(?<inner>[-\u2212])?"
    r"(?<digits>[0-9][0-9.,'\u2019\s]*?|[.,][0-9]+)(?<power>[eE][-+]?[0-9]+)?"
    r"\s?(?<after>[%\p{Sc}])?(?<close>[-)])?$"
)
_SPACED = r"^[1-9][0-9]{0,2}(['\u2019\s][0-9]{3})+([.,][0-9]+)?$"
_UNIT = r"^-?[0-9][0-9.,]*\s?([\p{L}°][\p{L}°/²³]*)$"


def plain(column: pl.Series) -> pl.Series:
    """Each cell as a float, or null if it is not a plain number."""
    return without_nan(column.cast(pl.Float64, strict=False))


def without_nan(column: pl.Series) -> pl.Series:
    """NaN becomes null. Most of polars' methods take 100 µs on any column, so NumPy looks first."""
    if column.dtype.is_float() and np.isnan(column.to_numpy()).sum() > column.null_count():
        return column.fill_nan(None)
    return column


def has_fractions(column: pl.Series) -> bool:
    if not column.dtype.is_float():
        return column.dtype.is_decimal() and not (column == column.round()).all()
    values = column.to_numpy()
    return any((np.floor(part) < part).any() for part in (values[:100], values))


def looks_like(column: pl.Series) -> pl.Series:
    found = readings(column, ";")
    return found.first.is_not_null() | found.second.is_not_null()


def separator_like(separator: str, mark: str | None) -> str:
    """With a decimal comma, any delimited text groups digits as text with semicolons does."""
    return ";" if separator and mark == "," else separator


def all_plain(column: pl.Series, separator: str) -> Readings | None:
    """The one reading of a column whose cells are all plain numbers."""
    simple = plain(column)
    # Where semicolons separate cells, a dot often separates thousands.
    if simple.count() < column.count() or (
        separator == ";" and column.str.contains(".", literal=True).any()
    ):
        return None
    return Readings(simple, simple)


def readings(column: pl.Series, separator: str) -> Readings:
    """With a decimal point, and with a decimal comma."""
    if found := all_plain(column, separator):
        return found
    simple = plain(column)
    parts = column.str.extract_groups(_DRESSED).struct.unnest()
    digits = pl.col("digits")
    joined = pl.when(digits.str.contains(_SPACED)).then(digits.str.replace_all(r"['\u2019\s]", ""))
    parts = parts.with_columns(joined.otherwise(digits))
    point, comma = parts.select(_value(".", ",").alias("point"), _value(",", ".").alias("comma"))
    words = simple.set(~simple.is_infinite().fill_null(False), None)  # inf
    return Readings(point.fill_null(simple), comma.fill_null(words))


def _value(mark: str, group: str) -> pl.Expr:
    grouped = rf"[1-9][0-9]{{0,2}}(\{group}[0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" * (group == ",")
    digits, closer = pl.col("digits"), pl.col("close")
    valid = digits.str.contains(rf"^([0-9]*|{grouped}{lakhs})(\{mark}[0-9]*)?$")
    paired = pl.col("open").is_not_null() == closer.eq_missing(")")
    minus = pl.any_horizontal(
        pl.col("sign").fill_null("+") != "+", pl.col("inner", "close").is_not_null()
    )
    power = pl.col("power").fill_null(
        pl.when(pl.col("after") == "%").then(pl.lit("e-2")).otherwise(pl.lit(""))
    )
    text = (
        digits.str.replace_all(group, "", literal=True).str.replace(mark, ".", literal=True) + power
    )
    return pl.when(valid & paired).then(
        text.cast(pl.Float64, strict=False) * (1 - 2 * minus.cast(pl.Int8))
    )


def symbols(column: pl.Series) -> pl.Series:
    """Each cell's currency or percent sign."""
    return column.str.extract(r"([%\p{Sc}])")


def common_unit(column: pl.Series) -> str:
    """The unit, if most cells are like "12 kg" and none has another."""
    units = column.str.extract(_UNIT).drop_nulls()
    return units[0] if 2 * len(units) > column.count() and units.n_unique() == 1 else ""
