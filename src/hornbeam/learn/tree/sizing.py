"""Chooses among CART's nested trees by their loss on rows that were held out."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.data.examples import Examples
from hornbeam.learn.fitted import impurities
from hornbeam.learn.learner import Job
from hornbeam.learn.record import MOST_ROWS, Step, Value
from hornbeam.learn.tree.cost_complexity import collapse_points, sequence, sum_over_leaves
from hornbeam.learn.tree.draft import Draft
from hornbeam.learn.tree.layout import ENTROPY
from hornbeam.learn.tree.recording import record_cuts
from hornbeam.model.decision import Stakes, row_sums
from hornbeam.model.nodes import MEAN, SQUARES
from hornbeam.model.scoring import Scorer
from hornbeam.threads import Team

# From a tree's totals and those of held-out rows: each node's risk as a leaf, and the sums of the
# held-out rows' losses there and of their squares.
Loss: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]

LOSS, SQUARE, WEIGHT = range(3)
_LOSS_NAMES = {"surprise": "log loss", "squared_error": "squared error"}


class PruningPath(NamedTuple):
    """CART's nested trees, from the largest to the root. Figures are for an average row."""

    alphas: Floats  # the price of a leaf from which each tree is the best
    n_conditions: Ints
    risks: Floats  # the loss on the training rows
    losses: Floats  # the cross-validated loss
    standard_errors: Floats


def cost_of_errors(stakes: Stakes) -> Loss:
    def loss(totals: Floats, held: Floats) -> tuple[Floats, Floats, Floats]:
        decided = stakes.decide(totals)
        risks = stakes.cost_of(totals, decided)
        return risks, stakes.cost_of(held, decided), stakes.squared().cost_of(held, decided)

    return loss


def log_loss(steer: Floats) -> Loss:
    def surprise(totals: Floats, held: Floats) -> tuple[Floats, Floats, Floats]:
        prior = totals[0] * steer + 1 / len(steer)
        cells = np.flatnonzero(held > 0)
        nodes, labels = np.divmod(cells, len(steer))
        counts = totals.take(cells) * steer[labels] + prior[labels] / prior.sum()
        each = np.log((row_sums(totals * steer)[nodes] + 1) / counts) * steer[labels]
        sums = (np.bincount(nodes, held.take(cells) * each**power, len(held)) for power in (1, 2))
        return impurities(totals, ENTROPY, steer) * math.log(2), next(sums), next(sums)

    return surprise


def squared_error(totals: Floats, held: Floats) -> tuple[Floats, Floats, Floats]:
    """`held` has the moments of the rows' distances from the root's mean."""
    shift = totals[:, MEAN] - totals[0, MEAN]
    n, m1, m2, m3, m4 = held.T
    squares = m2 - shift * (2 * m1 - shift * n)
    fourths = m4 - shift * (4 * m3 - shift * (6 * m2 - shift * (4 * m1 - shift * n)))
    return totals[:, SQUARES].copy(), squares, fourths


def held_out_totals(examples: Examples, weights: Floats, team: Team, draft: Draft) -> Floats:
    """What the rows with a weight add up to at each node."""
    held, size = examples.weighted(weights), len(draft.nodes)
    leaves = Scorer(examples.schema, draft.nodes, draft.routes).run(held.table, team).leaves
    if n_classes := len(examples.schema.classes):
        cells = leaves.astype(np.int64) * n_classes + held.targets
        totals = np.bincount(cells, held.weights, size * n_classes).reshape(size, n_classes)
    else:
        distances, powers = held.targets - draft.totals[0, MEAN], [held.weights]
        for _ in range(4):
            powers.append(powers[-1] * distances)
        totals = np.column_stack([np.bincount(leaves, power, size) for power in powers])
    return draft.at_leaves(totals)


class Ladder:
    """The nested trees of one draft under one loss."""

    def __init__(self, draft: Draft, weight: float, loss: Loss) -> None:
        self._draft, self._weight, self._loss = draft, weight, loss
        nothing = np.zeros(
            (len(draft.nodes), 5 if loss is squared_error else draft.totals.shape[1])
        )
        self._risks = loss(draft.totals, nothing)[0]
        self._alphas = collapse_points(draft, self._risks)
        self._steps, self._sizes = sequence(draft, self._alphas)

    def score(self, fold: Draft, held: Floats) -> Floats:
        """Held-out LOSS, its SQUARE and WEIGHT for each tree. The fold's own tree stands in for
        it, pruned at the geometric mean of the alphas between which it is the best."""
        share, weight = self._weigh(fold.totals) / self._weight, self._weigh(held)
        risks, *losses = self._loss(fold.totals, held)
        alphas = collapse_points(fold, risks)
        means = np.sqrt(self._steps[:-1] * self._steps[1:]) * (1 + 1e-9)  # a tie collapses
        points = np.append(means * share, np.inf)
        return np.vstack(
            [sum_over_leaves(fold, alphas, points, *losses), np.full(len(points), weight)]
        )

    def _weigh(self, totals: Floats) -> float:
        return float(totals[0, 0] if self._loss is squared_error else totals[0].sum())

    def path(self, scores: Floats) -> PruningPath:
        losses, squares = scores[LOSS] / scores[WEIGHT], scores[SQUARE] / scores[WEIGHT]
        risks = sum_over_leaves(self._draft, self._alphas, self._steps, self._risks)[0]
        errors = np.sqrt(np.maximum(squares - losses**2, 0) / scores[WEIGHT])
        weight = self._weight
        return PruningPath(self._steps / weight, self._sizes, risks / weight, losses, errors)

    def tree(self, job: Job, path: PruningPath, step: int) -> Draft:
        if job.recorder:
            job.recorder.add(_path_step(path, step, _LOSS_NAMES.get(self._loss.__name__, "errors")))
        return prune_at(job, self._draft, self._alphas, self._steps[step], self._weight)


def prune_at(job: Job, draft: Draft, alphas: Floats, alpha: float, weight: float = 1.0) -> Draft:
    kept = draft.keeping(alphas > alpha)
    if job.recorder:
        title = f"Cut each test that saves no more than alpha = {alpha / weight:.4g} for each leaf"
        record_cuts(job, title, draft, kept, {"cut from alpha": alphas / weight})
    return kept


def _path_step(path: PruningPath, chosen: int, loss: str) -> Step:
    names = ("alpha", "conditions", "training loss", "held-out loss", "standard error")
    first = max(min(chosen - MOST_ROWS // 2, len(path.alphas) - MOST_ROWS), 0)
    table: list[dict[str, Value]] = [
        {name: figures[at].item() for name, figures in zip(names, path, strict=True)}
        | {"note": "chosen" if at == chosen else None}
        for at in range(first, min(first + MOST_ROWS, len(path.alphas)))
    ]
    facts: dict[str, Value] = {"loss": loss, "nested trees": len(path.alphas)}
    outcome = "Keep the smallest tree whose held-out loss is close enough to the least."
    return Step("pruning", "Cross-validate the nested trees", facts, table, outcome)


def choose(path: PruningPath, standard_errors: float, max_conditions: int | None) -> int:
    """The smallest tree in the budget whose loss is within some standard errors of the least."""
    losses = path.losses
    if max_conditions is not None:
        losses = np.where(path.n_conditions <= max_conditions, losses, np.inf)
    best = losses.argmin()
    limit = losses[best] + standard_errors * path.standard_errors[best] + 1e-12 * abs(losses[-1])
    return int(np.flatnonzero(losses <= limit)[-1])
