"""Counts a node's cases by level, into the table that the searches in `levels` read."""

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.jit import inline, subroutine, unsigned
from hornbeam.learn.tree.layout import GAP_RANK, Scratch, Search, Source
from hornbeam.learn.tree.scans import case_of


@subroutine
def count_bins(
    source: Source, search: Search, state: Record, node: Record, start: int, stop: int
) -> None:
    """Fill the bins of counted columns `start` to `stop`.

    A large child takes over its parent's bins and removes its siblings' cases, which is less work.
    """
    features, bins, regression = source.features[start:stop], search.bins, len(source.steer) == 0
    low, high = features[0].offset, features[-1].offset + features[-1].n_levels + 1
    end = node.start + node.size
    if node.counted_size:
        spans = (node.counted_start, node.start), (end, node.counted_start + node.counted_size)
    else:
        spans = (node.start, end), (end, end)
        for place in range(state.width):
            fill(bins[search.present[place], low:high], 0.0)
    sign = -1.0 if node.counted_size else 1.0
    for first, last in spans:
        for at in range(first, last):
            case = source.cases[unsigned(at)]
            codes = source.codes[unsigned(case.row), start:stop]
            _add_row(bins[unsigned(case.label)], features, codes, sign * case.weight)
            if regression:
                residual = case.target - state.mean - state.drift
                _add_row(bins[1], features, codes, case.weight * residual)
    weights = search.bin_weights[low:high]
    fill(weights, 0.0)
    for place in range(1 if regression else state.width):
        counts = bins[search.present[place], low:high]
        for at in range(len(weights)):
            weights[at] += counts[at]


@inline
def _add_row(bins: Floats, features: Records, codes: Ints, amount: float) -> None:
    for at in range(len(codes)):
        bins[unsigned(features[at].offset + codes[at])] += amount


@inline
def fill(array: Floats, value: float) -> None:
    for at in range(len(array)):
        array[at] = value


@inline
def tabulate_bins(feature: Record, search: Search, width: int, scratch: Scratch) -> int:
    """Put the levels that occur, and then the gaps, in the table. Returns how many levels."""
    n_levels, offset = 0, feature.offset
    for level in range(feature.n_levels):
        scratch.levels[unsigned(n_levels)] = level
        n_levels += search.bin_weights[unsigned(offset + level)] > 0
    scratch.levels[n_levels] = feature.n_levels
    if n_levels == 0 or search.bin_weights[offset + feature.n_levels] + (n_levels - 1) == 0:
        return 0
    for at in range(n_levels + 1):
        index = unsigned(offset + scratch.levels[at])
        scratch.sizes[at], scratch.order[at] = search.bin_weights[index], at
        for place in range(width):
            scratch.table[at, place] = search.bins[unsigned(search.present[place]), index]
    return n_levels


@inline
def tabulate_words(
    words: Ints, cases: Records, places: Ints, state: Record, scratch: Scratch
) -> int:
    """The same, from a sorted column."""
    at, level = -1, -1
    for index in range(len(words) + 1):
        rank = words[index] >> 32 if index < len(words) else GAP_RANK
        if rank != level:
            at, level = at + 1, rank
            scratch.levels[at], scratch.sizes[at], scratch.order[at] = level, 0.0, at
            fill(scratch.table[at, : state.width], 0.0)
        if index < len(words):
            case = case_of(words[index], cases)
            scratch.sizes[at] += case.weight
            add_case(scratch.table[at], case, places, state)
    return at


@inline
def add_case(sums: Floats, case: Record, places: Ints, state: Record) -> None:
    sums[unsigned(places[unsigned(case.label)])] += case.weight
    if state.mean == state.mean:  # only regression has a mean
        sums[1] += case.weight * (case.target - state.mean - state.drift)
