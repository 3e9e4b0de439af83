"""How well a learner does on new rows, estimated by fits of its own."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from hornbeam.data.examples import Examples
from hornbeam.learn.folds import DealtFolds
from hornbeam.learn.learner import Learner
from hornbeam.progress import Progress, silent
from hornbeam.threads import Team, thread_count

# From this many rows, one fifth of them is enough to judge by.
_HOLDOUT_FROM = 10_000


class Estimate(NamedTuple):
    score: float  # accuracy, or the root mean squared error of a regression
    baseline: float  # the same, for always giving the commonest class or the mean
    folds: int  # 1 for a holdout
    rows: int  # held out in all


def fits_needed(examples: Examples) -> int:
    return 1 if examples.table.n_rows >= _HOLDOUT_FROM else 10


def estimate(learner: Learner, examples: Examples, progress: Progress = silent) -> Estimate | None:
    """None if there is only one row."""
    examples = learner.prepare(examples)
    holdout, classify = fits_needed(examples) == 1, bool(examples.schema.classes)
    folds = DealtFolds(examples, 5 if holdout else 10, learner.seed())
    n_fits = min(len(folds), fits_needed(examples))
    if n_fits == 0:
        return None
    # A small table gives threads too little to share, so they take a fold each.
    each = learner if holdout else dataclasses.replace(learner, n_jobs=1)

    def score(fold: int) -> tuple[float, float, float]:
        def advance(share: float) -> None:
            team.check()
            progress(share / n_fits)

        train, test = (examples.weighted(weights) for weights in folds[fold])
        model = each.fit(train, advance).model
        answers = model.answers(model.arrivals(test.table, Team()))
        usual = train.class_totals().argmax() if classify else model.verdicts[0]
        own, base = (
            (guesses != test.targets if classify else (guesses - test.targets) ** 2) @ test.weights
            for guesses in (answers, usual)
        )
        return float(own), float(base), float(test.weights.sum())

    with Team(1 if holdout else thread_count(learner.n_jobs)) as team:
        *losses, weight = np.sum(team.map(score, range(n_fits)), axis=0).tolist()
    own, base = (1 - loss / weight if classify else math.sqrt(loss / weight) for loss in losses)
    return Estimate(own, base, n_fits, round(weight))
