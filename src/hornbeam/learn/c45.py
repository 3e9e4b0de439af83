"""C4.5 release 8 (Quinlan 1993, 1996), as Weka's J48 has it: grow by gain ratio, collapse the
subtrees that correct no error, then prune by a pessimistic estimate of the errors."""

from dataclasses import dataclass

import numpy as np

from hornbeam.data.examples import Examples
from hornbeam.data.schema import Schema
from hornbeam.errors import OptionError
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import thresholds
from hornbeam.learn.tree.draft import Draft, with_empty_branches
from hornbeam.learn.tree.ground import IN_MEMORY, Ground
from hornbeam.learn.tree.layout import (
    BRANCH_PER_VALUE,
    ENTROPY,
    J48_TOLERANCE,
    Policy,
)
from hornbeam.learn.tree.recording import record_cuts
from hornbeam.learn.tree_learner import TreeLearner
from hornbeam.model.branches import routed_levels
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import AS_GAP, LEAF
from hornbeam.progress import part

# Merging values takes time in the cube of their number.
MOST_MERGED_LEVELS = 128


@dataclass(frozen=True, kw_only=True)
class C45(TreeLearner):
    min_samples_leaf: float = 2
    confidence: float | None = 0.25
    subtree_raising: bool = True
    subsets: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._number("confidence", 1e-9, 0.5, optional=True)
        self._one_of("subtree_raising", (True, False))
        self._one_of("subsets", (True, False))

    def run(self, job: Job, ground: Ground = IN_MEMORY) -> Fitted:
        examples = job.examples
        schema, policy = examples.schema, self._policy(examples)
        draft = ground.grow(policy, job._replace(progress=part(job.progress, 0.8)))
        draft = with_empty_branches(_collapse(draft, job), schema, shared=self.subsets)
        if self.prune and self.confidence is not None:
            confidence, raising = float(self.confidence), bool(self.subtree_raising)
            draft = ground.prune(draft, job, confidence, raising)
        if self.subsets:
            draft = _without_unreachable_branches(draft, schema)
        if self.max_conditions is not None:
            draft = _collapse(self._within_budget(draft, ENTROPY, job), job)
        nodes = draft.nodes
        nodes["cut"] = thresholds.as_printed(schema, nodes["column"], nodes["cut"])
        job.progress(0.2)
        return Fitted(self.model("C4.5", draft, job, ground.notes), ENTROPY)

    def _policy(self, examples: Examples) -> Policy:
        n_levels = [len(c.levels) * (c.kind == "nominal") for c in examples.schema.columns]
        if self.subsets and max(n_levels) > MOST_MERGED_LEVELS:
            name = examples.schema.names[np.argmax(n_levels)]
            raise OptionError(
                f"subsets merges up to {MOST_MERGED_LEVELS} levels, and column {name!r} has "
                f"{max(n_levels):,}: leave it out, or use CART"
            )
        # Columns with very many values would raise the average gain above every useful test.
        many = 0.3 * float(examples.weights.sum()) - J48_TOLERANCE
        least = self.limit("min_samples_leaf", examples)
        return Policy(
            ENTROPY,
            BRANCH_PER_VALUE,
            c45=True,
            charge_for_cuts=bool(self.prune),
            many_levels=np.inf if self.subsets or min(n_levels) >= many else many,
            merged_least=least if self.subsets else None,
            min_leaf=least,
            min_split=2 * least + J48_TOLERANCE,
            max_depth=self._depth_limit(),
        )


def _collapse(draft: Draft, job: Job) -> Draft:
    counts = draft.totals * job.steer
    errors = row_sums(counts) - counts.max(axis=1)
    below = draft.at_leaves(errors[:, None])[:, 0]
    kept = draft.keeping(below < errors - 1e-3)
    figures = {"errors as a leaf": errors, "as a subtree": below}
    record_cuts(job, "Collapse the subtrees that correct no error", draft, kept, figures)
    return kept


def _without_unreachable_branches(draft: Draft, schema: Schema) -> Draft:
    """Drop the branch for a test's other levels where the tests above have ruled them all out."""
    nodes = draft.nodes.copy()
    waiting: list[tuple[int, dict[int, set[int]]]] = [(0, {})]
    while waiting:
        at, possible = waiting.pop()
        node = nodes[at]
        column, first = int(node["column"]), int(node["first_child"])
        if column == LEAF or not np.isnan(node["cut"]):
            waiting += [(first + branch, possible) for branch in range(node["n_children"])]
            continue
        levels = possible.get(column, set(range(len(schema.columns[column].levels))))
        groups = routed_levels(node, draft.routes)
        if node["rest"] != AS_GAP and not levels.difference(*groups):
            node["rest"], node["n_children"] = AS_GAP, node["n_children"] - 1
        for branch in range(node["n_children"]):
            waiting.append((first + branch, possible | {column: levels & set(groups[branch])}))
    return draft._replace(nodes=nodes).keeping(draft.tests)
