"""Nominal tests with many branches: one for each value, or for each of C4.5's merged sets."""

from hornbeam.jit import inline, subroutine
from hornbeam.learn.tree.impurity import impurity, n_lg_n, shift, steered_weight
from hornbeam.learn.tree.layout import AHEAD, NO_GAIN, TERMS, Gauge, Scratch


@subroutine
def score_branches(
    scratch: Scratch, n: int, least: float, gauge: Gauge, whole: float
) -> tuple[float, float, int]:
    """For a branch to each of the table's first `n` rows: the gain, the sum of n lg n over their
    weights, and how many are large enough."""
    gain, terms, n_large = whole, 0.0, 0
    for at in range(n):
        scratch.keys[at] = impurity(scratch.table[at], gauge)
        gain -= scratch.keys[at]
        terms += n_lg_n(steered_weight(scratch.table[at], gauge), gauge.logs)
        n_large += scratch.sizes[at] >= least
    return gain, terms, n_large


@inline
def merge_levels(
    scratch: Scratch, n_levels: int, least: float | None, gauge: Gauge, whole: float, unsplit: float
) -> int:
    """C4.5's value subsets: merge the pair of blocks that gives the best gain ratio, while that
    helps. The blocks take the table's first rows, and `sides` says which block has each level.

    `unsplit` is the split information before the blocks' n lg n are taken from it.
    """
    if least is None:
        return n_levels
    n, half_gain = n_levels, NO_GAIN
    while n > 2:
        gain, terms, n_large = score_branches(scratch, n, least, gauge, whole)
        first, second = _pure_pair(scratch, n, gauge.width)
        if second < 0:
            half_gain = gain / 2 if half_gain == NO_GAIN else half_gain
            barred = _heaviest(scratch, n) if n_large < 3 else -1
            ratio, first, second = _best_pair(
                scratch, n, barred, gauge, gain, unsplit - terms, half_gain
            )
            if n_large >= 2 and ratio < gain / (unsplit - terms) + 1e-5:
                break
        _merge(scratch, n_levels, n, first, second, gauge.width)
        n -= 1
    return n


@inline
def _pure_pair(scratch: Scratch, n: int, width: int) -> tuple[int, int]:
    """Two blocks that hold only the same class."""
    for place in range(width):
        first = -1
        for at in range(n):
            count = scratch.table[at, place]
            if count > scratch.sizes[at] - min(0.1, count):
                if first >= 0:
                    return first, at
                first = at
    return -1, -1


@inline
def _heaviest(scratch: Scratch, n: int) -> int:
    heaviest = 0
    for at in range(n):
        heaviest = at if scratch.sizes[at] > scratch.sizes[heaviest] else heaviest
    return heaviest


@inline
def _best_pair(
    scratch: Scratch, n: int, barred: int, gauge: Gauge, gain: float, info: float, half_gain: float
) -> tuple[float, int, int]:
    table, joined, logs = scratch.table, scratch.sums[AHEAD], gauge.logs
    best, best_gain = (NO_GAIN, -1, -1), NO_GAIN
    for first in range(n):
        for second in range(first + 1, n):
            if first == barred or second == barred:
                continue
            for place in range(gauge.width):
                joined[place] = table[first, place] + table[second, place]
            left = gain + scratch.keys[first] + scratch.keys[second] - impurity(joined, gauge)
            a, b = steered_weight(table[first], gauge), steered_weight(table[second], gauge)
            ratio = left / (info + n_lg_n(a, logs) + n_lg_n(b, logs) - n_lg_n(a + b, logs))
            if best[1] < 0 or ratio >= best[0] - 1e-12 or left >= half_gain > best_gain:
                best, best_gain = (ratio, first, second), left
    return best


@inline
def _merge(scratch: Scratch, n_levels: int, n: int, first: int, second: int, width: int) -> None:
    shift(scratch.table[second], 1.0, scratch.table[first], scratch.sums[TERMS], width)
    scratch.sizes[first] += scratch.sizes[second]
    for at in range(second, n - 1):
        scratch.sizes[at] = scratch.sizes[at + 1]
        for place in range(width):
            scratch.table[at, place] = scratch.table[at + 1, place]
    for level in range(n_levels):
        block = scratch.sides[level]
        scratch.sides[level] = first if block == second else block - (block > second)
