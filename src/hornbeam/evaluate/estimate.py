"""How well a learner does on new rows, estimated by fits of its own."""

import dataclasses
import math
import time
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.data.examples import Examples
from hornbeam.data.schema import Schema
from hornbeam.evaluate.scores import ClassResult, class_results
from hornbeam.evaluate.tally import cross_table
from hornbeam.learn.folds import make_folds
from hornbeam.learn.learner import Learner
from hornbeam.model.base import Model
from hornbeam.model.nodes import MEAN
from hornbeam.progress import Progress, silent
from hornbeam.threads import Team, thread_count

# From this many rows, one fifth of them is enough to judge by.
_HOLDOUT_FROM, HOLDOUT_FOLDS = 10_000, 5


class Trial(NamedTuple):
    """One fit, and what it gave for the rows that were held out of it."""

    targets: Array
    answers: Array
    losses: Floats  # 1 for a mistake, or the squared error
    weights: Floats
    baseline_loss: float
    conditions: int
    seconds: float

    def condensed(self, n_classes: int) -> "Trial":
        """With one row for all that have the same class and answer; in regression, for all."""
        kinds = (self.targets * float(n_classes) + self.answers) * (n_classes > 0)
        _, firsts, places = np.unique(kinds, return_index=True, return_inverse=True)
        weights = np.bincount(places, self.weights)
        losses = np.bincount(places, self.losses * self.weights) / weights
        targets, answers = self.targets[firsts], self.answers[firsts]
        return self._replace(targets=targets, answers=answers, losses=losses, weights=weights)


class Estimate(NamedTuple):
    score: float  # accuracy, or the root mean squared error of a regression
    baseline: float  # the same, for always giving the commonest class or the mean
    folds: int  # 1 for a holdout
    rows: int  # held out in all
    trials: list[Trial]

    def confusion(self, n_classes: int) -> Floats:
        shape = n_classes, n_classes
        tables = (
            cross_table(each.targets, each.answers, each.weights, shape) for each in self.trials
        )
        return sum(tables, np.zeros(shape))

    def classes(self, schema: Schema) -> tuple[ClassResult, ...]:
        labels = schema.classes
        return class_results(labels, self.confusion(len(labels))) if labels else ()


def fits_needed(examples: Examples) -> int:
    return 1 if examples.table.n_rows >= _HOLDOUT_FROM else 10


def estimate(learner: Learner, examples: Examples, progress: Progress = silent) -> Estimate | None:
    """None if there is only one row."""
    examples, holdout = learner.prepare(examples), fits_needed(examples) == 1
    folds = make_folds(examples, HOLDOUT_FOLDS if holdout else 10, learner.seed())
    n_fits = min(len(folds), fits_needed(examples))
    if n_fits == 0:
        return None
    # A small table gives threads too little to share, so they take a fold each.
    each = learner if holdout else dataclasses.replace(learner, n_jobs=1)

    def score(fold: int) -> Trial:
        def advance(share: float) -> None:
            team.check()
            progress(share / n_fits)

        train, test = (examples.weighted(weights) for weights in folds[fold])
        began = time.perf_counter()
        model = each.fit(train, advance).model
        return trial_of(test, model, time.perf_counter() - began)

    with Team(1 if holdout else thread_count(learner.n_jobs)) as team:
        return summed(team.map(score, range(n_fits)), examples.schema, n_fits)


def trial_of(test: Examples, model: Model, seconds: float = 0.0) -> Trial:
    classify, answers = bool(test.schema.classes), model.answers(model.arrivals(test.table, Team()))
    own, base = (
        np.asarray(guesses != test.targets if classify else (guesses - test.targets) ** 2, float)
        for guesses in (answers, model.overall.argmax() if classify else model.overall[MEAN])
    )
    size, baseline = model.n_conditions, float(base @ test.weights)
    return Trial(test.targets, answers, own, test.weights, baseline, size, seconds)


def summed(trials: list[Trial], schema: Schema, n_fits: int) -> Estimate:
    sums = [(t.losses @ t.weights, t.baseline_loss, t.weights.sum()) for t in trials]
    *losses, weight = np.array(sums).sum(axis=0).tolist()
    own, base = (1 - x / weight if schema.classes else math.sqrt(x / weight) for x in losses)
    return Estimate(own, base, n_fits, round(weight), trials)
