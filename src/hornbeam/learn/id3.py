"""ID3 (Quinlan 1986): test the column of highest information gain, with a branch for each value."""

import math
from dataclasses import dataclass

from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Job
from hornbeam.learn.tree.draft import with_empty_branches
from hornbeam.learn.tree.ground import IN_MEMORY, Ground
from hornbeam.learn.tree.layout import BRANCH_PER_VALUE, ENTROPY, Policy
from hornbeam.learn.tree.recording import record_cuts
from hornbeam.learn.tree_learner import TreeLearner


@dataclass(frozen=True, kw_only=True)
class ID3(TreeLearner):
    prune: bool | None = None  # as published: the stops apply, and nothing is cut back
    min_gain: float = 0.0
    significance: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._number("min_gain", 0, math.inf)
        self._number("significance", 0, 1, optional=True)

    def run(self, job: Job, ground: Ground = IN_MEMORY) -> Fitted:
        examples = job.examples
        policy = Policy(
            ENTROPY,
            BRANCH_PER_VALUE,
            min_leaf=self.limit("min_samples_leaf", examples, trivial=1),
            max_depth=self._depth_limit(),
        )
        if self.prune or self.prune is None:
            significance = None if self.significance is None else float(self.significance)
            policy = policy._replace(min_gain=float(self.min_gain), significance=significance)
        draft = ground.grow(policy, job)
        draft = self._within_budget(with_empty_branches(draft, examples.schema), ENTROPY, job)
        if self.prune:  # no answer changes
            grown, draft = draft, draft.without_idle_tests(job.stakes)
            record_cuts(job, "Drop the tests whose leaves all decide alike", grown, draft, {})
        return Fitted(self.model("ID3", draft, job), ENTROPY)
