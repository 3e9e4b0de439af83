"""Adds the values that a user declares to those that the rows have."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from hornbeam.arrays import Floats
from hornbeam.data.columns import learn_column, match_levels
from hornbeam.data.examples import Examples
from hornbeam.data.joining import with_levels
from hornbeam.data.schema import Column
from hornbeam.data.table import Table, find_columns
from hornbeam.data.values import as_levels, from_objects
from hornbeam.errors import DataError, OptionError


def with_domains(examples: Examples, domains: Any) -> Examples:
    if domains is None:
        return examples
    if not isinstance(domains, Mapping):
        raise OptionError(f"domains must be a dict from column to its values, not {domains!r}")
    schema = examples.schema
    columns, cells = list(schema.columns), list(examples.table.columns)
    places = find_columns(schema.names, domains, "domains")
    for at, values in zip(places, domains.values(), strict=True):
        columns[at], cells[at] = _declared(columns[at], cells[at], values)
    table = Table(cells, examples.table.n_rows)
    return examples._replace(schema=replace(schema, columns=tuple(columns)), table=table)


def _declared(column: Column, cells: Floats, values: Any) -> tuple[Column, Floats]:
    name = column.name
    if isinstance(values, str) or not isinstance(values, Collection) or len(values) == 0:
        raise OptionError(f"the domain of {name!r} must be a list of values, not {values!r}")
    if column.kind == "number":  # numbers that are listed are categories
        column, cells = learn_column(name, cells, categorical=True)
    if not column.has_levels:
        raise OptionError(f"column {name!r} holds dates: to give it a domain, make it categorical")
    levels = as_levels(from_objects(list(values), name)).levels
    for at in set(range(len(column.levels))).difference(match_levels(column.levels, levels)):
        if np.any(cells == at):
            raise DataError(f"column {name!r} has {column.levels[at]!r}, which its domain lacks")
    return with_levels(column, cells, levels)
