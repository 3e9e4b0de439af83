"""How well a model does on rows with known answers. The result holds aggregates only."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam.arrays import Array, Bools, Floats, Ints
from hornbeam.data.schema import Level
from hornbeam.errors import DataError, TooLargeError
from hornbeam.evaluate import measures
from hornbeam.evaluate.labelled import encode_targets, read_weights
from hornbeam.evaluate.measures import share
from hornbeam.evaluate.predictions import scored_batches
from hornbeam.model.base import Model
from hornbeam.model.conjunction import Conjunction
from hornbeam.model.file import model_of
from hornbeam.model.nodes import LEAF, MEAN
from hornbeam.model.rules import Rules
from hornbeam.model.scoring import Arrivals
from hornbeam.model.tree import Tree
from hornbeam.read.options import Reading
from hornbeam.read.source import Place


@dataclass(frozen=True)
class ClassResult:
    label: Level
    rows: float
    recall: float | None  # None if no row has the class
    precision: float | None  # None if it is never predicted


@dataclass(frozen=True)
class PartResult:
    """A leaf or rule, on the rows that `Model.apply` gives to it. None stands for 0/0."""

    part: int
    prediction: Level
    rows: float
    counts: tuple[float, ...] = ()  # of each class
    accuracy: float | None = None  # the share of its rows that have the class it predicts
    lift: float | None = None  # that, over the class's share of all rows
    mean: float | None = None  # of the true values, in regression
    rmse: float | None = None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Counts are sums of weights. A measure that does not apply is None."""

    target: str
    rows: float  # those with a label
    unlabelled: int  # skipped
    looks_like_training: bool  # the rows have the counts that the model records
    baseline: float  # the commonest class's share of these rows; or the RMSE of their mean
    parts: tuple[PartResult, ...]
    accuracy: float | None = None
    interval: tuple[float, float] | None = None  # Wilson's, at 95%
    classes: tuple[ClassResult, ...] = ()
    confusion: tuple[tuple[float, ...], ...] = ()  # [true][predicted]
    unknown_labels: tuple[float, ...] = ()  # rows of labels never seen, by predicted class
    auc: float | None = None  # the mean over classes, each against the rest
    log_loss: float | None = None
    cost: float | None = None  # for each row, by the model's costs and class weights
    baseline_cost: float | None = None  # of always giving the cheapest class
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None


class _Outcomes(NamedTuple):
    """One entry for each row."""

    parts: Ints
    alone: Bools  # whether that part gave the whole answer
    answers: Array
    rates: Floats  # NaN where there are none
    targets: Array


