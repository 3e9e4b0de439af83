"""What the rule learners share: some options, and the steps after covering."""

from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn.complexes.decoding import decode
from hornbeam.learn.covering import pruning
from hornbeam.learn.covering.chance import shows_signal
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Learner, never_predicted
from hornbeam.model.rules import Rules

_ALL_PRUNED = "No rule saves more mistakes than luck could. Turn pruning off to see some anyway."


@dataclass(frozen=True, kw_only=True)
class RuleLearner(Learner):
    max_selectors: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("max_selectors", least=1)

    def _effort(self) -> int:
        return 10

    def _least(self, pool: Pool) -> float:
        return self._limit("min_samples_leaf", pool.job.examples, trivial=1)

    def _least_steered(self, pool: Pool) -> float:
        """A weight in the search that fewer than the least rows cannot reach."""
        return self._least(pool) * float(pool.job.steer.max())

    def _decides(self, pool: Pool, covered: Floats, target: int) -> bool:
        """Whether a cover is large enough, and its class the best bet for it."""
        verdict = pool.job.stakes.decide(covered[None])[0]
        return bool(verdict == target and covered.sum() >= self._least(pool))

    def _finish(self, pool: Pool, complexes: list[Ints], *, ordered: bool, prune: bool) -> Fitted:
        pruner = pruning.prune_list if ordered else pruning.prune_set
        terms = pruning.Terms(0.0, self._least(pool))
        if prune:
            totals = pool.count_rules(complexes, ordered=ordered)[1]
            complexes = complexes if shows_signal(pool, complexes) else []
            terms = terms._replace(price=pruning.fair_price(pool, totals))
            complexes = pruning.prune_fully(pruner, pool, complexes, terms)
        if self.max_conditions is not None and pruning.size_of(complexes) > self.max_conditions:
            terms = terms._replace(enough=self.max_conditions)
            complexes = pruning.within_budget(pruner, pool, complexes, terms)
        return Fitted(self._model(pool, complexes, ordered=ordered, prune=prune))

    def _model(self, pool: Pool, complexes: list[Ints], *, ordered: bool, prune: bool) -> Rules:
        job, totals = pool.job, pool.count_rules(complexes, ordered=ordered)[1]
        # Rules that the user asked to be few are expected to leave classes out.
        notes = never_predicted(totals, job) if self.max_conditions is None else ()
        if notes and prune and not complexes:
            notes = (_ALL_PRUNED, *notes)
        return Rules(
            learner=type(self).__name__,
            schema=job.examples.schema,
            stakes=job.stakes,
            notes=notes,
            totals=np.vstack([totals, pool.counts(pool.cases)]),
            complexes=tuple(decode(pool.coded, job.examples.table, complexes)),
            ordered=ordered,
        )
