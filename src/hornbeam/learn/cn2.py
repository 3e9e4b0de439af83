"""CN2 (Clark and Niblett 1989; Clark and Boswell 1991): cover the rows with rules, each the best
significant complex that a beam search finds."""

from dataclasses import dataclass
from functools import partial

from hornbeam.arrays import Ints, Records
from hornbeam.learn.complexes.layout import ANY_CLASS, ENTROPY, ESTIMATE, Goal
from hornbeam.learn.covering.chance import beyond_chance, critical_value, is_credible
from hornbeam.learn.covering.learner import RuleLearner
from hornbeam.learn.covering.loop import Finder, cover, cover_each_class
from hornbeam.learn.covering.pool import Pool, gather_pool
from hornbeam.learn.covering.searching import Search, imagined_rows
from hornbeam.learn.covering.trimming import rows_kept_out, trim
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Job

CRITERIA = ("m-estimate", "laplace", "entropy")
_LONGEST = 64


@dataclass(frozen=True, kw_only=True)
class CN2(RuleLearner):
    prune: bool | None = None  # the published criteria are not pruned, and the m-estimate is
    criterion: str = "m-estimate"
    ordered: bool = True
    star_size: int = 5
    significance: float | None = 0.05
    value_sets: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("criterion", CRITERIA)
        self._one_of("ordered", (True, False))
        self._one_of("value_sets", (True, False))
        self._whole("star_size", least=1, optional=False)
        self._number("significance", 0, 1, optional=True)

    @property
    def _prunes(self) -> bool:
        return self.criterion == "m-estimate" if self.prune is None else bool(self.prune)

    def _fit(self, job: Job) -> Fitted:
        pool = gather_pool(job, self.seed())
        finder_for = partial(self._finder, pool)
        if self.ordered:
            complexes = cover(pool, pool.cases, ANY_CLASS, finder_for(ANY_CLASS), take_all=True)
        else:
            complexes = cover_each_class(pool, pool.cases, finder_for, take_all=self._prunes)
        return self._finish(pool, complexes, ordered=bool(self.ordered), prune=self._prunes)

    def _finder(self, pool: Pool, target: int) -> Finder:
        search = Search(pool, self._goal(pool, target))

        def find_best_complex(cases: Records) -> Ints | None:
            reference = pool.counts(cases if self.ordered or self._prunes else pool.cases)
            complex_ = search.best(cases, reference)
            if complex_ is None:
                return None
            complex_, covered = trim(pool, complex_, cases, rows_kept_out)
            if not self._prunes:
                return complex_
            label = pool.heaviest(covered) if target == ANY_CLASS else target
            complex_, covered = trim(pool, complex_, cases, beyond_chance(pool, label))
            sound = self.ordered or self._decides(pool, covered, label)
            return (
                complex_
                if sound and is_credible(pool, complex_, covered, reference, label)
                else None
            )

        return find_best_complex

    def _goal(self, pool: Pool, target: int) -> Goal:
        level = self.significance if self.prune is None or self.prune else None
        freedom = max(len(pool.job.steer) - 1, 1) if target == ANY_CLASS else 1
        return Goal(
            ENTROPY if self.criterion == "entropy" else ESTIMATE,
            max_selectors=int(min(self.max_selectors or _LONGEST, 2 * len(pool.codes.n_levels))),
            beam_width=int(self.star_size),
            least=self._least_steered(pool),
            target=target,
            imagined=imagined_rows(pool, target) if self.criterion == "m-estimate" else 0.0,
            critical=0.0 if level is None else critical_value(float(level), freedom),
            value_sets=bool(self.value_sets),
        )