def evaluate(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Evaluation:
    """Judge a model or a fitted estimator. A label that it never saw counts as a mistake."""
    model = model_of(model)
    arrivals = model.arrive(X, None)
    targets = encode_targets(model.schema, y, len(arrivals.leaves))
    return score_arrivals(model, arrivals, targets, read_weights(sample_weight, len(targets)))


assess = evaluate  # the public name, since `hornbeam.evaluate` is this package


def evaluate_file(
    model: Model, path: Place, reading: Reading, weight: str | None = None
) -> Evaluation:
    """`weight` names the column of the rows' weights."""
    target, batches, weights = model.schema.target, [], []
    for rows, arrivals in scored_batches(model, path, reading, None, [target]):
        targets = encode_targets(model.schema, _column(rows, target), rows.height)
        batches.append(_outcomes(model, arrivals, targets))
        if weight is not None:
            weights.append(_column(rows, weight).cast(pl.Float64, strict=False).to_numpy())
    found = _Outcomes(*map(np.concatenate, zip(*batches, strict=True)))
    given = np.concatenate(weights) if weights else None
    return _score(model, found, read_weights(given, len(found.parts)))


def score_arrivals(
    model: Model, arrivals: Arrivals, targets: Array, weights: Floats | None = None
) -> Evaluation:
    """`targets` are as `encode_targets` gives them, or as `Examples` holds them."""
    weights = np.ones(len(targets)) if weights is None else weights
    return _score(model, _outcomes(model, arrivals, targets), weights)


def deciding_parts(model: Model) -> list[int]:
    """The leaves; the rules and then the default; or a hypothesis's two sides."""
    if isinstance(model, Tree):
        return list(map(int, np.flatnonzero(model.nodes["column"] == LEAF)))
    return list(range(len(model.complexes) + 1 if isinstance(model, Rules) else 2))


def _column(rows: pl.DataFrame, name: str) -> pl.Series:
    if name not in rows.columns:
        raise DataError(f"to judge the model, the table needs the column {name!r}")
    return rows.get_column(name).alias("")  # polars takes a name such as * for a pattern


def _outcomes(model: Model, arrivals: Arrivals, targets: Array) -> _Outcomes:
    alone = np.ones(len(targets), bool)
    alone[arrivals.divided] = False
    rates: Floats = np.broadcast_to(np.nan, (len(targets), len(model.schema.classes)))
    if model.schema.classes:
        with suppress(TooLargeError):  # a version space may be too large for a vote
            rates = model.probabilities(arrivals)
    return _Outcomes(arrivals.leaves, alone, model.answers(arrivals), rates, targets)


def _score(model: Model, found: _Outcomes, weights: Floats) -> Evaluation:
    labelled = found.targets >= 0 if model.schema.classes else ~np.isnan(found.targets)
    kept = labelled & (weights > 0)
    if not kept.any():
        raise DataError(f"no row has a value of {model.schema.target!r} to judge the model by")
    score = _classification if model.schema.classes else _regression
    result = score(model, _Outcomes._make(each[kept] for each in found), weights[kept])
    return replace(result, unlabelled=int((~labelled).sum()))


def cross_table(down: Ints, across: Ints, weights: Floats, shape: tuple[int, int]) -> Floats:
    cells = down.astype(np.intp) * shape[1] + across
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def class_results(labels: tuple[Level, ...], confusion: Floats) -> tuple[ClassResult, ...]:
    true, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    return tuple(
        ClassResult(label, float(rows), share(right, rows), share(right, given))
        for label, right, rows, given in zip(
            labels, confusion.diagonal(), true, predicted, strict=False
        )
    )


def _classification(model: Model, found: _Outcomes, weights: Floats) -> Evaluation:
    k, total = len(model.classes), float(weights.sum())
    confusion = cross_table(found.targets, found.answers, weights, (k + 1, k))
    totals, costs = confusion.sum(axis=1), _costs(model)
    accuracy, has_rates = float(confusion.trace()) / total, not np.isnan(found.rates).any()
    return Evaluation(
        target=model.schema.target,
        rows=total,
        unlabelled=0,
        looks_like_training=_has_training_counts(model, found, weights),
        baseline=float(totals[:k].max()) / total,
        parts=_class_parts(model, found, weights, totals / total),
        accuracy=accuracy,
        interval=measures.wilson_interval(accuracy, weights),
        classes=class_results(model.schema.classes, confusion),
        confusion=tuple(map(tuple, confusion[:k].tolist())),
        unknown_labels=tuple(confusion[k].tolist()),
        auc=_auc(found, weights) if has_rates else None,
        log_loss=_log_loss(found, weights) if has_rates else None,
        cost=float((confusion * costs).sum()) / total,
        baseline_cost=float((totals @ costs).min()) / total,
    )


def _costs(model: Model) -> Floats:
    """By true and predicted class. A label never seen costs as much as the worst mistake."""
    costs = model.stakes.expected_costs(np.eye(len(model.classes)))
    return np.vstack([costs, np.full(len(costs), costs.max() or 1.0)])


def _auc(found: _Outcomes, weights: Floats) -> float | None:
    each = (
        measures.area_under_curve(rates, found.targets == at, weights)
        for at, rates in enumerate(found.rates.T)
    )
    areas = [area for area in each if area is not None]
    return share(sum(areas), len(areas))


def _log_loss(found: _Outcomes, weights: Floats) -> float:
    known = found.targets < found.rates.shape[1]
    given = found.rates[np.arange(len(known)), found.targets * known]
    return measures.log_loss(given * known, weights)


def _part_counts(model: Model, found: _Outcomes, weights: Floats) -> Floats:
    shape = len(model.verdicts), len(model.classes) + 1
    return cross_table(found.parts, found.targets, weights, shape)


def _class_parts(
    model: Model, found: _Outcomes, weights: Floats, shares: Floats
) -> tuple[PartResult, ...]:
    counts = _part_counts(model, found, weights)

    def result(part: int) -> PartResult:
        verdict, own = int(model.verdicts[part]), counts[part].tolist()
        right, rows, label = own[verdict], sum(own), model.schema.classes[verdict]
        lift = share(right, rows * shares[verdict])
        return PartResult(part, label, rows, tuple(own[:-1]), share(right, rows), lift)

    return tuple(map(result, deciding_parts(model)))


def _has_training_counts(model: Model, found: _Outcomes, weights: Floats) -> bool:
    """The class totals are those of training, and no part has more of a class than it had then."""
    overall = model.totals[-1 if isinstance(model, Rules) else 0]
    if not np.allclose(np.bincount(found.targets, weights, len(overall) + 1), [*overall, 0]):
        return False
    if isinstance(model, Conjunction):  # it keeps no other counts
        return True
    counts = _part_counts(model, found, weights * found.alone)[:, :-1]
    return bool((counts <= model.totals * (1 + 1e-6) + 1e-6).all())


def _regression(model: Model, found: _Outcomes, weights: Floats) -> Evaluation:
    errors, mean = found.answers - found.targets, np.average(found.targets, weights=weights)
    rmse, spread = (measures.root_mean_square(e, weights) for e in (errors, found.targets - mean))
    rows, sums, squares = (
        np.bincount(found.parts, weights * each, len(model.verdicts))
        for each in (1, found.targets, errors**2)
    )

    def result(part: int) -> PartResult:
        squared = share(squares[part], rows[part])
        own = PartResult(part, float(model.verdicts[part]), float(rows[part]))
        return replace(own, mean=share(sums[part], rows[part]), rmse=squared and squared**0.5)

    leaves = deciding_parts(model)
    recorded = model.totals[leaves, MEAN] * rows[leaves]
    same_means = np.allclose(sums[leaves], recorded, rtol=1e-9, atol=1e-6 * spread)
    return Evaluation(
        target=model.schema.target,
        rows=float(weights.sum()),
        unlabelled=0,
        looks_like_training=same_means and np.allclose(rows[leaves], model.weights[leaves]),
        baseline=spread,
        parts=tuple(map(result, leaves)),
        rmse=rmse,
        mae=float(np.average(np.abs(errors), weights=weights)),
        r2=1 - (rmse / spread) ** 2 if spread else None,
    )
