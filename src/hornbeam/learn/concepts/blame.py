"""Finds the row that emptied a version space, and a minimal set of rows that no hypothesis fits."""

from bisect import bisect_left

import numpy as np

from hornbeam.arrays import Ints
from hornbeam.errors import EmptyVersionSpaceError
from hornbeam.learn.concepts.boundaries import generalise
from hornbeam.learn.concepts.evidence import Evidence


def emptied(evidence: Evidence, covered: Ints) -> EmptyVersionSpaceError:
    """`covered` are the negatives that the final S accepts. No earlier S accepts any other."""
    positives, suspects = np.flatnonzero(evidence.is_positive), evidence.take(covered)

    def caught(last: int) -> Ints:
        specific, _ = generalise(evidence, positives[positives <= last])
        rows = covered[suspects.covered_negatives(specific)]
        return rows[rows <= last]

    last = bisect_left(range(evidence.table.n_rows), True, key=lambda row: len(caught(row)) > 0)
    negative = int(caught(last)[0])
    blamed = _fewest_positives(evidence, positives[positives <= last], negative)
    row, rows = int(evidence.numbers[last]), sorted(evidence.numbers[[*blamed, negative]].tolist())
    why = "contradict each other"
    if len(blamed) > 1:
        why = (
            "are to blame: every conjunction that covers the positives among them covers "
            f"the negative, row {evidence.numbers[negative]}"
        )
    error = EmptyVersionSpaceError(
        f"no conjunction fits: the version space is empty at row {row}. Rows "
        f"{', '.join(map(str, rows[:-1]))} and {rows[-1]} {why}. If the labels are noisy, or the "
        "concept is not one conjunction, use a learner that bears noise: BCT, C4.5 or CN2"
    )
    error.row, error.rows = row, tuple(rows)
    return error


def _fewest_positives(evidence: Evidence, positives: Ints, negative: int) -> Ints:
    """Positives whose generalisation covers the negative, and would not with one fewer."""
    twins = positives
    for cells in evidence.table.columns:
        twins = twins[(cells[twins] == cells[negative]) | np.isnan(cells[twins])]
    if len(twins):
        return twins[:1]
    target, (_, needed) = evidence.take(np.array([negative])), generalise(evidence, positives)
    for row in needed[::-1]:
        rest = needed[needed != row]
        if len(target.covered_negatives(generalise(evidence, rest)[0])):
            needed = rest
    return needed
