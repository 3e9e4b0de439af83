"""Gets the next pending node ready to be searched."""

from hornbeam.arrays import Floats, Ints, Record, Records
from hornbeam.jit import inline, mix, unsigned
from hornbeam.learn.tree.cases import append_cases, total_of
from hornbeam.learn.tree.impurity import impurity, steered_weight
from hornbeam.learn.tree.layout import (
    J48_TOLERANCE,
    SQUARED_ERROR,
    STEER,
    TOTAL,
    Gauge,
    Policy,
    Search,
    Source,
)
from hornbeam.model.nodes import MEAN, SQUARES, WEIGHT

# Far above the rounding error of a gain, and far below any difference that data can show.
_TIE = 1e-12
_TINY = 10
_NAN = float("nan")


@inline
def weight_of(policy: Policy, totals: Floats) -> float:
    return totals[WEIGHT] if policy.criterion == SQUARED_ERROR else total_of(totals)


@inline
def worth_splitting(policy: Policy, totals: Floats, depth: int) -> bool:
    weight, mixed = weight_of(policy, totals), True
    if policy.criterion == SQUARED_ERROR:
        mixed = totals[SQUARES] > 0
    else:
        for label in range(len(totals)):
            mixed &= totals[label] < weight
    return mixed and depth < policy.max_depth and weight >= policy.min_split


@inline
def join_shared(source: Source, node: Record, quantum: float) -> None:
    """Merge a node's own cases with its share of its parent's divided ones."""
    n_own, size = node.size, node.size + node.shared_size
    end = append_cases(source.cases, node.start, n_own, node.free, 1.0, quantum)
    append_cases(source.cases, node.shared_start, node.shared_size, end, node.share, quantum)
    append_cases(source.cases, node.free, size, node.home, 1.0, quantum)
    for column in range(len(source.words)):
        words = source.words[column]
        own = words[node.start : node.start + n_own]
        shared = words[node.shared_start : node.shared_start + node.shared_size]
        joined, home = words[node.free :], words[node.home :]
        _merge(own, shared, joined)
        for at in range(size if node.home != node.free else 0):
            home[at] = joined[at]
    node.free += size if node.home == node.free else 0
    node.start, node.size, node.shared_size = node.home, size, 0


@inline
def _merge(own: Ints, shared: Ints, joined: Ints) -> None:
    at = 0
    for other in range(len(shared)):
        word = shared[other] + (len(own) << 2)
        while at < len(own) and own[unsigned(at)] < word:
            joined[unsigned(at + other)] = own[unsigned(at)]
            at += 1
        joined[unsigned(at + other)] = word
    for rest in range(at, len(own)):
        joined[unsigned(rest + len(shared))] = own[unsigned(rest)]


@inline
def open_node(
    policy: Policy, source: Source, search: Search, totals: Floats, state: Record, node: Record
) -> None:
    state.weight, sums = weight_of(policy, totals), search.sums
    if policy.criterion == SQUARED_ERROR:
        residual = 0.0
        for at in range(node.start, node.start + node.size):
            case = source.cases[unsigned(at)]
            residual += case.weight * (case.target - totals[MEAN])
        state.width, state.steered, state.impurity = 2, state.weight, totals[SQUARES]
        state.mean, state.drift = totals[MEAN], residual / state.weight
        state.tolerance, sums[TOTAL, 0] = _TIE * state.impurity, state.weight
        cases = source.cases[node.start : node.start + node.size]
        state.ceiling = _best_by_target(cases, state) if node.size <= _TINY else state.impurity
    else:
        width = 0
        for label in range(len(totals)):
            search.present[width], search.places[label] = label, width
            sums[TOTAL, width], sums[STEER, width] = totals[label], source.steer[label]
            width += totals[label] > 0
        gauge = Gauge(policy.criterion, width, 0.0, sums[STEER], source.logs)
        state.width, state.mean = width, _NAN
        state.steered = steered_weight(sums[TOTAL], gauge)
        state.impurity = state.ceiling = max(impurity(sums[TOTAL], gauge), 0.0)
        state.tolerance = (J48_TOLERANCE if policy.c45 else _TIE) * state.steered
    if policy.max_features < len(search.drawn):
        wanted = len(search.drawn) if node.retry else policy.max_features
        draw_columns(wanted, node.key, search.drawn)


@inline
def _best_by_target(cases: Records, state: Record) -> float:
    """The gain of the best cut in the target itself. At a tiny node some early column matches it,
    and the rest need no search."""
    best = 0.0
    for cut in range(len(cases)):
        left, lean = 0.0, 0.0
        for at in range(len(cases)):
            weight = cases[at].weight * (cases[at].target <= cases[cut].target)
            left, lean = (
                left + weight,
                lean + weight * (cases[at].target - state.mean - state.drift),
            )
        if left < state.weight:
            best = max(best, lean * lean * state.weight / (left * (state.weight - left)))
    return best


@inline
def draw_columns(wanted: int, key: int, drawn: Ints) -> None:
    for column in range(len(drawn)):
        key = mix(key)
        drawn[column] = (key >> 24 & 2**40 - 1) % (len(drawn) - column) < wanted
        wanted -= drawn[column]
