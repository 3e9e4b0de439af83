"""AQ (Michalski 1969): for each class, take an uncovered row as the seed, grow its star against
the rows of other classes, and keep the star's best complex as a rule."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from hornbeam.arrays import Ints, Records
from hornbeam.learn.complexes.layout import ESTIMATE, Goal
from hornbeam.learn.covering.chance import beyond_chance, is_credible
from hornbeam.learn.covering.learner import RuleLearner
from hornbeam.learn.covering.loop import Finder, cover_each_class
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.covering.searching import Search, imagined_rows
from hornbeam.learn.covering.seeding import Stars, read_lef, without_conflicts
from hornbeam.learn.covering.trimming import negatives_kept_out, trim

# A class is finished once this many seeds in a row give only rules that are truncated.
_PATIENCE = 10


@dataclass(frozen=True, kw_only=True)
class AQ(RuleLearner):
    maxstar: int = 5
    lef: Any = ("gain", "selectors")
    truncation: float = 0.005

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("maxstar", least=1, optional=False)
        self._number("truncation", 0, 1)
        read_lef(self.lef)

    def _cover(self, pool: Pool, *, prune: bool) -> list[Ints]:
        cases = without_conflicts(pool)
        finder_for = partial(self._finder, pool, cases, prune=prune)
        return cover_each_class(pool, cases, finder_for, take_all=prune)

    def _finder(self, pool: Pool, all_cases: Records, target: int, *, prune: bool) -> Finder:
        stars = Stars(pool, all_cases, target, int(self.maxstar), read_lef(self.lef))
        light = self.truncation * pool.counts(all_cases)[target]
        least, imagined = self._least_steered(pool), imagined_rows(pool, target)
        search = Search(pool, Goal(ESTIMATE, 1, 1, least, target=target, imagined=imagined))

        def keep_whole(complex_: Ints, cases: Records) -> Ints | None:
            worth = negatives_kept_out(target)
            complex_, covered = trim(pool, complex_, cases, worth, self.max_selectors)
            return complex_ if self._decides(pool, covered, target) else None

        def truncate(complex_: Ints, cases: Records) -> Ints | None:
            left, worth = pool.counts(cases), beyond_chance(pool, target)
            complex_, _ = trim(pool, complex_, cases, worth, self.max_selectors)
            complex_, covered = trim(pool, search.refit(complex_, cases, left), cases, worth)
            heavy = covered[target] >= light and self._decides(pool, covered, target)
            return (
                complex_ if heavy and is_credible(pool, complex_, covered, left, target) else None
            )

        def cover_a_seed(cases: Records) -> Ints | None:
            for seed in stars.untried_seeds(cases)[: _PATIENCE if prune else None]:
                best = stars.best(cases, int(seed))
                if len(best) == 0:  # no negative is left
                    break
                if (rule := (truncate if prune else keep_whole)(best, cases)) is not None:
                    return rule
            return None

        return cover_a_seed
