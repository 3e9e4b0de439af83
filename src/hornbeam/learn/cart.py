"""CART (Breiman, Friedman, Olshen and Stone 1984): grow a binary tree in full, list its nested
subtrees by cost and complexity, and keep the one that cross-validation favours."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples
from hornbeam.errors import OptionError
from hornbeam.learn.fitted import Fitted, impurities
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import sizing
from hornbeam.learn.tree.cost_complexity import collapse_points, sequence, sum_over_leaves
from hornbeam.learn.tree.draft import Draft
from hornbeam.learn.tree.ground import IN_MEMORY, Fold, Ground
from hornbeam.learn.tree.layout import (
    ENTROPY,
    GINI,
    SQUARED_ERROR,
    TWO_SETS,
    UNLIMITED,
    Policy,
)
from hornbeam.learn.tree.recording import record_cuts
from hornbeam.learn.tree.sizing import Ladder, Loss, PruningPath
from hornbeam.learn.tree_learner import TreeLearner, keep_best
from hornbeam.model.nodes import WEIGHT
from hornbeam.progress import silent

_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY, "squared_error": SQUARED_ERROR}

# Columns clearly predict the class if they make the held-out labels this much likelier.
_CLEAR_EVIDENCE = math.log(1000)
_SIZED_BY_LOG_LOSS = (
    "Sized by log loss, since counting errors would leave a single leaf although the columns "
    "clearly bear on the class. The leaves are grades of risk: read their rates."
)


@dataclass(frozen=True, kw_only=True)
class CART(TreeLearner):
    criterion: str = "gini"
    min_samples_split: float = 2
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    max_features: float | str | None = None
    ccp_alpha: float | None = None
    cv: Any = 10
    sizing: str = "auto"
    standard_errors: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("criterion", _CRITERIA)
        self._one_of("sizing", ("auto", "errors", "log_loss"))
        self._rows("min_samples_split", least=2)
        self._number("min_weight_fraction_leaf", 0, 0.5)
        self._number("min_impurity_decrease", 0, math.inf)
        self._whole("max_leaf_nodes", least=1)
        self._number("ccp_alpha", 0, math.inf, optional=True)
        self._number("standard_errors", 0, 100)
        if isinstance(self.max_features, str):
            self._one_of("max_features", ("sqrt", "log2"))
        elif self.max_features is not None:
            self._rows("max_features", least=1)
        if isinstance(self.cv, str) or not hasattr(self.cv, "__iter__"):
            self._whole("cv", least=2, optional=False)

    def impurity_path(self, examples: Examples) -> tuple[Floats, Floats]:
        """The values of `ccp_alpha` at which the full tree shrinks, and its impurity from each."""
        with self.job(examples, silent) as job:
            draft = self._limited(IN_MEMORY.grow(self._policy(examples), job), job)
        risks = self._mean_impurities(draft, job)
        alphas = collapse_points(draft, risks)
        steps, _ = sequence(draft, alphas)
        return steps, sum_over_leaves(draft, alphas, steps, risks)[0]

    def run(self, job: Job, ground: Ground = IN_MEMORY) -> Fitted:
        policy, path = self._policy(job.examples), None
        notes: tuple[str, ...] = ()
        if self._cross_validates():
            draft, path, notes = self._sized(policy, job, ground)
        else:
            draft = self._limited(ground.grow(policy, job), job)
            if self.ccp_alpha:
                alphas = collapse_points(draft, self._mean_impurities(draft, job))
                draft = sizing.prune_at(job, draft, alphas, float(self.ccp_alpha))
            draft = self._within_budget(draft, policy.criterion, job)
        model = self.model("CART", draft, job, notes, smoothed=len(job.steer) > 0)
        return Fitted(model, policy.criterion, path)

    def _limited(self, draft: Draft, job: Job) -> Draft:
        if self.min_impurity_decrease:
            draft = self._with_enough_gain(draft, job)
        if self.max_leaf_nodes is None:
            return draft
        return keep_best(draft, _CRITERIA[self.criterion], job, self.max_leaf_nodes - 1)

    def _with_enough_gain(self, draft: Draft, job: Job) -> Draft:
        impurity = impurities(draft.totals, _CRITERIA[self.criterion], job.steer)
        weight = draft.totals[0] @ job.steer if len(job.steer) else draft.totals[0, WEIGHT]
        gains = (impurity - draft.below(impurity)) / weight
        kept = draft.keeping(gains >= self.min_impurity_decrease * (1 - 1e-12))
        title = f"Keep the tests that lower the impurity by {self.min_impurity_decrease} or more"
        record_cuts(job, title, draft, kept, {"decrease": gains})
        return kept

    def _sized(
        self, policy: Policy, job: Job, ground: Ground
    ) -> tuple[Draft, PruningPath | None, tuple[str, ...]]:
        draft, each_fold = ground.grow_with_folds(policy, job, self.cv)
        draft = self._limited(draft, job)
        if len(draft.nodes) == 1:
            return draft, None, ()
        weight = float(job.examples.weights.sum())
        ladders = [Ladder(draft, weight, loss) for loss in self._losses(job)]

        def score(fold: Fold) -> list[Floats]:
            tree = self._limited(fold.draft, job.aside())
            held = fold.held_out(tree)
            return [ladder.score(tree, held) for ladder in ladders]

        scores = [np.sum(sums, axis=0) for sums in zip(*each_fold(score), strict=True)]
        return self._pick(job, ladders, scores)

    def _pick(
        self, job: Job, ladders: list[Ladder], scores: list[Floats]
    ) -> tuple[Draft, PruningPath, tuple[str, ...]]:
        """The tree under the first loss, unless that is a bare root and a second loss is clear."""
        paths = [ladder.path(sums) for ladder, sums in zip(ladders, scores, strict=True)]
        steps = [sizing.choose(path, self.standard_errors, self.max_conditions) for path in paths]
        if len(paths) > 1 and paths[0].n_conditions[steps[0]] == 0:
            log_losses = scores[1][sizing.LOSS]
            if log_losses[-1] - log_losses[steps[1]] > _CLEAR_EVIDENCE:
                return ladders[1].tree(job, paths[1], steps[1]), paths[1], (_SIZED_BY_LOG_LOSS,)
        return ladders[0].tree(job, paths[0], steps[0]), paths[0], ()

    def _mean_impurities(self, draft: Draft, job: Job) -> Floats:
        impurity = impurities(draft.totals, _CRITERIA[self.criterion], job.steer)
        return impurity / float(job.examples.weights.sum())

    def _losses(self, job: Job) -> list[Loss]:
        if len(job.steer) == 0:
            return [sizing.squared_error]
        losses = {
            "errors": sizing.cost_of_errors(job.stakes),
            "log_loss": sizing.log_loss(job.steer),
        }
        return list(losses.values()) if self.sizing == "auto" else [losses[self.sizing]]

    def _policy(self, examples: Examples) -> Policy:
        criterion = _CRITERIA[self.criterion]
        if (criterion == SQUARED_ERROR) == bool(examples.schema.classes):
            task = "classes" if examples.schema.classes else "regression"
            raise OptionError(f"criterion {self.criterion!r} does not apply to {task}")
        least = self.min_weight_fraction_leaf * float(examples.weights.sum()) * (1 - 1e-12)
        return Policy(
            criterion,
            TWO_SETS,
            min_leaf=max(self.limit("min_samples_leaf", examples, trivial=1), least),
            min_split=self.limit("min_samples_split", examples, trivial=2),
            max_depth=min(self._depth_limit(), int(self.max_leaf_nodes or UNLIMITED) - 1),
            max_features=self._columns_drawn(len(examples.schema.columns)),
            seed=self.seed(),
        )

    def _columns_drawn(self, n_columns: int) -> int:
        wanted: Any = n_columns if self.max_features is None else self.max_features
        if isinstance(wanted, str):
            wanted = math.sqrt(n_columns) if wanted == "sqrt" else math.log2(n_columns)
        elif not isinstance(wanted, Integral):
            wanted *= n_columns
        return min(max(int(wanted), 1), n_columns)

    def _cross_validates(self) -> bool:
        return bool(self.prune) and self.ccp_alpha is None

    def _effort(self) -> int:
        return 2 if self._cross_validates() else 1

    def _size_is_limited(self) -> bool:
        return super()._size_is_limited() or self.max_leaf_nodes is not None
