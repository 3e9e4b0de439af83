"""The sums that judging needs. Those of two batches of rows merge into those of both."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.data.examples import count_as_rows
from hornbeam.errors import TooLargeError
from hornbeam.model.base import Model
from hornbeam.model.decision import row_sums
from hornbeam.model.scoring import Arrivals


class Curve(NamedTuple):
    """For one class: each probability that was given, rising, and the weight that got it."""

    scores: Floats
    own: Floats  # of the rows that have the class
    others: Floats


class ClassSums(NamedTuple):
    """True classes have one more place, for labels never seen."""

    confusion: Floats  # by true and predicted class
    counts: Floats  # by part and true class
    undivided: Floats  # the same, of the rows that one part answered alone
    surprise: float  # the sum behind the log loss
    curves: tuple[Curve, ...]  # none if the model gave no probabilities

    def times(self, factor: float) -> "ClassSums":
        curves = (Curve(c.scores, c.own * factor, c.others * factor) for c in self.curves)
        confusion, counts, undivided = (table * factor for table in self[:3])
        return ClassSums(confusion, counts, undivided, self.surprise * factor, tuple(curves))

    def plus(self, other: "ClassSums") -> "ClassSums":
        pairs = zip(self.curves, other.curves, strict=False)
        return ClassSums(
            self.confusion + other.confusion,
            self.counts + other.counts,
            self.undivided + other.undivided,
            self.surprise + other.surprise,
            tuple(_curve(*map(np.concatenate, zip(*pair, strict=True))) for pair in pairs),
        )


class AmountSums(NamedTuple):
    parts: Floats  # four rows, by part: weight, true values, squared errors and absolute errors
    mean: float  # of the true values
    scatter: float  # their squared distances from it

    def times(self, factor: float) -> "AmountSums":
        return AmountSums(self.parts * factor, self.mean, self.scatter * factor)

    def plus(self, other: "AmountSums") -> "AmountSums":
        """By Chan's update: a plain sum of squares would lose a small spread about a large mean."""
        own, added = float(self.parts[0].sum()), float(other.parts[0].sum())
        step, share = other.mean - self.mean, added / (own + added) if added else 0.0
        scatter = self.scatter + other.scatter + step * own * step * share
        return AmountSums(self.parts + other.parts, self.mean + step * share, scatter)


class Tally(NamedTuple):
    """Weights are summed in units of `unit`, so that no sum overflows. How they are scaled
    depends on all of them, so that waits for `scale`."""

    sums: ClassSums | AmountSums
    unlabelled: int
    unseen: Counter[str]  # values that training did not have, by column
    n_weighted: int  # the rows of positive weight, with a label or not
    weight: float  # of those
    squares: float  # the squared weights of the rows with a label
    largest: float  # weight, as it was given
    whole: bool  # whether all weights were whole numbers

    @property
    def unit(self) -> float:
        return _unit(self.largest)

    @property
    def repeats(self) -> bool:
        """Whether the weights stand for repeated rows."""
        return count_as_rows(self.whole, self.largest, self.n_weighted)

    @property
    def scale(self) -> float:
        """From the sums to counts of rows, as in training."""
        return self.unit if self.repeats else self.n_weighted / self.weight


def tally(
    model: Model, arrivals: Arrivals, targets: Array, weights: Floats, unseen: Counter[str]
) -> Tally:
    """`targets` are as `encode_targets` gives them. Weights are as the user gave them."""
    largest, whole = float(weights.max(initial=0)), bool((weights == np.rint(weights)).all())
    labelled = targets >= 0 if model.schema.classes else ~np.isnan(targets)
    rows, n_weighted = np.flatnonzero(labelled & (weights > 0)), int(np.count_nonzero(weights))
    weights = weights / _unit(largest)
    total, kept = float(weights.sum()), weights[rows]
    summed = _class_sums if model.schema.classes else _amount_sums
    sums, unlabelled = summed(model, arrivals, rows, targets[rows], kept), int((~labelled).sum())
    return Tally(sums, unlabelled, unseen, n_weighted, total, float(kept @ kept), largest, whole)


