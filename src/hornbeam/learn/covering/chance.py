"""Tells rules and selectors from chance. Evidence is counted in bits, on observed rows."""

import math

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn.complexes.decoding import passing_levels
from hornbeam.learn.complexes.layout import COLUMN, LOW, SET
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.covering.trimming import Worth

# The evidence asked for each bit that it takes to name a selector, a rule, and the one rule that
# must show that the table is more than noise.
_SELECTOR_CHARGE, _RULE_CHARGE, _SIGNAL_CHARGE = 0.8, 0.65, 1.2
_SIGNAL_BITS = 4  # on top, as even a search among few selectors is lucky now and then


def beyond_chance(pool: Pool, label: int) -> Worth:
    """What a selector tells of the class, given the others, less a charge for choosing it."""

    def worth(complex_: Ints, covered: Floats, kept_out: Floats) -> Floats:
        evidence = [_evidence(covered, counts, label) for counts in kept_out]
        return np.asarray(np.array(evidence) - _SELECTOR_CHARGE * _bits(pool, complex_))

    return worth


def is_credible(pool: Pool, complex_: Ints, covered: Floats, left: Floats, label: int) -> bool:
    charge = _RULE_CHARGE * float(_bits(pool, complex_).sum())
    return _evidence(covered, left - covered, label) > charge


def keeps_its_edge(before: Floats, after: Floats, left: Floats, label: int) -> bool:
    """Trimming a complex that was all chance can leave one that covers nearly every row."""
    old, new, base = (counts[label] / counts.sum() for counts in (before, after, left))
    return bool(new - base >= (old - base) / 2)


def shows_signal(pool: Pool, complexes: list[Ints]) -> bool:
    """Whether some rule, taken alone, is far better than any that noise would give."""
    overall, totals = pool.counts(pool.cases), pool.count_rules(complexes, ordered=False)[1]
    return any(
        _evidence(covered, overall - covered, pool.heaviest(covered))
        > _SIGNAL_CHARGE * _bits(pool, complex_).sum() + _SIGNAL_BITS
        for complex_, covered in zip(complexes, totals, strict=False)
    )


def _evidence(inside: Floats, outside: Floats, label: int) -> float:
    """The bits saved by giving the class one rate inside and a lower one outside."""
    own, n, other, m = (float(x) for part in (inside, outside) for x in (part[label], part.sum()))
    if own * m <= other * n:
        return 0.0
    return _information(own + other, n + m) - _information(own, n) - _information(other, m)


def _information(count: float, total: float) -> float:
    return sum(part * math.log2(total / part) for part in (count, total - count) if part > 0)


def _bits(pool: Pool, complex_: Ints) -> Floats:
    """What it takes to name each selector: its column, and its bound or its values."""
    n_levels, bits = pool.codes.n_levels, []
    for selector in complex_:
        n = max(int(n_levels[selector[COLUMN]]), 2)
        if selector[LOW] == SET:
            size = len(passing_levels(selector, n))
            ways = math.lgamma(n + 1) - math.lgamma(size + 1) - math.lgamma(n - size + 1)
            bits.append(1 + ways / math.log(2) if n > 2 else 1.0)
        else:  # neighbouring cuts do much the same, so they count for less
            bits.append(1 + math.log2(n - 1) / 2)
    return np.array(bits, np.float64) + math.log2(len(n_levels))
