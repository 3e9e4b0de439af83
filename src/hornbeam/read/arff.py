"""Weka's ARFF."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from hornbeam.data.table import MOST_COLUMNS
from hornbeam.errors import DataError
from hornbeam.read.delimited import frame_of, refuse_long_cells
from hornbeam.read.layout import name_columns, unused_name
from hornbeam.read.limits import MOST_UNPACKED_CELLS, refuse_above
from hornbeam.read.options import Kind, Sheet, cell_error

_TOKEN = re.compile(
    r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([{}]|[^\s,{}%'"][^\s,{}%]*)|(%.*)|(['"])"""
)
_SPECIAL = re.compile(r"""[\s'"{}%]""")
_OMITTED = {"number": "0", "text": ""}  # by a sparse row
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS: dict[str, Kind] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "text",
}
_JAVA_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%3f",
    "a": "%p", "EEE": "%a", "EEEE": "%A", "Z": "%z", "XXX": "%:z",
}  # fmt: skip


class _Quoted(str):
    """Never a gap or a brace."""


class _Attribute(NamedTuple):
    name: str
    kind: Kind
    levels: list[str] | None = None
    form: str = ""  # of a date


def is_arff(text: str) -> bool:
    lines = (line.strip().lower() for line in text[:1_000_000].splitlines())
    return next((line for line in lines if line and line[0] != "%"), "").startswith("@relation")


def read_arff(text: str) -> Sheet:
    lines = enumerate(text.split("\n"), 1)
    attributes = list(_header(lines))
    refuse_above(MOST_COLUMNS, len(attributes), "columns")
    omitted = [each.levels[0] if each.levels else _OMITTED.get(each.kind) for each in attributes]
    written = [(number, line) for number, line in lines if line.strip()[:1] not in ("", "%")]
    refuse_above(max(MOST_UNPACKED_CELLS, len(text)), len(written) * len(omitted), "cells")
    rows = [_row(tokens, omitted, at) for at, line in written if (tokens := _tokens(line, at))]
    names = [attribute.name for attribute in attributes]
    *columns, weights = frame_of(rows, len(names) + 1).get_columns()
    table = name_columns(names, pl.DataFrame(columns), needed=names)
    refuse_long_cells(table)
    declared = dict(zip(table.columns, attributes, strict=True))
    columns = [
        _dates(each, declared[each.name].form) if declared[each.name].form else each
        for each in table
    ]
    kinds, weight = {name: each.kind for name, each in declared.items()}, None
    if weights.count():
        weight = unused_name("weight", declared)
        columns, kinds[weight] = [*columns, weights.fill_null("1").alias(weight)], "number"
    levels = {name: each.levels for name, each in declared.items() if each.levels is not None}
    return Sheet(pl.DataFrame(columns), kinds=kinds, levels=levels, weight=weight)


def _tokens(line: str, number: int) -> list[str]:
    if not _SPECIAL.search(line):
        return [token for token in line.split(",") if token]
    tokens: list[str] = []
    for match in _TOKEN.finditer(line):
        if match.lastindex == 5:
            raise DataError(f"line {number} has a quote that does not close.")
        if match.lastindex in (1, 2):
            text = match[match.lastindex]
            tokens.append(_Quoted(re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), text)))
        elif match.lastindex == 3:
            tokens.append(match[3])
    return tokens


def _is(token: str, mark: str) -> bool:
    return token == mark and not isinstance(token, _Quoted)


def _header(lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    n_attributes = 0
    for number, line in lines:
        if line.strip().lower().startswith("@relation") or not (tokens := _tokens(line, number)):
            continue
        if tokens[0].lower() == "@data" and n_attributes:
            return
        if tokens[0].lower() != "@attribute" or len(tokens) < 3 or not tokens[1]:
            raise DataError(f"line {number} should be @attribute with a name and a type, or @data.")
        n_attributes += 1
        yield _attribute(str(tokens[1]), tokens[2:], number)
    raise DataError("it has no @data line.")


def _attribute(name: str, kind: list[str], number: int) -> _Attribute:
    if _is(kind[0], "{") and _is(kind[-1], "}") and len(kind) > 2:
        return _Attribute(name, "text", list(dict.fromkeys(map(str, kind[1:-1]))))
    if kind[0].lower() == "date":
        return _Attribute(name, "datetime", form=" ".join(kind[1:]) or "yyyy-MM-dd'T'HH:mm:ss")
    if kind[0].lower() not in _KINDS:
        raise DataError(
            f"line {number}: the type of {name!r} must be numeric, string, date or a list of "
            "values in braces."
        )
    return _Attribute(name, _KINDS[kind[0].lower()])


def _row(tokens: list[str], omitted: Sequence[str | None], number: int) -> list[str | None]:
    """The cells, and then the weight."""
    weight = None
    if len(tokens) > 3 and _is(tokens[-3], "{") and _is(tokens[-1], "}"):
        tokens, weight = tokens[:-3], str(tokens[-2])
    cells = [None if _is(token, "?") else str(token) for token in tokens]
    if _is(tokens[0], "{"):
        places, values, cells = tokens[1:-1:2], cells[2:-1:2], list(omitted)
        valid = (re.fullmatch("[0-9]{1,9}", place) and int(place) < len(cells) for place in places)
        if not _is(tokens[-1], "}") or len(places) != len(values) or not all(valid):
            raise DataError(f"line {number} should be pairs of a column's position and a value.")
        for place, value in zip(places, values, strict=True):
            cells[int(place)] = value
    if len(cells) != len(omitted):
        raise DataError(f"line {number} has {len(cells)} values, for {len(omitted)} attributes.")
    return [*cells, weight]


def _dates(column: pl.Series, java: str) -> pl.Series:
    def translate(match: re.Match[str]) -> str:
        if match[2] and match[0] not in _JAVA_FIELDS:
            raise DataError(
                f"the date format of {column.name!r} has {match[0]!r}, which is not read."
            )
        return _JAVA_FIELDS[match[0]] if match[2] else (match[1] or match[0]).replace("%", "%%")

    form, text = (
        re.sub(r"'([^']*)'|([A-Za-z])\2*|%", translate, java),
        column.alias(f" {column.name}"),
    )
    for fields, start, filler in (("%m%b%B", " %m", " 1"), ("%d", " %d", " 1")):  # as in yyyy-MM
        if not any(field in form for field in re.findall("%.", fields)):
            form, text = form + start, text + filler
    timed = "%H" in form or "%I" in form
    values = text.str.strptime(pl.Datetime("us") if timed else pl.Date, form, strict=False)
    if (strays := values.is_null() & text.is_not_null()).any():
        raise cell_error(column.alias(text.name), strays, f"is not a date in the form {java}")
    return values.alias(column.name)
