"""How well a learner does on new rows, estimated by fits of its own."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.data.examples import Examples
from hornbeam.learn.folds import DealtFolds
from hornbeam.learn.learner import Learner
from hornbeam.progress import Progress, part, silent
from hornbeam.threads import Team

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
    holdout, classify = fits_needed(examples) == 1, bool(examples.schema.classes)
    folds = DealtFolds(examples, 5 if holdout else 10, learner.seed())
    n_fits = min(len(folds), fits_needed(examples))
    losses, held_weight = np.zeros(2), 0.0
    for fold in range(n_fits):
        train, test = (examples.weighted(weights) for weights in folds[fold])
        model = learner.fit(train, part(progress, 1 / n_fits)).model
        answers = model.answers(model.arrivals(test.table, Team()))
        usual = train.class_totals().argmax() if classify else model.verdicts[0]
        for at, guesses in enumerate((answers, usual)):
            loss = guesses != test.targets if classify else (guesses - test.targets) ** 2
            losses[at] += loss @ test.weights
        held_weight += float(test.weights.sum())
    if n_fits == 0:
        return None
    score, baseline = (1 - loss if classify else math.sqrt(loss) for loss in losses / held_weight)
    return Estimate(float(score), float(baseline), n_fits, round(held_weight))
