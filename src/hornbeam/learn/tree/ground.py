"""All that ID3, C4.5 and CART ask of their rows. Here those are in memory; a cluster is the other
ground."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

from hornbeam.arrays import Floats
from hornbeam.learn.folds import make_folds
from hornbeam.learn.learner import Job
from hornbeam.learn.tree import pessimistic
from hornbeam.learn.tree.draft import Draft
from hornbeam.learn.tree.drafting import grow_draft
from hornbeam.learn.tree.layout import Policy
from hornbeam.learn.tree.ranking import copy_rows, rank_columns
from hornbeam.learn.tree.sizing import held_out_totals
from hornbeam.progress import part
from hornbeam.threads import Team

T = TypeVar("T")

# Folds are grown side by side while their copies of the table take up to this many cells.
_MOST_COPIED_CELLS = 16_000_000


class Fold(NamedTuple):
    draft: Draft  # grown without the held-out rows
    held_out: Callable[[Draft], Floats]  # their totals at the nodes of any tree


# Gives what a function makes of each fold.
EachFold: TypeAlias = Callable[[Callable[[Fold], Any]], list[Any]]


class Ground:
    notes: tuple[str, ...] = ()  # on where the result may differ from the exact one

    def grow(self, policy: Policy, job: Job) -> Draft:
        return grow_draft(policy, rank_columns(job), job)

    def grow_with_folds(self, policy: Policy, job: Job, cv: Any) -> tuple[Draft, EachFold]:
        """The tree of all rows. Those of the folds are grown on demand, without sorting again."""
        examples, source = job.examples, rank_columns(job)
        folds = make_folds(examples, cv, policy.seed)
        job = job._replace(progress=part(job.progress, 1 / (len(folds) + 1)))
        side_by_side = job.team.size * source.words.size <= _MOST_COPIED_CELLS
        each = job.aside() if side_by_side else job._replace(recorder=None)

        def judged(judge: Callable[[Fold], T], fold: int) -> T:
            train, test = folds[fold]
            draft = grow_draft(policy, copy_rows(source, train), each)
            return judge(Fold(draft, partial(held_out_totals, examples, test, each.team)))

        def each_fold(judge: Callable[[Fold], T]) -> list[T]:
            team = job.team if side_by_side else Team()
            return team.map(partial(judged, judge), range(len(folds)))

        return grow_draft(policy, copy_rows(source, examples.weights), job), each_fold

    def prune(self, draft: Draft, job: Job, confidence: float, raising: bool) -> Draft:
        """C4.5's pruning, of the tree that was last grown."""
        return pessimistic.prune(draft, job, confidence, raising)


IN_MEMORY = Ground()
