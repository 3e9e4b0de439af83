"""CART (Breiman, Friedman, Olshen and Stone 1984): grow a binary tree in full, list its nested
subtrees by cost and complexity, and keep the one that cross-validation favours."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples
from hornbeam.errors import OptionError
from hornbeam.learn.folds import make_folds
from hornbeam.learn.options import Fitted, TreeLearner
from hornbeam.learn.tree import sizing
from hornbeam.learn.tree.cost_complexity import collapse_points, sequence, sum_over_leaves
from hornbeam.learn.tree.draft import Draft, best_first
from hornbeam.learn.tree.drafting import grow_draft, impurities
from hornbeam.learn.tree.layout import (
    ENTROPY,
    GINI,
    SQUARED_ERROR,
    TWO_SETS,
    UNLIMITED,
    Policy,
    Source,
)
from hornbeam.learn.tree.ranking import copy_rows, rank_columns
from hornbeam.learn.tree.sizing import Ladder, Loss, PruningPath
from hornbeam.model.decision import Stakes
from hornbeam.model.tree import Tree
from hornbeam.progress import Progress, part, silent
from hornbeam.threads import Team

_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY, "squared_error": SQUARED_ERROR}

# Columns clearly predict the class if they make the held-out labels this much likelier.
_CLEAR_EVIDENCE = math.log(1000)
_SIZED_BY_LOG_LOSS = (
    "Sized by log loss, since counting errors would leave a single leaf although the columns "
    "clearly bear on the class. The leaves are grades of risk: read their rates."
)
# Folds are grown side by side while their copies of the table take up to this many cells.
_MOST_COPIED_CELLS = 16_000_000


@dataclass(frozen=True, kw_only=True)
class CART(TreeLearner):
    criterion: str = "gini"
    min_samples_split: float = 2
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
        policy, steer = self._policy(examples), self._stakes(examples)[1]
        with Team.for_job(
            self.n_jobs, examples.table.n_rows * len(examples.schema.columns)
        ) as team:
            draft = self._grow(policy, examples, rank_columns(examples, steer, team), team, silent)
        risks = impurities(draft.totals, policy.criterion, steer) / examples.weights.sum()
        alphas = collapse_points(draft, risks)
        steps, _ = sequence(draft, alphas)
        return steps, sum_over_leaves(draft, alphas, steps, risks)

    def _fit(
        self, examples: Examples, stakes: Stakes, steer: Floats, team: Team, progress: Progress
    ) -> Fitted:
        policy, path, notes = self._policy(examples), None, ()
        if self._cross_validates():
            draft, path, by_log_loss = self._sized(policy, examples, stakes, steer, team, progress)
            notes = (_SIZED_BY_LOG_LOSS,) * by_log_loss
        else:
            draft = self._grow(
                policy, examples, rank_columns(examples, steer, team), team, progress
            )
            if self.ccp_alpha:
                risks = impurities(draft.totals, policy.criterion, steer) / examples.weights.sum()
                draft = draft.keeping(collapse_points(draft, risks) > self.ccp_alpha)
            draft = self._within_budget(draft, policy.criterion, steer)
        notes += self._notes(draft, examples, stakes)
        model = Tree("CART", examples.schema, *draft, stakes, bool(len(steer)), notes)
        return Fitted(model, policy.criterion, path)

    def _grow(
        self, policy: Policy, examples: Examples, source: Source, team: Team, progress: Progress
    ) -> Draft:
        draft = grow_draft(policy, examples, source, team, progress)
        if self.max_leaf_nodes is None:
            return draft
        impurity = impurities(draft.totals, policy.criterion, source.steer)
        return best_first(draft, impurity, self.max_leaf_nodes - 1)

    def _sized(
        self,
        policy: Policy,
        examples: Examples,
        stakes: Stakes,
        steer: Floats,
        team: Team,
        progress: Progress,
    ) -> tuple[Draft, PruningPath | None, bool]:
        """The chosen tree, the path it is on, and whether log loss had to stand in for errors."""
        folds, weight = make_folds(examples, self.cv, policy.seed), float(examples.weights.sum())
        source, step = rank_columns(examples, steer, team), part(progress, 1 / (len(folds) + 1))
        draft = self._grow(policy, examples, copy_rows(source, examples.weights), team, step)
        if len(draft.nodes) == 1:
            return draft, None, False
        ladders = [Ladder(draft, weight, loss) for loss in self._losses(stakes, steer)]
        side_by_side = team.size * source.words.size <= _MOST_COPIED_CELLS
        crew = team.alone() if side_by_side else team

        def score(fold: int) -> tuple[float, list[Floats]]:
            train, test = folds[fold]
            tree = self._grow(policy, examples, copy_rows(source, train), crew, step)
            held = sizing.held_out_totals(tree, examples, test, crew)
            return test.sum(), [
                ladder.score(tree, train.sum() / weight, held) for ladder in ladders
            ]

        held, scores = zip(
            *(team if side_by_side else Team()).map(score, range(len(folds))), strict=True
        )
        paths = [
            ladder.path(sum(s[i] for s in scores), sum(held)) for i, ladder in enumerate(ladders)
        ]
        chosen = [sizing.choose(path, self.standard_errors, self.max_conditions) for path in paths]
        bare = paths[0].n_conditions[chosen[0]] == 0
        evidence = (paths[-1].losses[-1] - paths[-1].losses[chosen[-1]]) * sum(held)
        use = int(len(paths) > 1 and bare and evidence > _CLEAR_EVIDENCE)
        return ladders[use].tree(chosen[use]), paths[use], use == 1

    def _losses(self, stakes: Stakes, steer: Floats) -> list[Loss]:
        if len(steer) == 0:
            return [sizing.squared_error]
        losses = {"errors": sizing.cost_of_errors(stakes), "log_loss": sizing.log_loss(steer)}
        return list(losses.values()) if self.sizing == "auto" else [losses[self.sizing]]

    def _policy(self, examples: Examples) -> Policy:
        criterion = _CRITERIA[self.criterion]
        if (criterion == SQUARED_ERROR) == bool(examples.schema.classes):
            task = "classes" if examples.schema.classes else "regression"
            raise OptionError(f"criterion {self.criterion!r} does not apply to {task}")
        return Policy(
            criterion,
            TWO_SETS,
            min_leaf=self._limit("min_samples_leaf", examples, trivial=1),
            min_split=self._limit("min_samples_split", examples, trivial=2),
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

    def _trees_grown(self) -> int:
        return 2 if self._cross_validates() else 1

    def _size_is_limited(self) -> bool:
        return super()._size_is_limited() or self.max_leaf_nodes is not None
