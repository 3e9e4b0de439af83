"""Counts cases by the levels of one column."""

from hornbeam.arrays import Records
from hornbeam.jit import count_trailing_zeros, subroutine, unsigned
from hornbeam.learn.complexes.layout import Bench, Codes

DENSE_LEVELS = 256


@subroutine
def tabulate(codes: Codes, column: int, cases: Records, width: int, bench: Bench) -> int:
    """Fill the table: gaps first, even if there are none, and then each level that occurs, in
    order. Returns the number of its rows. Codes are rounded up by the column's shift."""
    cells, step = codes.cells[column * codes.column_step :], codes.row_step
    shift = bench.shifts[column]
    up, table, levels, n = (1 << shift) - 1, bench.table, bench.levels, 1
    highest, levels[0] = codes.n_levels[column] + up >> shift, 0
    if highest <= DENSE_LEVELS:
        bins = bench.bins  # left at zero by the last call
        for at in range(len(cases)):
            level = cells[unsigned(cases[at].row * step)] + up >> shift
            bins[unsigned(level * width + cases[at].label)] += cases[at].weight
        n = 0
        for level in range(highest + 1):
            weight = 0.0
            for place in range(width):
                count = table[unsigned(n), place] = bins[unsigned(level * width + place)]
                bins[unsigned(level * width + place)] = 0.0
                weight += count
            table[unsigned(n), width], levels[unsigned(n)] = weight, level
            n += (weight > 0) | (level == 0)
        return n
    marks, slots = bench.marks, bench.slots  # a bit for each level puts them in order unsorted
    groups = marks[len(slots) // 64 + 1 :]  # and a bit for each word of those skips the empty ones
    for at in range(len(cases)):
        level = cells[unsigned(cases[at].row * step)] + up >> shift
        marks[unsigned(level >> 6)] |= 1 << (level & 63)
        groups[unsigned(level >> 12)] |= 1 << (level >> 6 & 63)
    n, marks[0], groups[0] = 0, marks[0] | 1, groups[0] | 1
    for group in range((highest >> 12) + 1):
        while groups[group]:
            word = group << 6 | count_trailing_zeros(groups[group])
            level = word << 6 | count_trailing_zeros(marks[word])
            marks[word] &= marks[word] - 1
            groups[group] &= groups[group] - (marks[word] == 0)
            slots[unsigned(level)], levels[unsigned(n)] = n, level
            for place in range(width + 1):
                table[unsigned(n), place] = 0.0
            n += 1
    for at in range(len(cases)):
        slot = unsigned(slots[unsigned(cells[unsigned(cases[at].row * step)] + up >> shift)])
        table[slot, unsigned(cases[at].label)] += cases[at].weight
        table[slot, width] += cases[at].weight
    return n
