"""The ground on which ID3, C4.5 and CART grow when their rows lie on a cluster."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.cluster import bins, cases
from hornbeam.cluster.folds import SpreadFolds
from hornbeam.cluster.growing import Growth
from hornbeam.cluster.level import Level
from hornbeam.cluster.session import Remote
from hornbeam.cluster.shards import Shards, add
from hornbeam.data.examples import Examples
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import pessimistic, thresholds
from hornbeam.learn.tree.charges import prune_by_counts
from hornbeam.learn.tree.draft import Draft
from hornbeam.learn.tree.drafting import drafted, placer
from hornbeam.learn.tree.ground import EachFold, Fold, Ground
from hornbeam.learn.tree.grower import grafted
from hornbeam.learn.tree.layout import Policy
from hornbeam.learn.tree.sizing import held_out_totals
from hornbeam.model.decision import Stakes
from hornbeam.model.nodes import LEAF
from hornbeam.progress import part, silent
from hornbeam.threads import Team

_NOT_RAISED = (
    "Subtrees were not raised at nodes of more than {:,} rows, which no worker can hold, so the "
    "tree may differ slightly from that of one machine."
)
_TIED = (
    "At a large node too many cuts were tied within C4.5's tolerance to list. One of them was "
    "taken, and one machine might take another."
)


class ClusterGround(Ground):
    def __init__(self, shards: Shards) -> None:
        self._shards, self._bins = shards, bins.choose_bins(shards)
        self._codes = shards.map(bins.code, bins=self._bins)
        self._last: Growth | None = None

    def grow(self, policy: Policy, job: Job, weights: list[Remote[Floats]] | None = None) -> Draft:
        shards, policy = self._shards, policy._replace(quantum=self._shards.quantum)
        own = shards.bundled(weights) if weights else [None] * len(shards.bundles)
        at_root = shards.map(cases.at_the_root, own)
        root = Level(policy, job.steer, shards, self._bins, self._codes, at_root, shards.unit)
        known = shards.class_totals()[None] if len(job.steer) and not weights else None
        growth = Growth(root, known, job.progress)
        self._last, self.notes = growth if policy.c45 else None, () if growth.exact else (_TIED,)
        return drafted(growth.finished(), placer(policy, shards.schema, self._largest_up_to))[0]

    def grow_with_folds(self, policy: Policy, job: Job, cv: Any) -> tuple[Draft, EachFold]:
        folds = SpreadFolds(self._shards, int(cv), policy.seed)
        job = job._replace(progress=part(job.progress, 1 / (len(folds) + 1)))

        def judged(judge: Callable[[Fold], Any], fold: int) -> Any:
            draft = self.grow(policy, job, folds.weights(fold, held_out=False))
            return judge(Fold(draft, partial(self._held_out, folds.weights(fold, held_out=True))))

        return self.grow(policy, job), lambda judge: [judged(judge, at) for at in range(len(folds))]

    def prune(self, draft: Draft, job: Job, confidence: float, raising: bool) -> Draft:
        growth = self._last
        assert growth is not None
        pairs = list(_counterparts(growth, draft)) if raising else []
        small = {old: new for old, new in pairs if growth.top.nodes["column"][old] == LEAF}
        if any(_has_a_branch_to_raise(draft, new) for old, new in pairs if old not in small):
            self.notes += (_NOT_RAISED.format(self._shards.capacity),)
        if growth.parcels and small:
            subtrees = dict(zip(small, draft.subtrees(small.values()), strict=True))
            pruned = growth.parcels.each(partial(_prune, job.steer, confidence), subtrees)
            draft = grafted(draft, [(small[old], subtree) for old, subtree in pruned])[0]
        return prune_by_counts(draft, job, confidence)

    def _largest_up_to(self, columns: Ints, limits: Floats) -> Floats:
        shards = self._shards
        asked = [shards.cluster.share((columns, limits))] * len(shards.bundles)
        return shards.cluster.reduce(_greatest, shards.map(_largest_up_to, asked))

    def _held_out(self, weights: list[Remote[Floats]], draft: Draft) -> Floats:
        shards = self._shards
        drafts = [shards.cluster.share(draft)] * len(shards.bundles)
        return shards.cluster.reduce(add, shards.map(_held_out, shards.bundled(weights), drafts))


def _counterparts(growth: Growth, draft: Draft) -> Iterator[tuple[int, int]]:
    """Each node of the top, and its place in the draft if it is a test there. The draft may have
    lost subtrees, and gained empty branches."""
    waiting = [(0, 0)]
    while waiting:
        old, new = waiting.pop()
        if draft.nodes["column"][new] == LEAF:
            continue
        yield old, new
        if growth.top.nodes["column"][old] != LEAF:
            children = _children(draft, new)
            filled = children[draft.totals[children].any(axis=1)].tolist()
            waiting += enumerate(filled, int(growth.top.nodes["first_child"][old]))


def _children(draft: Draft, node: int) -> Ints:
    return np.asarray(draft.nodes["first_child"][node] + np.arange(draft.nodes["n_children"][node]))


def _has_a_branch_to_raise(draft: Draft, node: int) -> bool:
    children = _children(draft, node)
    weights = draft.totals[children].sum(axis=1)
    return bool((draft.nodes["column"][children[weights > weights.max() - 1]] != LEAF).any())


def _prune(steer: Floats, confidence: float, examples: Examples, draft: Draft) -> Draft:
    return pessimistic.prune(
        draft, Job(examples, Stakes(), steer, Team(), silent), confidence, True
    )


def _largest_up_to(shards: list[Examples], asked: tuple[Ints, Floats]) -> Floats:
    return _greatest([thresholds.largest_up_to(shard.table, *asked) for shard in shards])


def _greatest(parts: list[Floats]) -> Floats:
    return np.asarray(np.maximum.reduce(parts))


def _held_out(shards: list[Examples], weights: list[Floats], draft: Draft) -> Floats:
    pairs = zip(shards, weights, strict=True)
    return np.asarray(sum(held_out_totals(shard, own, Team(), draft) for shard, own in pairs))