def merge(tallies: Sequence[Tally]) -> Tally:
    largest = max(each.largest for each in tallies)
    factors = [each.unit / _unit(largest) for each in tallies]
    pairs = list(zip(tallies, factors, strict=True))
    sums, *others = (each.sums.times(factor) for each, factor in pairs)
    for other in others:
        sums = sums.plus(other)  # type: ignore[arg-type]  # one model gives one kind
    return Tally(
        sums,
        sum(each.unlabelled for each in tallies),
        sum((each.unseen for each in tallies), Counter[str]()),
        sum(each.n_weighted for each in tallies),
        sum(each.weight * factor for each, factor in pairs),
        sum(each.squares * factor**2 for each, factor in pairs),
        largest,
        all(each.whole for each in tallies),
    )


def cross_table(down: Ints, across: Ints, weights: Floats, shape: tuple[int, int]) -> Floats:
    cells = down.astype(np.intp) * shape[1] + across
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(float)


def _unit(largest: float) -> float:
    """A power of two, since dividing by one rounds nothing."""
    return math.ldexp(0.5, math.frexp(largest or math.ulp(0))[1])


def _class_sums(
    model: Model, arrivals: Arrivals, rows: Ints, targets: Ints, weights: Floats
) -> ClassSums:
    k, parts = len(model.classes), arrivals.leaves[rows]
    alone = np.ones(len(arrivals.leaves), bool)
    alone[arrivals.divided] = False
    confusion = cross_table(targets, model.answers(arrivals)[rows], weights, (k + 1, k))
    counts, undivided = (
        cross_table(parts, targets, each, (len(model.verdicts), k + 1))
        for each in (weights, weights * alone[rows])
    )
    with suppress(TooLargeError):  # a version space may be too large for a vote
        rates, table = _by_answer(model, arrivals, rows, targets, weights, undivided)
        totals, scores = row_sums(table), np.ascontiguousarray(rates.T)
        curves = tuple(_curve(scores[at], table[:, at], totals - table[:, at]) for at in range(k))
        return ClassSums(confusion, counts, undivided, _surprise(rates, table), curves)
    return ClassSums(confusion, counts, undivided, 0.0, ())


def _by_answer(
    model: Model, arrivals: Arrivals, rows: Ints, targets: Ints, weights: Floats, undivided: Floats
) -> tuple[Floats, Floats]:
    """Probabilities, and the class counts of the rows that got them. A part's rows go together."""
    places = np.arange(len(rows))
    if model.gives_rates:
        parts = np.flatnonzero(row_sums(undivided))
        _, places, mixed = np.intersect1d(rows, arrivals.divided, True, return_indices=True)
        mixtures = arrivals.mixed.reshape(-1, len(model.classes))[mixed]
        rates, together = np.concatenate([model.rates[parts], mixtures]), undivided[parts]
    else:
        rates, together = model.probabilities(arrivals)[rows], undivided[:0]
    shape = len(places), undivided.shape[1]
    apart = cross_table(np.arange(len(places)), targets[places], weights[places], shape)
    return rates, np.concatenate([together, apart])


def _curve(scores: Floats, own: Floats, others: Floats) -> Curve:
    distinct, ranks = np.unique(scores, return_inverse=True)
    return Curve(distinct, np.bincount(ranks, own), np.bincount(ranks, others))


def _surprise(rates: Floats, table: Floats) -> float:
    """The probability of a row's own label counts as at least 2^-52."""
    answers, labels = np.nonzero(table)
    known = labels < rates.shape[1]
    given = rates[answers, labels * known] * known
    return float(-np.log(np.clip(given, np.finfo(float).eps, 1)) @ table[answers, labels]) + 0.0


def _amount_sums(
    model: Model, arrivals: Arrivals, rows: Ints, targets: Floats, weights: Floats
) -> AmountSums:
    errors, parts = model.answers(arrivals)[rows] - targets, arrivals.leaves[rows]
    sums = [
        np.bincount(parts, weights * each, len(model.verdicts))
        for each in (1, targets, errors**2, np.abs(errors))
    ]
    # From the first value, so that a constant target has a scatter of exactly 0.
    mean = float(targets[0] + np.average(targets - targets[0], weights=weights)) if len(rows) else 0
    return AmountSums(np.array(sums, float), mean, float((targets - mean) ** 2 @ weights))
