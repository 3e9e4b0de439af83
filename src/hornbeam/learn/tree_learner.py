"""What the tree learners share."""

from dataclasses import dataclass
from typing import Any

from hornbeam.learn.fitted import impurities
from hornbeam.learn.learner import Job, Learner, never_predicted
from hornbeam.learn.tree.draft import Draft, best_first
from hornbeam.learn.tree.layout import UNLIMITED
from hornbeam.learn.tree.recording import record_cuts
from hornbeam.model.tree import Tree


def keep_best(draft: Draft, criterion: int, job: Job, budget: int) -> Draft:
    impurity = impurities(draft.totals, criterion, job.steer)
    kept = best_first(draft, impurity, budget)
    if job.recorder:
        title = f"Keep the tests of greatest gain, within a budget of {budget}"
        record_cuts(job, title, draft, kept, {"gain times rows": impurity - draft.below(impurity)})
    return kept


@dataclass(frozen=True, kw_only=True)
class TreeLearner(Learner):
    max_depth: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("max_depth", least=0)

    def _within_budget(self, draft: Draft, criterion: int, job: Job) -> Draft:
        return (
            draft
            if self.max_conditions is None
            else keep_best(draft, criterion, job, self.max_conditions)
        )

    def _depth_limit(self) -> int:
        return UNLIMITED if self.max_depth is None else int(min(self.max_depth, UNLIMITED))

    def model(
        self, name: str, draft: Draft, job: Job, notes: tuple[str, ...] = (), **parts: Any
    ) -> Tree:
        # A tree that the user asked to be small is expected to leave classes out.
        if len(job.steer) and not self._size_is_limited():
            notes += never_predicted(draft.totals.compress(~draft.tests, axis=0), job)
        schema, parts = job.examples.schema, parts | draft._asdict()
        return Tree(learner=name, schema=schema, stakes=job.stakes, notes=notes, **parts)

    def _size_is_limited(self) -> bool:
        return self.max_depth is not None or self.max_conditions is not None
