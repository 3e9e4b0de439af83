"""What the rule learners share: some options, and the steps around covering."""

from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn import tiny
from hornbeam.learn.complexes.decoding import decode, send_unseen_with_gaps
from hornbeam.learn.complexes.layout import COLUMN
from hornbeam.learn.covering import pruning
from hornbeam.learn.covering.chance import shows_signal
from hornbeam.learn.covering.gaps import route_unseen_gaps
from hornbeam.learn.covering.pool import Pool, gather_pool
from hornbeam.learn.covering.pruning import Pruner, Terms
from hornbeam.learn.covering.recording import pruning_step
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Job, Learner, never_predicted
from hornbeam.model.rules import Rules
from hornbeam.progress import silent

_ALL_PRUNED = "No rule saves more mistakes than luck could. Turn pruning off to see some anyway."


@dataclass(frozen=True, kw_only=True)
class RuleLearner(Learner):
    max_selectors: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("max_selectors", least=1)

    @property
    def _prunes(self) -> bool:
        return bool(self.prune)

    @property
    def _makes_list(self) -> bool:
        return False

    @property
    def _pruner(self) -> Pruner:
        return pruning.prune_list if self._makes_list else pruning.prune_set

    def _cover(self, pool: Pool, *, prune: bool) -> list[Ints]:
        raise NotImplementedError

    def _cover_exactly(self, pool: Pool) -> list[Ints]:
        return self._cover(pool, prune=False)

    def _effort(self) -> int:
        return 10

    def _least(self, pool: Pool) -> float:
        return self.limit("min_samples_leaf", pool.job.examples, trivial=1)

    def _least_steered(self, pool: Pool) -> float:
        """A weight in the search that fewer than the least rows cannot reach."""
        return self._least(pool) * float(pool.job.steer.max())

    def _decides(self, pool: Pool, covered: Floats, target: int) -> bool:
        """Whether a cover is large enough, and its class the best bet for it."""
        verdict = pool.job.stakes.decide(covered[None])[0]
        return bool(verdict == target and covered.sum() >= self._least(pool))

    def run(self, job: Job) -> Fitted:
        pool = gather_pool(job, self.seed(), pooled=self._prunes)
        complexes, terms = self._cover(pool, prune=self._prunes), Terms(0.0, self._least(pool))
        notes: tuple[str, ...] = ()
        if self._prunes:
            found, (complexes, terms) = complexes, self._pruned(pool, complexes, terms)
            if job.recorder:
                job.recorder.add(pruning_step(pool, found, complexes, terms.price))
            if not complexes and (complexes := self._few_exact_rules(pool)):
                notes = (tiny.UNTESTED,)
        if self.max_conditions is not None and pruning.size_of(complexes) > self.max_conditions:
            terms = terms._replace(enough=self.max_conditions)
            complexes = pruning.within_budget(self._pruner, pool, complexes, terms)
        return Fitted(self._model(pool, complexes, notes if complexes else ()))

    def _pruned(self, pool: Pool, complexes: list[Ints], terms: Terms) -> tuple[list[Ints], Terms]:
        terms = terms._replace(price=pruning.fair_price(pool, self._totals(pool, complexes)))
        complexes = complexes if shows_signal(pool, complexes) else []
        return pruning.prune_fully(self._pruner, pool, complexes, terms), terms

    def _few_exact_rules(self, pool: Pool) -> list[Ints]:
        overall = pool.counts(pool.cases)
        if len(pool.cases) > tiny.MOST_ROWS or np.count_nonzero(overall) < 2:
            return []
        pool = pool._replace(job=pool.job._replace(progress=silent))
        found, free = self._cover_exactly(pool), Terms(0.0, self._least(pool))
        complexes = pruning.prune_fully(self._pruner, pool, found, free)
        size, totals = pruning.size_of(complexes), self._totals(pool, complexes)
        return complexes if tiny.is_short_and_exact(size, totals, float(overall.sum())) else []

    def _totals(self, pool: Pool, complexes: list[Ints]) -> Floats:
        return pool.count_rules(complexes, ordered=self._makes_list)[1]

    def _model(self, pool: Pool, complexes: list[Ints], notes: tuple[str, ...]) -> Rules:
        job, totals = pool.job, self._totals(pool, complexes)
        # Rules that the user asked to be few are expected to leave classes out.
        if self.max_conditions is None and (missed := never_predicted(totals, job)):
            notes += (_ALL_PRUNED, *missed) if self._prunes and not complexes else missed
        for selector in (one for each in complexes for one in each if one[COLUMN] in pool.pooled):
            send_unseen_with_gaps(selector, pool.coded.matrix[:, selector[COLUMN]])
        decoded = decode(pool.coded, job.examples.table, complexes)
        return Rules(
            learner=type(self).__name__,
            schema=job.examples.schema,
            stakes=job.stakes,
            notes=notes,
            totals=np.vstack([totals, pool.counts(pool.cases)]),
            complexes=route_unseen_gaps(pool, decoded, totals, ordered=self._makes_list),
            ordered=self._makes_list,
        )
