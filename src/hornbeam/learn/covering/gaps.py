"""Settles where a gap goes in a column that had none in training."""

from dataclasses import replace

from hornbeam.arrays import Floats
from hornbeam.learn.covering.pool import Pool
from hornbeam.model.conditions import Complex


def route_unseen_gaps(
    pool: Pool, complexes: list[Complex], totals: Floats, *, ordered: bool
) -> tuple[Complex, ...]:
    """Such a gap goes the heavier way: into a rule only if most rows that reach the rule do."""
    whole, covers = pool.coded.matrix.min(axis=0) > 0, totals.sum(axis=1)
    reaching, routed = pool.cases["weight"].sum(), []
    for complex_, cover in zip(complexes, covers, strict=False):
        gap = bool(2 * cover > reaching)
        routed.append(
            tuple(replace(one, gap=gap) if whole[one.column] else one for one in complex_)
        )
        reaching -= cover if ordered else 0.0
    return tuple(routed)
