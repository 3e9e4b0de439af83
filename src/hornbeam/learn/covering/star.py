"""AQ's star: complexes that cover a seed, narrowed until they cover no negative case.

A member has a selector for every column, which is UNUSED until some negative calls for it.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.jit import inline, kernel, subroutine, unsigned
from hornbeam.learn.complexes.layout import BITS, COLUMN, GAP, HIGH, LOW, SET, Codes
from hornbeam.learn.complexes.selectors import copy_selector, passes

UNUSED = -1
POSITIVES, NEGATIVES, SELECTORS, GAIN = range(4)  # the criteria; the first two name the sides too

# Candidates are compared on at most this many of a member's positives, and of its negatives.
_SAMPLE = 512

MEMBER = np.dtype(
    [("weights", "f8", 2), ("sizes", "i8", 2), ("length", "i8"), ("key", "i8")], align=True
)


class Star(NamedTuple):
    """Members take turns in the two halves of `members`, `selectors` and `covers`."""

    criteria: Ints
    tolerances: Floats
    members: Records
    selectors: Ints  # a row for each member and column
    covers: Ints  # each member's rows, positives first
    weights: Floats  # of each row
    distances: Floats  # of each row from the seed
    widest: Ints  # for each column, the selector that passes just the positives' values
    against: Ints  # for each column, the seed's extension against the negative in hand
    offers: Ints  # each candidate's member and column, and the criteria that it passed, or -1
    scores: Floats  # each candidate's criteria; more is better
    state: Ints  # the first member, their number, and the last negative


@kernel
def start_star(codes: Codes, star: Star, cases: Records, target: int, seed: int) -> None:
    """Begin with the complex that covers everything."""
    member, rows, n = star.members[0], star.covers[0], 0
    for side in range(2):
        start, weight = n, 0.0
        for case in cases:
            if (case.label != target) == side:
                rows[n], n, weight = case.row, n + 1, weight + star.weights[unsigned(case.row)]
        member.sizes[side], member.weights[side] = n - start, weight
    member.length, star.state[0], star.state[1] = 0, 0, 1
    for row in range(len(star.distances)):
        star.distances[row] = 0.0
    for column in range(len(codes.n_levels)):
        star.selectors[column, COLUMN] = UNUSED
        cells = codes.cells[column * codes.column_step :]
        _add_distances(star.distances, cells, seed, codes.nominal[column], codes.n_levels[column])
        _admit(star.widest[column], cells, rows[: member.sizes[POSITIVES]])


@inline
def _add_distances(distances: Floats, cells: Ints, seed: int, nominal: bool, n_levels: int) -> None:
    own, scale = np.float32(cells[seed]), np.float32(1.0 if nominal else 2 / max(n_levels, 2))
    for row in range(len(distances)):
        apart = abs(np.float32(cells[unsigned(row)]) - own) * scale
        distances[unsigned(row)] += apart if apart < np.float32(1) else np.float32(1)


@inline
def _admit(selector: Ints, cells: Ints, rows: Ints) -> None:
    for word in range(GAP, len(selector)):
        selector[word] = 0
    for row in rows:
        code = cells[unsigned(row)]
        selector[GAP] |= code == 0
        if selector[LOW] == SET:
            selector[unsigned(BITS + (code >> 6))] |= 1 << (code & 63)


@kernel
def narrow_star(codes: Codes, star: Star, seed: int, prior: float, most: int) -> bool:
    """Extend against one negative after another. False: `most` cells are done; call again.

    At the end the best member is the first. `prior` is the positives' share of the weight.
    """
    effort = 0
    while effort < most:
        negative = star.state[2] = _nearest_negative(star)
        n_offers = 0
        for column in range(len(codes.n_levels) if negative >= 0 else 0):
            _extend_against(codes, star, column, seed, negative)
        for at in range(star.state[0], star.state[0] + star.state[1]):
            n_offers = _offer(codes, star, at, negative, n_offers, prior)
            effort += star.members[at].sizes[0] + star.members[at].sizes[1] + star.against.size
        if n_offers:  # else the negative equals the seed
            _keep_best(codes, star, n_offers)
        if negative < 0 or n_offers == 0:
            return True
    return False


@inline
def _nearest_negative(star: Star) -> int:
    """Of the best member that covers any."""
    for at in range(star.state[0], star.state[0] + star.state[1]):
        sizes, nearest, least = star.members[at].sizes, -1, np.inf
        for row in star.covers[at, sizes[0] : sizes[0] + sizes[1]]:
            if star.distances[unsigned(row)] < least:
                nearest, least = row, star.distances[unsigned(row)]
        if nearest >= 0:
            return nearest
    return -1


@inline
def _extend_against(codes: Codes, star: Star, column: int, seed: int, negative: int) -> None:
    """A selector that passes the seed and not the negative, if they differ in this column.

    A bound lies halfway between their ranks.
    """
    cells, selector = codes.cells[column * codes.column_step :], star.against[column]
    own, other = cells[seed], cells[negative]
    copy_selector(star.widest, column, star.against, column)
    if own == other:
        selector[COLUMN] = UNUSED
    elif selector[LOW] == SET:
        selector[BITS + (other >> 6)] &= ~(1 << (other & 63))
    elif own == 0:
        selector[HIGH] = 0
    elif other > own:
        selector[HIGH] = (own + other) // 2
    elif other > 0:
        selector[LOW] = (own + other + 1) // 2
    selector[GAP] &= other != 0


@subroutine
def _offer(codes: Codes, star: Star, at: int, negative: int, n_offers: int, prior: float) -> int:
    """List a member's candidates: itself if it keeps the negative out, or else each extension."""
    member, n_columns = star.members[at], len(codes.n_levels)
    first, covers = at * n_columns, negative >= 0
    for own in range(first, first + n_columns):
        if covers and star.selectors[own, COLUMN] != UNUSED:
            covers = passes(codes, star.selectors, own, negative) == 1
    for column in range(n_columns if covers else 1):
        if covers and star.against[column, COLUMN] == UNUSED:
            continue
        scores, start = star.scores[n_offers], 0
        for side in range(2):
            rows = star.covers[at, start : start + min(member.sizes[side], _SAMPLE)]
            share = _share_passing(codes, star, column, rows) if covers else 1.0
            scores[side], start = member.weights[side] * share, member.sizes[0]
        right, wrong = scores[POSITIVES], scores[NEGATIVES]
        scores[GAIN] = right * np.log2(right / (right + wrong) / prior) if right > 0 else 0.0
        added = covers and star.selectors[first + column, COLUMN] == UNUSED
        scores[NEGATIVES], scores[SELECTORS] = -wrong, -member.length - added
        star.offers[n_offers, 0], star.offers[n_offers, 1] = at, column if covers else UNUSED
        n_offers += 1
    return n_offers


