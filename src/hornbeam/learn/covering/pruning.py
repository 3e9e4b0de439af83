"""Prunes finished rules: each condition must save enough mistakes to pay its price."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.covering.trimming import trim
from hornbeam.learn.stakes import regrets

_LEAST_PRICE = 0.5
_PRICE_OF_NOISE = 0.4
_PRICE_RISE = 1.25
_FEW_CLASSES = 8


class Terms(NamedTuple):
    price: float  # of a condition, in mistakes
    least: float  # the rows that a rule must cover
    enough: int = 0  # pruning ends at this many conditions


Pruner: TypeAlias = Callable[[Pool, list[Ints], Terms], list[Ints]]


def size_of(complexes: list[Ints]) -> int:
    return sum(map(len, complexes))


def fair_price(pool: Pool, totals: Floats) -> float:
    """Luck saves more mistakes the more there are, and the fewer of them the rules explain."""
    overall, totals = pool.counts(pool.cases) * pool.job.steer, totals * pool.job.steer
    mistakes = max(1 - totals.max(axis=1).sum() / totals.sum(), 0) * overall.sum()
    unexplained = min(mistakes / max(overall.sum() - overall.max(), 1e-9), 1)
    luck = min(_FEW_CLASSES * overall.max() / overall.sum(), 1)  # less among many classes
    return float(_LEAST_PRICE + _PRICE_OF_NOISE * luck * math.sqrt(mistakes) * unexplained**2)


def prune_fully(prune: Pruner, pool: Pool, complexes: list[Ints], terms: Terms) -> list[Ints]:
    while size_of(pruned := prune(pool, complexes, terms)) < size_of(complexes):
        complexes = pruned
    return complexes


def within_budget(prune: Pruner, pool: Pool, complexes: list[Ints], terms: Terms) -> list[Ints]:
    """Raise the price until few enough conditions can pay it."""
    while size_of(complexes) > terms.enough:
        complexes = prune(pool, complexes, terms)
        terms = terms._replace(price=max(terms.price * _PRICE_RISE, _LEAST_PRICE))
    return prune_fully(prune, pool, complexes, Terms(0.0, terms.least))


def prune_list(pool: Pool, complexes: list[Ints], terms: Terms) -> list[Ints]:
    """From the last rule up, weigh each selector and rule against what the later rules say."""
    first, totals = pool.count_rules(complexes, ordered=True)
    verdicts = pool.job.stakes.decide(totals)
    default = verdicts[first.max()]  # the last rule that any row reaches may stand in for it
    later, size = np.full(len(first), default), size_of(complexes)
    kept: list[Ints] = []

    def worth(complex_: Ints, covered: Floats, kept_out: Floats) -> Floats:
        return np.asarray(-kept_out.sum(axis=1) - terms.price)

    for at in reversed(range(len(complexes))):
        if size <= terms.enough:
            return complexes[: at + 1] + kept[::-1]
        places = np.flatnonzero(first >= at)
        cases = pool.cases.take(places)
        labels, own = cases["label"], np.full(len(cases), verdicts[at])
        cases["weight"] *= _losses(pool, labels, later[places]) - _losses(pool, labels, own)
        complex_, saved = trim(pool, complexes[at], cases, worth)
        size -= len(complexes[at])
        if saved.sum() > terms.price * len(complex_) and totals[at].sum() >= terms.least:
            kept.append(complex_)
            size += len(complex_)
            later[pool.covered(complex_, pool.cases)] = verdicts[at]
    return kept[::-1]


def prune_set(pool: Pool, complexes: list[Ints], terms: Terms) -> list[Ints]:
    """From the lightest rule up, drop each that the vote does well enough without."""
    cases, stakes = pool.cases, pool.job.stakes
    totals = pool.count_rules(complexes, ordered=False)[1]
    votes = np.zeros((len(cases), totals.shape[1]))
    for complex_, counts in zip(complexes, totals, strict=False):
        votes[pool.covered(complex_, cases)] += counts
    default, size, dropped = stakes.decide(pool.counts(cases)[None])[0], size_of(complexes), set()

    def loss(places: Ints, counts: Floats) -> float:
        verdicts = np.where(counts.any(axis=1), stakes.decide(counts), default)
        losses = _losses(pool, cases["label"][places], verdicts)
        return float((cases["weight"][places] * losses).sum())

    for at in totals[:-1].sum(axis=1).argsort(kind="stable").tolist():
        if size <= terms.enough:
            break
        pool.job.team.check()
        places = pool.covered(complexes[at], cases)
        without = votes[places] - totals[at]
        if loss(places, without) - loss(places, votes[places]) <= terms.price * len(complexes[at]):
            votes[places] = without
            size -= len(complexes[at])
            dropped.add(at)
    return [complex_ for at, complex_ in enumerate(complexes) if at not in dropped]


def _losses(pool: Pool, labels: Ints, verdicts: Ints) -> Floats:
    """What each verdict costs, on a scale where the usual mistake costs 1."""
    steer, costs = pool.job.steer, pool.job.stakes.costs
    if costs is None:
        return np.asarray(steer.take(labels) * (labels != verdicts))
    extra = regrets(costs)
    scales = steer * (len(steer) - 1) / extra.sum(axis=1).clip(1e-300)
    return np.asarray(extra[labels, verdicts] * scales.take(labels))
