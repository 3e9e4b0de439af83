"""What the pieces of a training table hold, merged, and what is settled from that for all."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import polars as pl

from hornbeam.data.examples import MOST_CLASSES
from hornbeam.data.schema import Spelling
from hornbeam.data.table import listing
from hornbeam.errors import DataError
from hornbeam.read import words
from hornbeam.read.labels import holds_amounts
from hornbeam.read.training import Plan, Roles, TrainingFile, check_rows


class Census(NamedTuple):
    file: str  # one that has labels, if any has
    n_rows: int
    n_labelled: int
    labels: pl.DataFrame  # the distinct ones, in the order of the rows
    words: dict[str, Counter[str]]  # for each column of text, in the order of the rows
    spellings: frozenset[Spelling]
    notices: Counter[str]

    @classmethod
    def of(
        cls,
        file: str,
        found: TrainingFile,
        features: Sequence[str],
        notices: Counter[str],
        merge_spellings: bool,
    ) -> "Census":
        table, sheet, spelling = found.typed
        merged = (*features, found.target) if merge_spellings and not sheet.typed else ()
        columns = {name: table.get_column(name).alias("") for name in merged}
        counts = {
            name: words.spelling_counts(column)
            for name, column in columns.items()
            if column.dtype == pl.String and name not in sheet.kinds and name not in sheet.levels
        }
        labels = cls.labels_of(found).drop_nulls("target")
        spellings = frozenset([spelling])
        return cls(file, len(table), len(labels), _distinct(labels), counts, spellings, notices)

    @staticmethod
    def labels_of(found: TrainingFile) -> pl.DataFrame:
        """Each row's label, and its text if the file is text."""
        labels = found.labels(regression=True)
        labels = labels.cast(pl.String) if labels.dtype == pl.Enum else labels
        labels = labels if labels.count() else pl.Series("target", [None] * len(labels), pl.Null)
        text = found.label_text
        return pl.DataFrame([labels] if text is None else [labels, text.cast(pl.String)])


class Settled(NamedTuple):
    features: list[str]
    regression: bool
    labels: pl.DataFrame
    variants: dict[str, dict[str, str]]  # by column
    spelling: Spelling


def merge(parts: Sequence[Census]) -> Census:
    labelled = [each for each in parts if each.n_labelled] or [parts[0]]
    for other in labelled[1:]:
        _refuse_other_labels(labelled[0], other)
    counts: dict[str, Counter[str]] = {}
    for each in parts:
        for name, found in each.words.items():
            counts.setdefault(name, Counter()).update(found)
    return Census(
        labelled[0].file,
        sum(each.n_rows for each in parts),
        sum(each.n_labelled for each in parts),
        _distinct(pl.concat([each.labels for each in labelled], how="vertical_relaxed")),
        counts,
        frozenset().union(*(each.spellings for each in parts)),
        sum((each.notices for each in parts), Counter[str]()),
    )


def settle(
    census: Census, plan: Plan, features: list[str], given: Roles, notify: Callable[[str], None]
) -> Settled:
    target, labels, regression = plan.target, census.labels, given.regression
    variants = {name: words.variants_among(counts) for name, counts in census.words.items()}
    variants = {name: found for name, found in variants.items() if found}
    for name, found in variants.items():
        if len({found.get(text, text) for text in census.words[name]}) < len(census.words[name]):
            notify(words.merge_notice(name, found))
    if target in variants:
        labels = labels.with_columns(labels["target"].replace(variants[target]))
    check_rows(target, census.n_rows, census.n_labelled, features, notify)
    if regression is None:
        regression = target not in plan.categorical and holds_amounts(
            labels["target"], census.n_labelled, target, notify
        )
    return Settled(features, regression, labels, variants, _one_spelling(census.spellings))


def _distinct(labels: pl.DataFrame) -> pl.DataFrame:
    """No more than show that there are too many classes. A fraction among them is kept."""
    labels = labels.unique(maintain_order=True)
    if len(labels) > MOST_CLASSES and (
        labels.dtypes[0].is_float() or labels.dtypes[0].is_decimal()
    ):
        labels = labels.sort(pl.col("target") == pl.col("target").round(), maintain_order=True)
    return labels.head(MOST_CLASSES + 1)


def _refuse_other_labels(first: Census, other: Census) -> None:
    kinds = [each.labels.dtypes[0] for each in (first, other)]
    texts = all(kind in (pl.String, pl.Categorical) for kind in kinds)
    if kinds[0] != kinds[1] and not texts and not all(kind.is_numeric() for kind in kinds):
        raise DataError(
            f"{other.file}: its target is of type {kinds[1]}, but that of {first.file} is of type "
            f"{kinds[0]}"
        )


def _one_spelling(spellings: frozenset[Spelling]) -> Spelling:
    """A piece notes a convention or a unit only if its own cells needed one."""

    def only(values: set[Any]) -> Any:
        return values.pop() if len(values := values - {None}) == 1 else None

    any_one, units = next(iter(spellings)), []
    for name, _ in any_one.units:
        found = sorted({dict(each.units)[name] for each in spellings} - {""})
        if len(found) > 1:
            raise DataError(f"the files give {name!r} in different units: {listing(found)}")
        units.append((name, "".join(found)))
    decimal, dates = only({s.decimal for s in spellings}), only({s.dates for s in spellings})
    return Spelling(decimal, dates, any_one.missing, tuple(units))
