"""From a file to examples: which column is the target, and which are left out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples, gather_examples
from hornbeam.data.table import listing
from hornbeam.data.values import Levels
from hornbeam.errors import DataError
from hornbeam.read import roles
from hornbeam.read.columns import Agreed, Typed, require_columns, type_sheet
from hornbeam.read.files import read_sheet
from hornbeam.read.labels import as_classes, holds_amounts
from hornbeam.read.numbers import without_nan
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

    def applied_to(self, reading: Reading) -> Reading:
        kinds = {
            name: getattr(self, name) for name in ("categorical", "numeric", "merge_spellings")
        }
        return replace(reading, **kinds)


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
        labels = without_nan(labels)
        return labels if regression else as_classes(labels, self.label_text)

    @property
    def label_text(self) -> pl.Series | None:
        sheet = self.typed.sheet
        return None if sheet.typed else sheet.cells.get_column(self.target).alias("text")

    def examples(self, *, regression: bool | None, quiet: bool = False) -> Examples:
        target, notify = self.target, self.reading.notify
        labels = self.labels(regression=True)
        check_rows(target, len(labels), labels.count(), self.features, None if quiet else notify)
        if regression is None:
            regression = target not in self.categorical and holds_amounts(
                labels, labels.count(), target, notify
            )
        examples = gather_examples(
            *self.rows(self.features, self.labels(regression=regression)),
            categorical=set(self.categorical).intersection(self.features),
            regression=regression,
        )
        schema = msgspec.structs.replace(examples.schema, spelling=self.typed.spelling)
        return examples._replace(schema=schema)

    def rows(
        self, features: Sequence[str], labels: pl.Series
    ) -> tuple[dict[str, Any], pl.Series, Floats | None]:
        """Columns, labels and weights. A row with no label gets another's, and a weight of 0."""
        filled = labels.fill_null(strategy="forward").fill_null(strategy="backward")
        columns = {name: self._values(name) for name in features}
        return columns, filled.alias(self.target), self._weights(labels.is_not_null())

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


class Plan(NamedTuple):
    """What the options and a file's header say that its columns are for."""

    target: str
    weight: str | None
    left_out: dict[str, str]
    categorical: list[str]

    def typing(self, reading: Reading) -> Reading:
        """What is left out need not make sense, so it is not parsed."""
        as_text = [*self.categorical, *(self.left_out.keys() - set(reading.numeric))]
        return replace(reading, categorical=as_text)

    def typed(self, sheet: Sheet, reading: Reading, agreed: Mapping[str, Agreed]) -> TrainingFile:
        return TrainingFile(type_sheet(sheet, self.typing(reading), agreed), *self, reading)


def read_training_file(path: Place, reading: Reading, given: Roles) -> TrainingFile:
    reading = given.applied_to(reading)
    with opened(path) as source:
        sheet = read_sheet(source, reading, given.target_among)
        found = plan_for(sheet, reading, given).typed(sheet, reading, {})
    table = found.typed.table
    reasons = {name: roles.why_identifier(table.get_column(name)) for name in found.features}
    left_out = without_identifiers(found.left_out, reasons, given, reading.notify)
    return replace(found, left_out=left_out)


def plan_for(sheet: Sheet, reading: Reading, given: Roles) -> Plan:
    names, categorical = sheet.cells.columns, list(reading.categorical)
    target, weight = _target_and_weight(sheet, reading, given)
    if "all" in categorical and "all" not in names:
        others = {target, weight, *reading.numeric}
        categorical = [*(set(categorical) - {"all"}), *(n for n in names if n not in others)]
    reasons = dict.fromkeys(sheet.aside, "the file sets it aside")
    reasons |= dict.fromkeys(given.ignore, "ignored")
    needed = {target, weight, *given.keep}
    left_out = {name: why for name, why in reasons.items() if name not in needed}
    return Plan(target, weight, left_out, categorical)


def check_rows(
    target: str,
    n_rows: int,
    n_labelled: int,
    features: Sequence[str],
    notify: Callable[[str], None] | None,
) -> None:
    if n_rows == 0:
        raise DataError("it has no rows to learn from")
    if n_labelled == 0:
        raise DataError(f"the target {target!r} is missing in every row")
    if not features:
        raise DataError("it needs a target, and another column to learn from")
    if n_labelled < n_rows and notify:
        notify(f"Rows skipped because they have no {target!r}: {n_rows - n_labelled:,}.")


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


def without_identifiers(
    left_out: dict[str, str],
    reasons: Mapping[str, str | None],
    given: Roles,
    notify: Callable[[str], None],
) -> dict[str, str]:
    """All that is left out. `reasons` says for each other column why it is an identifier."""
    asked = {*given.keep, *given.numeric}
    identifiers = {name: why for name, why in reasons.items() if why and name not in asked}
    if len(identifiers) < len(reasons):  # or else nothing would be left to learn from
        left_out = left_out | identifiers
    for why in dict.fromkeys(left_out.values()):
        if why != "ignored":
            names = listing([name for name in left_out if left_out[name] == why])
            notify(f"Left out {names}: {why}. --keep overrides that.")
    return left_out
