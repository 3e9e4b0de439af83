"""Dates and times in their usual spellings."""

import polars as pl

from hornbeam.read.doubt import Readings
from hornbeam.read.options import cell_error

_MONTHS = "january february march april may june july august september october november december"
_NUMBER_OF = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, 9)
}
_WORD = r"(?<b>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_YEAR, _DAY = r"(?<y>[0-9]{4}|[0-9]{2})", r"(?<a>[0-9]{1,2})(st|nd|rd|th|\.)?"
_TIME = (
    r"(,?[ t]+(at )?(?<h>[0-9]{1,2}):(?<min>[0-9]{2})(:(?<s>[0-9]{2}([.,][0-9]+)?))?"
    r" ?(?<half>[ap])?(\.?m\.?)? ?(?<zone>z|utc|gmt|[+-][0-9]{2}(:?[0-9]{2})?)?)?"
)
# `a` is the day and `b` the month, except that in the last form it may be the other way round.
_FORMS = (
    r"(?<y>[0-9]{4})[/.-](?<b>[0-9]{1,2})[/.-](?<a>[0-9]{1,2})",
    rf"{_WEEKDAY}{_DAY}[ /-]?{_WORD},?[ /-]?{_YEAR}",
    rf"{_WEEKDAY}{_WORD}[ /-]{_DAY},?[ /-]{_YEAR}",
    r"(?<a>[0-9]{1,2})\. ?(?<b>[0-9]{1,2})\. ?(?<y>[0-9]{4})",
    r"(?<a>[0-9]{2})\.(?<b>[0-9]{2})\.(?<y>[0-9]{2})",
    rf"(?<a>[0-9]{{1,2}})[/-](?<b>[0-9]{{1,2}})[/-]{_YEAR}",
)
_ALL_PAIRS = r"^[0-9]{2}[/-][0-9]{2}[/-][0-9]{2}( |$)"
_FIELDS = ("y", "a", "b", "h", "min", "s", "half", "zone")


def looks_like(column: pl.Series) -> pl.Series:
    forms = "|".join(
        form.replace("?<y>", "").replace("?<a>", "").replace("?<b>", "") for form in _FORMS
    )
    return column.str.contains(f"(?i)^({forms}){_TIME}$").fill_null(False)


def has_times(column: pl.Series) -> bool:
    return bool(column.str.contains(":", literal=True).any())


def refuse_short_years(column: pl.Series) -> None:
    """Where every cell is like 24-01-31, the year may come first."""
    first = column.drop_nulls().head(1).str.contains(_ALL_PAIRS)
    if first.any() and column.str.contains(_ALL_PAIRS).all():
        days = column.str.slice(0, 8).str.replace_all("/", "-", literal=True)
        if days.str.to_date("%y-%m-%d", strict=False).count() == column.count():
            raise cell_error(
                column,
                column.is_not_null(),
                "may begin with its year. If so, write years in full. If not, give --dates "
                "day-first or --dates month-first.",
            )


def readings(column: pl.Series) -> Readings:
    """With the day first, and with the month first. Times with a zone come back in UTC."""
    if column.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():  # the usual form, at full speed
        days = column.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
        return Readings(days, days)
    text = column.str.to_lowercase()
    parts, swappable = _parts(text, _FORMS[0]), pl.repeat(False, len(text), eager=True)
    for form in _FORMS[1:]:
        if parts["y"].count() == text.count():
            break
        found = _parts(text, form)
        swappable = found["y"].is_not_null() & (form == _FORMS[-1])
        parts = pl.DataFrame(
            [own.fill_null(other) for own, other in zip(parts, found, strict=True)]
        )
    zoned, dated = parts["zone"].is_not_null(), parts["y"].is_not_null()
    if zoned.any() and (dated & ~zoned).any():
        complaint = "has no time zone, but other rows do. Give one in all or none."
        raise cell_error(column, dated & ~zoned, complaint)
    day, month = parts["a"], parts["b"].replace(_NUMBER_OF)
    first = _moments(parts, day, month)
    if not swappable.any():
        return Readings(first, first)
    return Readings(
        first, _moments(parts, month.zip_with(swappable, day), day.zip_with(swappable, month))
    )


def _parts(text: pl.Series, form: str) -> pl.DataFrame:
    return text.str.extract_groups(f"^{form}{_TIME}$").struct.unnest().select(_FIELDS)


def _moments(parts: pl.DataFrame, day: pl.Series, month: pl.Series) -> pl.Series:
    year, hour, half = pl.col("y"), pl.col("h").cast(pl.Int32).fill_null(0), pl.col("half")
    century = (
        pl.when(year.str.len_bytes() == 4)
        .then(pl.lit(""))
        .when(year < "69")
        .then(pl.lit("20"))
        .otherwise(pl.lit("19"))
    )
    hour = (
        pl.when(half.is_null())
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (half == "p").cast(pl.Int32))
    )
    seconds = pl.col("s").fill_null("00").str.replace(",", ".")
    zone = pl.col("zone").fill_null("").str.replace("^[a-z]+$", "Z")
    text = pl.format(
        "{}{}-{}-{}T{}:{}:{}{}",
        century,
        year,
        pl.lit(month),
        pl.lit(day),
        hour,
        pl.col("min").fill_null("00"),
        seconds,
        zone,
    )
    form = "%Y-%m-%dT%H:%M:%S%.f" + "%#z" * (parts["zone"].count() > 0)
    return parts.select(text).to_series().str.to_datetime(form, time_unit="us", strict=False)
