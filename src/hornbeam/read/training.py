"""From a file to examples: which column is the target, and which are left out."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples, gather_examples
from hornbeam.data.table import listing
from hornbeam.data.values import Levels
from hornbeam.errors import DataError
from hornbeam.read import roles
from hornbeam.read.columns import Typed, require_columns, type_sheet
from hornbeam.read.files import read_sheet
from hornbeam.read.labels import as_classes, holds_amounts
from hornbeam.read.options import Reading, Sheet, cell_error
from hornbeam.read.source import Place, opened


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The options that say what columns are for."""

    target: str | None = None
    weight: str | None = None
    ignore: Collection[str] = ()
    keep: Collection[str] = ()
    regression: bool | None = None
    categorical: Collection[str] = ()
    numeric: Collection[str] = ()
    merge_spellings: bool = True

    def target_among(self, names: list[str], unfit: Collection[str | None] = ()) -> str:
        """The one that was named, or else the last column that has no other role."""
        if self.target is not None:
            return self.target
        others = {self.weight, *self.ignore, *unfit}
        return next((name for name in reversed(names) if name not in others), names[-1])


@dataclass(frozen=True)
class TrainingFile:
    typed: Typed
    target: str
    weight: str | None
    left_out: dict[str, str]  # and why
    categorical: list[str]
    reading: Reading

    @property
    def features(self) -> list[str]:
        others = {self.target, self.weight, *self.left_out}
        return [name for name in self.typed.table.columns if name not in others]

    def labels(self, *, regression: bool) -> pl.Series:
        labels = self.typed.table.get_column(self.target).alias("target")  # not a pattern
        labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
        text = self.typed.sheet.cells.get_column(self.target).alias("text")
        return (
            labels if regression else as_classes(labels, None if self.typed.sheet.typed else text)
        )

    def examples(self, *, regression: bool | None, quiet: bool = False) -> Examples:
        target, notify = self.target, self.reading.notify
        labels = self.labels(regression=True)
        if len(labels) == 0:
            raise DataError("it has no rows to learn from")
        if labels.count() == 0:
            raise DataError(f"the target {target!r} is missing in every row")
        if not self.features:
            raise DataError("it needs a target, and another column to learn from")
        if labels.has_nulls() and not quiet:
            notify(f"Rows skipped because they have no {target!r}: {labels.null_count():,}.")
        if regression is None:
            regression = target not in self.categorical and holds_amounts(labels, target, notify)
        weights, labels = self._weights(labels.is_not_null()), self.labels(regression=regression)
        examples = gather_examples(
            {name: self._values(name) for name in self.features},
            labels.fill_null(strategy="forward").fill_null(strategy="backward").alias(target),
            weights,
            categorical=set(self.categorical).intersection(self.features),
            regression=regression,
        )
        schema = msgspec.structs.replace(examples.schema, spelling=self.typed.spelling)
        return examples._replace(schema=schema)

    def _weights(self, labelled: pl.Series) -> Floats | None:
        if self.weight is None:
            return None if labelled.all() else labelled.to_numpy().astype(np.float64)
        given = self.typed.table.get_column(self.weight).alias(f" {self.weight}")
        weights = given.cast(pl.Float64, strict=False)
        if (unusable := labelled & ~(weights.is_finite() & (weights >= 0)).fill_null(False)).any():
            raise cell_error(given, unusable, "is no weight, which is a number from 0 up.")
        return np.where(labelled.to_numpy(), weights.to_numpy(), 0.0)

    def _values(self, name: str) -> Any:
        column, levels = self.typed.table.get_column(name), self.typed.sheet.levels.get(name)
        if levels is None or column.dtype != pl.String:
            return column
        codes = column.alias("").cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
        return Levels(codes.to_numpy(), levels, declared=True)


def read_training_file(path: Place, reading: Reading, given: Roles) -> TrainingFile:
    kinds = {name: getattr(given, name) for name in ("categorical", "numeric", "merge_spellings")}
    reading = replace(reading, **kinds)
    with opened(path) as source:
        sheet = read_sheet(source, reading, given.target_among)
        names = sheet.cells.columns
        target, weight = _target_and_weight(sheet, reading, given)
        categorical = list(reading.categorical)
        if "all" in categorical and "all" not in names:
            others = {target, weight, *reading.numeric}
            categorical = [*(set(categorical) - {"all"}), *(n for n in names if n not in others)]
        reasons = dict.fromkeys(sheet.aside, "the file sets it aside")
        reasons |= dict.fromkeys(given.ignore, "ignored")
        needed = {target, weight, *given.keep}
        left_out = {name: why for name, why in reasons.items() if name not in needed}
        # What is left out need not make sense, so it is not parsed.
        as_text = [*categorical, *(left_out.keys() - set(reading.numeric))]
        typed = type_sheet(sheet, replace(reading, categorical=as_text))
    found = TrainingFile(typed, target, weight, left_out, categorical, reading)
    return _without_identifiers(found, given)


def _target_and_weight(sheet: Sheet, reading: Reading, given: Roles) -> tuple[str, str | None]:
    names = sheet.cells.columns
    weight = sheet.weight if given.weight is None else given.weight
    target = sheet.target if given.target is None else given.target
    named = (target, weight, *given.ignore, *given.keep)
    require_columns(names, [name for name in named if name is not None])
    if target is None:
        target = given.target_among(names, [weight, *sheet.aside])
        reading.notify(f"The target is the last column, {target!r}. --target names another.")
    if target == weight or target in given.ignore:
        raise DataError(f"{target!r} is the target, so it cannot be the weight or be ignored.")
    return target, weight


def _without_identifiers(found: TrainingFile, given: Roles) -> TrainingFile:
    table = found.typed.table
    asked = {*given.keep, *found.reading.numeric}
    reasons = {
        name: roles.why_identifier(table.get_column(name))
        for name in found.features
        if name not in asked
    }
    identifiers = {name: why for name, why in reasons.items() if why}
    if len(identifiers) == len(found.features):  # nothing would be left to learn from
        identifiers = {}
    left_out = found.left_out | identifiers
    for why in dict.fromkeys(left_out.values()):
        if why != "ignored":
            names = listing([name for name in left_out if left_out[name] == why])
            found.reading.notify(f"Left out {names}: {why}. --keep overrides that.")
    return replace(found, left_out=left_out)
