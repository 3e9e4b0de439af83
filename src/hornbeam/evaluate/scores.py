"""How well a model does on rows with known answers. The result holds aggregates only."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.schema import Level
from hornbeam.data.table import warn_of_unseen
from hornbeam.errors import DataError
from hornbeam.evaluate import measures
from hornbeam.evaluate.measures import share
from hornbeam.evaluate.tally import AmountSums, ClassSums, Tally
from hornbeam.model.base import Model
from hornbeam.model.conjunction import Conjunction
from hornbeam.model.nodes import MEAN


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


def evaluation(model: Model, found: Tally) -> Evaluation:
    warn_of_unseen(found.unseen)
    if not found.squares:
        weighted = " and a weight above zero" * (found.n_weighted < max(found.unlabelled, 1))
        target = model.schema.target
        raise DataError(f"no row has a value of {target!r}{weighted} to judge the model by")
    sums = found.sums.times(found.scale)
    if isinstance(sums, AmountSums):
        return replace(_regression(model, sums), unlabelled=found.unlabelled)
    total, squares = float(sums.confusion.sum()), found.squares * found.scale**2
    n = measures.effective_rows(total, squares, whole=found.repeats)
    return replace(_classification(model, sums, n), unlabelled=found.unlabelled)


def class_results(labels: tuple[Level, ...], confusion: Floats) -> tuple[ClassResult, ...]:
    true, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    return tuple(
        ClassResult(label, float(rows), share(right, rows), share(right, given))
        for label, right, rows, given in zip(
            labels, confusion.diagonal(), true, predicted, strict=False
        )
    )


def _classification(model: Model, sums: ClassSums, effective_rows: float) -> Evaluation:
    k, confusion, total = len(model.classes), sums.confusion, float(sums.confusion.sum())
    totals, costs = confusion.sum(axis=1), _costs(model)
    accuracy = min(float(confusion.trace()) / total, 1.0)
    each = (measures.area_under_curve(curve.own, curve.others) for curve in sums.curves)
    areas = [area for area in each if area is not None]
    return Evaluation(
        target=model.schema.target,
        rows=total,
        unlabelled=0,
        looks_like_training=_has_training_counts(model, sums),
        baseline=float(totals[:k].max()) / total,
        parts=_class_parts(model, sums.counts, totals / total),
        accuracy=accuracy,
        interval=measures.wilson_interval(accuracy, effective_rows),
        classes=class_results(model.schema.classes, confusion),
        confusion=tuple(map(tuple, confusion[:k].tolist())),
        unknown_labels=tuple(confusion[k].tolist()),
        auc=share(sum(areas), len(areas)),
        log_loss=sums.surprise / total if sums.curves else None,
        cost=float((confusion * costs).sum()) / total,
        baseline_cost=float((totals @ costs).min()) / total,
    )


def _costs(model: Model) -> Floats:
    """By true and predicted class. A label never seen costs as much as the worst mistake."""
    costs = model.stakes.expected_costs(np.eye(len(model.classes)))
    return np.vstack([costs, np.full(len(costs), costs.max() or 1.0)])


def _class_parts(model: Model, counts: Floats, shares: Floats) -> tuple[PartResult, ...]:
    def result(part: int) -> PartResult:
        verdict, own = int(model.verdicts[part]), counts[part].tolist()
        right, rows, label = own[verdict], sum(own), model.schema.classes[verdict]
        lift = share(right, rows * shares[verdict])
        return PartResult(part, label, rows, tuple(own[:-1]), share(right, rows), lift)

    return tuple(map(result, model.deciding_parts))


def _has_training_counts(model: Model, sums: ClassSums) -> bool:
    """The class totals are those of training, and no part has more of a class than it had then."""
    if not np.allclose(sums.confusion.sum(axis=1), [*model.overall, 0]):
        return False
    if isinstance(model, Conjunction):  # it keeps no other counts
        return True
    return bool((sums.undivided[:, :-1] <= model.totals * (1 + 1e-6) + 1e-6).all())


def _regression(model: Model, found: AmountSums) -> Evaluation:
    rows, sums, squares, distances = found.parts
    total = float(rows.sum())
    rmse, spread = math.sqrt(squares.sum() / total), math.sqrt(found.scatter / total)

    def result(part: int) -> PartResult:
        squared = share(squares[part], rows[part])
        own = PartResult(part, float(model.verdicts[part]), float(rows[part]))
        return replace(own, mean=share(sums[part], rows[part]), rmse=squared and squared**0.5)

    leaves = model.deciding_parts
    recorded = model.totals[leaves, MEAN] * rows[leaves]
    same_means = np.allclose(sums[leaves], recorded, rtol=1e-9, atol=1e-6 * spread)
    return Evaluation(
        target=model.schema.target,
        rows=total,
        unlabelled=0,
        looks_like_training=same_means and np.allclose(rows[leaves], model.weights[leaves]),
        baseline=spread,
        parts=tuple(map(result, leaves)),
        rmse=rmse,
        mae=float(distances.sum()) / total,
        r2=1 - (rmse / spread) ** 2 if spread else None,
    )
