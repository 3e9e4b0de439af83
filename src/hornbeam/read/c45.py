"""C4.5's files: `.names` declares what the rows of `.data` and `.test` hold."""

import re
from typing import NamedTuple

import polars as pl

from hornbeam.data.table import MOST_COLUMNS
from hornbeam.errors import DataError
from hornbeam.read.delimited import frame_of, refuse_long_cells
from hornbeam.read.layout import unused_name
from hornbeam.read.limits import refuse_above
from hornbeam.read.options import Kind, Sheet

_KINDS: dict[str, Kind] = {"continuous": "number", "date": "date", "timestamp": "datetime"}


class Names(NamedTuple):
    attributes: dict[str, list[str]]  # each with its values, or a word for its type
    target: str


def _entries(line: str) -> list[str]:
    """What commas divide, less a comment and a closing period. A backslash escapes."""
    if "\\" not in line:
        entries = line.partition("|")[0].strip().removesuffix(".").split(",")
        return [entry.strip() for entry in entries] if entries != [""] else []
    body = re.sub(r"(\\.)|\|.*", lambda match: match[1] or "", line).strip()
    entries = re.findall(r"((?:\\.|[^,\\])*+),", re.sub(r"(?<!\\)\.$", "", body) + ",")
    return [re.sub(r"\\(.)", r"\1", entry.strip()) for entry in entries] if body else []


def parse_names(text: str) -> Names | None:
    """None if it is something else, such as a description in prose."""
    classes: list[str] = []
    attributes: dict[str, list[str]] = {}
    values, goes_on = classes, True
    for line in text.split("\n"):
        if not (entries := _entries(line)):
            continue
        declaration = re.match(r"((?:\\.|[^:\\|,])++):(.*)", line)
        if declaration and classes and not (goes_on and values):
            name, entries = (
                re.sub(r"\\(.)", r"\1", declaration[1].strip()),
                _entries(declaration[2]),
            )
            if not name or name in attributes:
                return None
            values = attributes[name] = []
        elif not goes_on:
            return None
        goes_on = not entries or not entries[-1]
        values += [
            entry.removeprefix("[ordered]").strip() for entry in entries if entry not in ("", "?")
        ]
    refuse_above(MOST_COLUMNS, len(attributes), "columns")
    if not classes or not attributes or not all(attributes.values()):
        return None
    if len(classes) == 1 and classes[0] in attributes:  # C5.0 names the attribute
        return Names(attributes, classes[0])
    target = unused_name("class", attributes)
    return Names(attributes | {target: classes}, target)


def read_c45(text: str, names: Names) -> Sheet:
    attributes, rows = names.attributes, []
    for number, line in enumerate(text.split("\n"), 1):
        if entries := _entries(line):
            if len(entries) != len(attributes):
                raise DataError(
                    f"line {number} has {len(entries)} values, but the .names file declares "
                    f"{len(attributes)}, with the class."
                )
            rows.append([None if entry in ("?", "") else entry for entry in entries])
    if not rows:
        raise DataError("it has no rows.")
    order, classes = list(attributes), set(attributes[names.target])
    class_first = order[-1] == names.target and all(
        row[0] in classes and row[-1] not in classes for row in rows
    )
    if class_first:
        order.insert(0, order.pop())
    cells = frame_of(rows, len(order))
    refuse_long_cells(cells)
    types = {name: _type_word(values) for name, values in attributes.items()}
    # Old sets with the class first were not written for C4.5, so nothing ever checked their lists.
    listed = [] if class_first else [name for name in order if types[name] is None]
    return Sheet(
        pl.DataFrame(dict(zip(order, cells, strict=True))),
        kinds={name: _KINDS.get(word or "", "text") for name, word in types.items()},
        levels={name: list(dict.fromkeys(attributes[name])) for name in listed},
        target=names.target,
        aside=[name for name in order if types[name] in ("ignore", "label")],
    )


def _type_word(values: list[str]) -> str | None:
    """None for a list of values."""
    word = values[0].partition(" ")[0].lower() if len(values) == 1 else ""
    return word if word in (*_KINDS, "discrete", "ignore", "label") else None
