"""Types columns of text: by their cells when learning, and by a model's schema after."""

import shlex
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import polars as pl

from hornbeam.errors import DataError
from hornbeam.read import dates, numbers
from hornbeam.read.doubt import Readings
from hornbeam.read.options import Kind, Reading, cell_error
from hornbeam.read.words import blanked, is_gap, shortened

T = TypeVar("T")

# The two conventions of each kind, as the options name them.
CONVENTIONS = {"decimal": (".", ","), "dates": ("day-first", "month-first")}
FEW_VALUES = 11  # so few numbers, beside words, are levels and no measurement
_QUESTIONS = {
    "decimal": "may have a decimal mark or a thousands separator. Give --decimal . or --decimal ,",
    "dates": "may have the day or the month first. Give --dates day-first or --dates month-first.",
}
_EXPECTED = {
    "number": "a number",
    "boolean": "true or false",
    "date": "a date",
    "datetime": "a date or time",
}


def option_of(kind: Kind) -> str:
    return "decimal" if kind == "number" else "dates"


class Parsed(NamedTuple):
    """A column whose kind is known, though some of its cells may still be in doubt."""

    text: pl.Series
    kind: Kind
    readings: Readings

    @property
    def option(self) -> str:
        return option_of(self.kind)

    def refuse_doubts(self, among: pl.Series | bool = True) -> None:
        found = self.readings
        if found.first is not found.second and (doubtful := found.doubtful & among).any():
            raise cell_error(self.text, doubtful, _QUESTIONS[self.option])

    def settled(self, side: int | None, *, firm: bool) -> pl.Series:
        """Under one convention, or with None, where both agree. A firm one allows no other."""
        found = self.readings
        if side is None:
            self.refuse_doubts()
            return found.either
        if found.first is found.second or 1 - side not in found.evidence:
            return found[side]
        if not firm and not found.doubtful.any():
            return found.either
        choice = f"--{self.option} {CONVENTIONS[self.option][side]}"
        fix = "Write them all one way." if firm else f"Give --{self.option} for this file."
        strays = found[side].is_null() & found[1 - side].is_not_null()
        raise cell_error(self.text, strays, f"is not written as other cells are ({choice}). {fix}")