@inline
def _share_passing(codes: Codes, star: Star, column: int, rows: Ints) -> float:
    passed = total = 0.0
    for row in rows:
        weight = star.weights[unsigned(row)]
        passed, total = passed + weight * passes(codes, star.against, column, row), total + weight
    return passed / total if total > 0 else 0.0


@inline
def _keep_best(codes: Codes, star: Star, n_offers: int) -> None:
    """Make the best candidates the members, but only one of those that cover the same cases."""
    maxstar, n_kept = len(star.members) // 2, 0
    first = maxstar - star.state[0]
    for at in range(n_offers):
        star.offers[at, 2] = 0
    for _ in range(n_offers):
        best, to = _preferred(star, n_offers), first + n_kept
        _adopt(codes, star, star.offers[best, 0], star.offers[best, 1], to)
        star.offers[best, 2], is_new = -1, True
        for other in range(first, to):
            is_new &= star.members[other].key != star.members[to].key
        n_kept += is_new
        if n_kept == maxstar:
            break
    star.state[0], star.state[1] = first, n_kept


@subroutine
def _preferred(star: Star, n_offers: int) -> int:
    """The LEF: each criterion keeps the candidates within its tolerance of the best one left."""
    passed, winner = star.offers[:, 2], 0
    for at in range(n_offers):
        passed[at] = min(passed[at], 0)
    for stage in range(len(star.criteria)):
        scores, best = star.scores[:, star.criteria[stage]], -np.inf
        for at in range(n_offers):
            if passed[at] == stage and scores[at] > best:
                winner, best = at, scores[at]
        for at in range(n_offers):
            close = scores[at] >= best - star.tolerances[stage] * abs(best)
            passed[at] += passed[at] == stage and close
    return winner


@subroutine
def _adopt(codes: Codes, star: Star, parent: int, column: int, to: int) -> None:
    """Make a member of a parent and, unless it is UNUSED, one column's extension."""
    old, new, n_columns = star.members[parent], star.members[to], len(codes.n_levels)
    for at in range(n_columns):
        copy_selector(star.selectors, parent * n_columns + at, star.selectors, to * n_columns + at)
    new.length = old.length
    if column != UNUSED:
        new.length += _conjoin(star.selectors[to * n_columns + column], star.against[column])
    source, rows, start, n, key = star.covers[parent], star.covers[to], 0, 0, 0
    for side in range(2):
        before, weight = n, 0.0
        for row in source[start : start + old.sizes[side]]:
            rows[unsigned(n)] = row
            n += 1 if column == UNUSED else passes(codes, star.against, column, row)
        for row in rows[before:n]:
            weight, key = weight + star.weights[unsigned(row)], key + row * (row + 40503)
        new.sizes[side], new.weights[side], start = n - before, weight, old.sizes[0]
    new.key = key + (n << 40)


@inline
def _conjoin(selector: Ints, other: Ints) -> bool:
    """Narrow a selector by another on its column. Says whether it was unused."""
    unused = bool(selector[COLUMN] == UNUSED)
    for word in range(len(selector) if unused else 0):
        selector[word] = other[word]
    selector[LOW], selector[HIGH] = max(selector[LOW], other[LOW]), min(selector[HIGH], other[HIGH])
    for word in range(GAP, len(selector)):
        selector[word] &= other[word]
    return unused
