"""CN2 (Clark and Niblett 1989; Clark and Boswell 1991): cover the rows with rules, each the best
significant complex that a beam search finds."""

from dataclasses import dataclass, replace
from functools import partial

from hornbeam.arrays import Ints, Records
from hornbeam.learn.complexes.layout import ANY_CLASS, ENTROPY, ESTIMATE, Goal
from hornbeam.learn.covering.chance import (
    beyond_chance,
    is_credible,
    keeps_its_edge,
)
from hornbeam.learn.covering.learner import RuleLearner
from hornbeam.learn.covering.loop import Finder, cover, cover_each_class, cover_rarest_first
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.covering.searching import Search, imagined_rows
from hornbeam.learn.covering.trimming import rows_kept_out, trim
from hornbeam.learn.tree.impurity import critical_value

CRITERIA = ("m-estimate", "laplace", "entropy")
_LONGEST = 64
_WIDENINGS = (1, 8)  # where the best complex is chance, a wider one may be real
_DOMINANT = 0.8  # the share at which a list leaves a class to its default
_SLIGHT = 0.03


@dataclass(frozen=True, kw_only=True)
class CN2(RuleLearner):
    prune: bool | None = None  # the published criteria are not pruned, and the m-estimate is
    criterion: str = "m-estimate"
    ordered: bool = True
    star_size: int = 5
    significance: float | None = None  # 0.01 for entropy, as in 1989, and else no test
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

    @property
    def _level(self) -> float:
        """Of the likelihood ratio test. Every complex passes at 1."""
        if self.prune is not None and not self.prune:
            return 1.0
        usual = 0.01 if self.criterion == "entropy" else 1.0
        return usual if self.significance is None else float(self.significance)

    @property
    def _makes_list(self) -> bool:
        return bool(self.ordered)

    def _cover(self, pool: Pool, *, prune: bool) -> list[Ints]:
        finder_for = partial(self._finder, pool, prune=prune)
        if not self.ordered:
            return cover_each_class(pool, pool.cases, finder_for, take_all=prune)
        weights = pool.counts(pool.cases) * pool.job.steer
        # The purest covers would all be of a dominant class, and save nothing over the default.
        # And where every class is slight, a search for all at once sees too little of each.
        if prune and not _SLIGHT < weights.max() / weights.sum() < _DOMINANT:
            return cover_rarest_first(pool, finder_for)
        return cover(pool, pool.cases, ANY_CLASS, finder_for(ANY_CLASS), take_all=True)

    def _cover_exactly(self, pool: Pool) -> list[Ints]:
        """By Laplace's estimate, as the m-estimate would swamp a cover of a few rows."""
        plain = replace(self, criterion="laplace", significance=self._level)
        if self.ordered:
            return cover_rarest_first(pool, partial(plain._finder, pool, prune=False))
        return plain._cover(pool, prune=False)

    def _finder(self, pool: Pool, target: int, *, prune: bool) -> Finder:
        search = Search(pool, self._goal(pool, target))

        def find_best_complex(cases: Records) -> Ints | None:
            found = search.best(cases, pool.counts(cases if self.ordered else pool.cases))
            return None if found is None else trim(pool, found, cases, rows_kept_out)[0]

        def find_credible_complex(cases: Records) -> Ints | None:
            for widening in _WIDENINGS:
                found = search.best(cases, pool.counts(cases), widening)
                rule = None if found is None else self._vetted(pool, found, cases, target)
                if rule is not None:
                    return rule
            return None

        return find_credible_complex if prune else find_best_complex

    def _vetted(self, pool: Pool, found: Ints, cases: Records, target: int) -> Ints | None:
        """What is left of a complex without the selectors that may be chance, if that is a rule."""
        left, before = pool.counts(cases), pool.tally(found, cases)[0]
        label = pool.heaviest(before) if target == ANY_CLASS else target
        rule, covered = trim(pool, found, cases, beyond_chance(pool, label))
        sound = is_credible(pool, rule, covered, left, label) and keeps_its_edge(
            before, covered, left, label
        )
        return rule if sound and (self.ordered or self._decides(pool, covered, label)) else None

    def _goal(self, pool: Pool, target: int) -> Goal:
        freedom = max(len(pool.job.steer) - 1, 1) if target == ANY_CLASS else 1
        return Goal(
            ENTROPY if self.criterion == "entropy" else ESTIMATE,
            max_selectors=int(min(self.max_selectors or _LONGEST, 2 * len(pool.codes.n_levels))),
            beam_width=int(self.star_size),
            least=self._least_steered(pool),
            target=target,
            imagined=imagined_rows(pool, target) if self.criterion == "m-estimate" else 0.0,
            critical=critical_value(self._level, freedom),
            value_sets=bool(self.value_sets),
        )