def each_column(work: Callable[[pl.Series], T], columns: Iterable[pl.Series]) -> list[T]:
    """polars takes a name such as "*" for a pattern, unless a space comes first. It releases the
    GIL, and `map` raises the error of the first column at fault."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, (column.alias(f" {column.name}") for column in columns)))


def without_missing(column: pl.Series, reading: Reading) -> pl.Series:
    """Less the cells that the user calls missing. -999 is also -999.0."""
    if not reading.missing:
        return column
    words = pl.Series(list(map(str, reading.missing)), dtype=pl.String)
    codes = numbers.plain(words).drop_nulls().implode()
    if column.dtype.is_numeric():
        return blanked(column, column.cast(pl.Float64).is_in(codes))
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    return blanked(column, text.is_in(words.implode()) | numbers.plain(text).is_in(codes))


def parse(column: pl.Series, kind: Kind, separator: str) -> Parsed:
    if kind == "number":
        return Parsed(column, kind, numbers.readings(column, separator))
    if kind in ("date", "datetime"):
        return Parsed(column, kind, dates.readings(column))
    values = column
    if kind == "boolean":
        meaning = {"true": True, "false": False}
        values = column.str.to_lowercase().replace_strict(
            meaning, default=None, return_dtype=pl.Boolean
        )
    return Parsed(column, kind, Readings(values, values))


def known_cells(column: pl.Series) -> pl.Series:
    """Less the words for a gap. The pattern is slow, so plain numbers are spared it."""
    if numbers.plain(column).count() == column.count():
        return column
    return blanked(column, is_gap(column))


def convert(column: pl.Series, kind: Kind, separator: str) -> Parsed:
    """Give a column the type that `kind` names, whatever the other rows hold."""
    if kind == "number" and (plain := numbers.all_plain(column, separator)):
        return Parsed(column, kind, plain)
    parsed = parse(column if kind == "text" else known_cells(column), kind, separator)
    if (strays := _strays(parsed)).any():
        missing = shlex.quote(column.filter(strays)[0][:60])
        raise cell_error(
            column, strays, f"is not {_EXPECTED[kind]}. Correct it, or give --missing {missing}"
        )
    return parsed


def force_numbers(
    column: pl.Series, unit: str, separator: str, notify: Callable[[str], None]
) -> Parsed:
    """The unit is dropped, and any other word is a gap."""
    column = known_cells(column).str.strip_suffix(unit).str.strip_chars()
    parsed = parse(column, "number", separator)
    if n_words := _strays(parsed).sum():
        notify(
            f"Cells of {column.name[1:]!r} read as gaps because they are not numbers: {n_words:,}."
        )
    return parsed


def infer(column: pl.Series, separator: str) -> Parsed:
    """Give a column the one type that fits all of its cells."""
    words = parse(column, "text", separator)
    kind = _likely_kind(distinct := shortened(column))
    if kind == "text":
        _refuse_units(column, distinct)
        return words
    parsed = parse(known_cells(column), kind, separator)
    strays = _strays(parsed)
    if not strays.any():
        _refuse_mixed_symbols(parsed)
        return parsed
    if _is_meant(parsed, strays):
        raise _misfit(parsed, strays)
    return words


def _likely_kind(column: pl.Series) -> Kind:
    """The kind that the most cells look like."""
    if not column.str.contains(r"(?i)[0-9]|^(true|false|[+-]?inf)$").any():
        return "text"
    values = known_cells(column)
    if are_codes(values):
        return "text"
    n_plain = numbers.plain(values).count()
    if 0 < n_plain == values.count():
        return "number"
    distinct = values.drop_nulls().head(2000).unique()
    hints: dict[Kind, pl.Series] = {
        "number": numbers.looks_like(distinct),
        "datetime" if dates.has_times(values) else "date": dates.looks_like(distinct),
        "boolean": distinct.str.contains(r"(?i)^(true|false)$"),
    }
    kind = max(hints, key=lambda kind: hints[kind].sum())
    return kind if hints[kind].any() or n_plain else "text"


def are_codes(values: pl.Series) -> bool:
    """Digits with a leading zero, or too many of them for a number to keep."""
    if not values.str.contains(r"^(0[0-9]+|[+-]?[0-9]{19,})$").any():
        return False
    if values.str.contains(r"^0[0-9]+$").any():
        return not values.str.contains(r"[.,]").any()
    whole = values.str.contains(r"^[+-]?[0-9]+$").all()
    return whole and values.cast(pl.Int64, strict=False).count() < values.count()


def _strays(parsed: Parsed) -> pl.Series:
    return parsed.readings.either.is_null() & parsed.text.is_not_null()


def _is_meant(parsed: Parsed, strays: pl.Series) -> bool:
    """Whether a column is plainly of this kind, but for some slips."""
    total, n_strays = parsed.text.count(), int(strays.sum())
    share = 0.01 if parsed.kind == "boolean" else 0.1
    if 2 * n_strays < total and (n_strays == 1 or n_strays <= share * total):
        return True
    if parsed.kind in ("date", "datetime") and dates.looks_like(parsed.text).sum() >= 0.9 * total:
        return True
    # A measurement with a word or two for "unknown", however often they occur.
    return (
        parsed.readings.either.n_unique() > FEW_VALUES
        and parsed.text.filter(strays).n_unique() <= 3
    )


def _options(column: pl.Series) -> str:
    return f"read the column as categories with --categorical {shlex.quote(column.name[1:])}"


def _misfit(parsed: Parsed, strays: pl.Series) -> DataError:
    word = shlex.quote(parsed.text.filter(strays)[0][:60])
    units = "If the row holds units, drop it with --skip-row 1. Else make" if strays[0] else "Make"
    return cell_error(
        parsed.text,
        strays,
        f"is not {_EXPECTED[parsed.kind]}, though most of the column's cells are. {units} it a gap "
        f"with --missing {word}, or {_options(parsed.text)}",
    )


def _refuse_units(column: pl.Series, distinct: pl.Series) -> None:
    # A few distinct values, such as "36 months" and "60 months", serve well as categories.
    if distinct.n_unique() > 20 and numbers.common_unit(known_cells(distinct)):
        complaint = f"has a unit. Drop that with --numeric {shlex.quote(column.name[1:])}, or "
        raise cell_error(column, ~is_gap(column), complaint + _options(column))


def _refuse_mixed_symbols(parsed: Parsed) -> None:
    """5% beside 5 or 0.05, or dollars beside euros."""
    if parsed.kind != "number" or parsed.readings.first is parsed.readings.second:
        return
    signs = numbers.symbols(parsed.text)
    if signs.count():
        usual = signs.drop_nulls()[0]
        bare = signs.is_null() & (parsed.readings.either != 0) & (usual == "%")
        if (odd := (signs != usual).fill_null(False) | bare.fill_null(False)).any():
            complaint = f"lacks the {usual} of other cells. Write them all one way, or "
            raise cell_error(parsed.text, odd, complaint + _options(parsed.text))
