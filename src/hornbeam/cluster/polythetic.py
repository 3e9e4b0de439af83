"""BCT on a cluster. Samples propose trees for a node that is too large for a worker, and the counts
of all its rows choose among them. Each node that is small enough is then learnt from all of its own
rows, and the whole is pruned by the counts of the whole table."""

import dataclasses
import math
from functools import partial
from itertools import accumulate
from typing import cast

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints
from hornbeam.cluster.parcels import Parcels, Pick
from hornbeam.cluster.shards import Shards, add
from hornbeam.cluster.sketch import Sketch
from hornbeam.data.examples import Examples
from hornbeam.learn.bct import BCT, GRADED
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Job
from hornbeam.learn.polythetic.sizing import PILOT_FROM, SIZE_PENALTY
from hornbeam.learn.stakes import read_stakes, steering
from hornbeam.model.decision import Stakes, row_sums
from hornbeam.model.nodes import depths
from hornbeam.model.tree import Tree
from hornbeam.progress import silent
from hornbeam.threads import Team

_PROPOSALS, _MOST_SAMPLED, _PILOT_SHARE = 2, 200_000, 1 / 8
_LARGE_TREE, _SINGLES_ALLOWANCE = 100, 1.05


class Polythetic:
    """`_open` has the leaves that may grow, with the conditions that each may add."""

    def __init__(self, learner: BCT, shards: Shards, job: Job) -> None:
        self._learner, self._shards, self._job, self._aim = learner, shards, job, job
        self._sized = bool(learner.prune) and learner.significance is None
        self._least = learner.limit("min_samples_leaf", job.examples, trivial=1)
        self._tree, self._sizes = Sketch.leaf(job.examples.weights), np.array([shards.n_rows])
        self._open: dict[int, int | None] = {0: learner.max_conditions}
        self._notes: tuple[str, ...] = ()
        self._turn = learner.seed() % 2**32

    def fit(self) -> Fitted:
        if self._sized and self._shards.n_rows >= PILOT_FROM and self._may_grow():
            self._pilot()
        while large := [at for at in self._may_grow() if self._sizes[at] > self._shards.capacity]:
            self._extend(large)
        self._job.progress(0.4)
        small = self._learnt(dict.fromkeys(self._may_grow(), 1.0))
        tree = self._tree.grafted(small)[0]
        if self._sized:
            losses = self._losses(tree)
            price = SIZE_PENALTY * tree.below(losses)[0] / (1 + tree.conditions()[0])
            tree = tree.pruned(losses, price * (self._learner.max_conditions is None))
        self._job.progress(0.6)
        parts = {"smoothed": True, "complexes": tree.complexes if len(tree.complexes) > 1 else ()}
        return Fitted(self._learner.model("BCT", tree.draft, self._job, self._notes, **parts))

    def _pilot(self) -> None:
        """As on one machine, single selectors may take the place of complexes throughout."""
        single = dataclasses.replace(self._learner, max_selectors=1, star_size=1)
        losses, learners, share = [], (self._learner, single), min(self._share(0), _PILOT_SHARE)
        for learner in learners:
            self._learner = learner
            losses.append(self._charged(self._recounted(self._learnt({0: share}))[0]))
        (loss, size), (single_loss, _) = losses
        # A large tree follows a smooth boundary, where they gain on complexes as rows are added.
        allowance = _SINGLES_ALLOWANCE if size > _LARGE_TREE else 1.0
        self._learner = learners[bool(single_loss < allowance * loss)]

    def _share(self, node: int) -> float:
        return float(min(0.9 * self._shards.capacity, _MOST_SAMPLED) / self._sizes[node])

    def _may_grow(self) -> list[int]:
        depth, totals = depths(self._tree.draft.nodes), self._tree.draft.totals
        return [
            at
            for at, budget in self._open.items()
            if budget != 0
            and depth[at] != self._learner.max_depth
            and np.count_nonzero(totals[at]) > 1
        ]

    def _extend(self, large: list[int]) -> None:
        """Graft on the best proposals, down to where nodes are small."""
        shares = {at: self._share(at) for at in large}
        rivals = [self._recounted(self._learnt(shares)) for _ in range(_PROPOSALS)]
        best = {at: min((each[at] for each in rivals), key=self._charged) for at in large}
        allowed = {at: self._shared_out(*best[at], self._open.pop(at)) for at in large}
        tops = {at: best[at][0].keeping(best[at][1] > self._shards.capacity) for at in large}
        tree, homes = self._tree.grafted({at: top for at, (top, _) in tops.items()})
        sizes = np.empty(len(homes), np.int64)
        opened: dict[int, int | None] = {}
        for new, (root, old) in enumerate(homes):
            if root is None:
                sizes[new] = self._sizes[old]
                opened |= {new: self._open[old]} if old in self._open else {}
                continue
            proposed = tops[root][1][old]
            sizes[new] = best[root][1][proposed]
            if old and not tree.complexes[new]:  # a proposal of a bare leaf is final
                opened[new] = allowed[root][proposed]
        self._tree, self._sizes, self._open = tree, sizes, opened
        self._job.progress(0.0)

    def _learnt(self, shares: dict[int, float]) -> dict[int, Sketch]:
        """A tree for each of some leaves, from a share of its rows."""
        shards, self._turn = self._shards, self._turn + 1
        if not shares:
            return {}
        by_node, depth = np.zeros(len(self._sizes)), depths(self._tree.draft.nodes)
        by_node[list(shares)] = list(shares.values())
        starts = shards.bundled([0, *accumulate(shards.sizes)])
        picks = shards.map(_pick, starts, tree=self._tree, shares=by_node, turn=self._turn)
        sizes = {at: math.ceil(share * self._sizes[at]) for at, share in shares.items()}
        learners = {at: self._learner_at(depth[at], self._open[at], shares[at]) for at in shares}
        work = partial(_learn, self._aim.stakes, self._aim.steer)
        found = dict(Parcels(shards, [[each] for each in picks], sizes).each(work, learners))
        if 0 in found and GRADED in found[0].notes and not self._notes:
            stakes = read_stakes(self._job.examples, "balanced", None)
            steer = steering(stakes, self._job.examples.weights)
            self._aim, self._notes = self._job._replace(stakes=stakes, steer=steer), (GRADED,)
        bare = self._tree.draft.totals
        return {at: Sketch.of(found[at]) if at in found else Sketch.leaf(bare[at]) for at in shares}

    def _learner_at(self, depth: int, budget: int | None, share: float) -> BCT:
        most = self._learner.max_depth
        return dataclasses.replace(
            self._learner,
            max_depth=most and int(most - depth),
            max_conditions=budget,
            min_samples_leaf=max(math.ceil(self._least * share), 1),
        )

    def _recounted(self, proposals: dict[int, Sketch]) -> dict[int, tuple[Sketch, Ints]]:
        """Each with the totals of all rows, and the number of rows at its nodes."""
        whole, homes = self._tree.grafted(proposals)
        counts = self._shards.cluster.reduce(add, self._shards.map(_count, tree=whole))
        counts, found = whole.draft.at_leaves(counts), {}
        own = {
            at: np.empty((len(each.complexes), counts.shape[1])) for at, each in proposals.items()
        }
        for new, (root, old) in enumerate(homes):
            if root is not None:
                own[root][old] = counts[new]
        for at, proposal in proposals.items():
            draft = proposal.draft._replace(totals=own[at][:, :-1].copy())
            sound: Bools = draft.below((row_sums(draft.totals) < self._least) * 1.0) == 0
            kept, order = proposal._replace(draft=draft).keeping(sound)
            found[at] = kept, own[at][order, -1].astype(np.int64)
        return found

    def _losses(self, tree: Sketch) -> Floats:
        totals, stakes = tree.draft.totals, self._aim.stakes
        return stakes.cost_of(totals, stakes.decide(totals))

    def _charged(self, proposal: tuple[Sketch, Ints]) -> tuple[float, float]:
        tree, free = proposal[0], self._learner.max_conditions is not None
        size = tree.conditions()[0]
        return tree.below(self._losses(tree))[0] * (1 + size) ** (0 if free else SIZE_PENALTY), size

    @staticmethod
    def _shared_out(tree: Sketch, sizes: Ints, budget: int | None) -> list[int | None]:
        """Each node keeps the conditions under it, and gets its rows' share of those unused."""
        if budget is None:
            return [None] * len(sizes)
        used = tree.conditions()
        return list((used + (budget - used[0]) * sizes / sizes[0]).astype(np.int64).tolist())


def _pick(
    shards: list[Examples], starts: list[int], tree: Sketch, shares: Floats, turn: int
) -> list[Pick]:
    """A row's chance goes by its position, so the partitioning does not matter."""
    found = []
    for shard, start, leaves in zip(shards, starts, tree.leaves(shards), strict=True):
        draws = np.random.Generator(np.random.PCG64(turn).advance(start)).random(len(leaves))
        rows = np.flatnonzero(draws < shares[leaves])
        found.append(Pick(rows, shard.weights[rows], leaves[rows]))
    return found


def _count(shards: list[Examples], tree: Sketch) -> Floats:
    """At each leaf, the totals and then the number of rows."""
    n_nodes, n_classes = tree.draft.totals.shape
    counts = np.zeros((n_nodes, n_classes + 1))
    for shard, leaves in zip(shards, tree.leaves(shards), strict=True):
        np.add.at(counts, (leaves, shard.targets), shard.weights)
        counts[:, -1] += np.bincount(leaves, minlength=n_nodes)
    return counts


def _learn(stakes: Stakes, steer: Floats, examples: Examples, learner: BCT) -> Tree:
    return cast(Tree, learner.run(Job(examples, stakes, steer, Team(), silent)).model)
