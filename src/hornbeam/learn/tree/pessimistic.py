"""C4.5's pruning, with the constants and tolerances of Weka's J48.

Bottom up, a subtree gives way to a leaf, or to its heaviest branch, if that is charged no more
errors. Judging the branch means sending all of the node's cases through it.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Bools, Floats, Ints, Record, Records, enlarged
from hornbeam.jit import inline, kernel
from hornbeam.learn.learner import Job
from hornbeam.learn.record import Step, Value, counts_words
from hornbeam.learn.tree.cases import append_cases, new_cases, part_of, regroup, tally, total_of
from hornbeam.learn.tree.charges import MARGIN, Rule, leaf_charge, rule_for
from hornbeam.learn.tree.draft import Draft
from hornbeam.learn.tree.layout import CASE, J48_TOLERANCE, record
from hornbeam.learn.tree.recording import place_words
from hornbeam.model.decision import row_sums
from hornbeam.model.nodes import DIVIDED, LEAF, tested_columns
from hornbeam.model.routing import branch_of

# Recursion as a stack, since trees can be deeper than any call stack. The steps at a node:
_VISIT = 0  # count the cases of each child, and prune those
_REVIEW = 1  # charge the subtree, and start the trial of its heaviest branch
_TRY = 2  # send cases through a node of the branch on trial
_JUDGE = 3  # keep the subtree, the branch or a leaf

_FRAME = record(
    step="i8",
    node="i8",
    start="i8",
    size="i8",
    free="i8",
    shared_start="i8",
    shared_size="i8",
    share="f8",
)
# `extra`: the trial adds cases to those that the branch has, and does not count them all anew.
_STATE = record(
    n_frames="i8",
    heaviest="i8",
    extra="?",
    trial="f8",
    n_judged="i8",  # with no pause
    judged="i8",  # for a trace: the node just judged, its test and charges, and what it became
    column="i8",
    as_leaf="f8",
    as_tree="f8",
    became="i8",
)
_OUTCOMES = (
    "It becomes a leaf, which is charged at most 0.1 more than either other choice.",
    "Its heaviest branch is raised in its place, and is pruned again with all of its rows.",
    "The subtree stays.",
)


class _Work(NamedTuple):
    frames: Records
    cases: Records
    spare: Records
    groups: Ints
    tags: Ints
    bounds: Ints
    cursors: Ints
    counts: Floats
    charges: Floats  # of each subtree
    divides: Bools  # whether any case is divided in it


def prune(draft: Draft, job: Job, confidence: float, raising: bool) -> Draft:
    examples = job.examples
    if len(draft.nodes) == 1:
        return draft
    nodes, totals, n_rows = draft.nodes.copy(), draft.totals.copy(), examples.table.n_rows
    rule, recorder = rule_for(job, confidence, raising), job.recorder
    if recorder:
        pause_from = np.sort(row_sums(totals)[draft.tests])[-recorder.room("estimate") :][0]
        rule = rule._replace(pause_from=float(pause_from))
    n_groups = int(nodes["n_children"].max()) + 2
    work = _Work(
        np.zeros(2 * len(nodes) + 2, _FRAME),
        new_cases(examples),
        np.empty(n_rows, CASE),
        np.empty(n_rows, np.int32),
        np.empty(n_rows, np.uint32),
        np.empty(n_groups, np.int64),
        np.empty(n_groups, np.int64),
        np.empty((n_groups, totals.shape[1])),
        np.empty(len(nodes)),
        np.empty(len(nodes), bool),
    )
    work.frames[["size", "free"]][0] = n_rows, n_rows
    states = np.zeros(1, _STATE)
    states["n_frames"] = 1
    values = examples.table.flat(tested_columns(nodes), 0, n_rows)
    pruned = Draft(nodes, draft.routes, totals)
    while room := _prune(pruned, values, rule, work, states):
        job.team.check()
        work = work._replace(cases=enlarged(work.cases, room))
        if recorder and states["judged"][0] >= 0:
            recorder.add(_step(job, pruned, work.frames, states[0]))
    if recorder:
        recorder.omit("estimate", int(states["n_judged"][0]))
    return pruned.keeping(pruned.tests)


def _step(job: Job, tree: Draft, frames: Records, state: Record) -> Step:
    """The nodes that wait to be reviewed are those above."""
    schema, waiting = job.examples.schema, frames[: state["n_frames"]]
    way = [*waiting["node"][waiting["step"] == _REVIEW].tolist(), int(state["judged"])]
    facts: dict[str, Value] = {
        "tests": schema.names[state["column"]],
        "classes": counts_words(schema.classes, tree.totals[way[-1]]),
        "estimated errors as a leaf": float(state["as_leaf"]),
        "as a subtree": float(state["as_tree"]),
    }
    if np.isfinite(state["trial"]):
        facts["as its heaviest branch"] = float(state["trial"])
    title = f"Prune by estimated errors: {place_words(schema, tree, way)}"
    return Step("estimate", title, facts, outcome=_OUTCOMES[state["became"]])


@kernel
def _prune(
    tree: Draft, values: tuple[Floats, Ints, int], rule: Rule, work: _Work, states: Records
) -> int:
    """Returns 0 when done. Else call it again, with room for the number of cases returned."""
    state, frames, effort = states[0], work.frames, 0
    state.judged = -1
    while state.n_frames:
        frames[-1] = frames[state.n_frames - 1]
        frame = frames[-1]
        room = frame.free + 2 * (frame.size + frame.shared_size)
        if room > len(work.cases) or effort > 10_000_000:
            return int(room)
        state.n_frames -= 1
        effort += frame.size + frame.shared_size + len(rule.steer)
        if frame.shared_size:
            cases, start, quantum = work.cases, frame.free, rule.quantum
            end = append_cases(cases, frame.start, frame.size, start, 1.0, quantum)
            end = append_cases(
                cases, frame.shared_start, frame.shared_size, end, frame.share, quantum
            )
            frame.start, frame.size, frame.free, frame.shared_size = start, end - start, end, 0
        if frame.step == _JUDGE:
            _judge(tree, rule, work, state, frame)
            if total_of(tree.totals[frame.node]) >= rule.pause_from:
                state.judged = frame.node
                return 1
            state.n_judged += 1
            continue
        node, (cells, offsets, stride) = tree.nodes[frame.node], values
        for at in range(frame.size):
            value = cells[offsets[node.column] + work.cases[frame.start + at].row * stride]
            branch = branch_of(node, tree.routes, value)
            work.groups[at] = node.n_children if branch == DIVIDED else branch
        if frame.step == _REVIEW:
            _review(tree, rule, work, state, frame)
        else:
            _pass_down(tree, rule, work, state, frame)
    return 0


@inline
def _push(frames: Records, state: Record, like: Record, step: int) -> Record:
    frames[state.n_frames] = like
    frame = frames[state.n_frames]
    frame.step = step
    state.n_frames += 1
    return frame


@inline
def _pass_down(tree: Draft, rule: Rule, work: _Work, state: Record, frame: Record) -> None:
    first, n = tree.nodes[frame.node].first_child, tree.nodes[frame.node].n_children
    cases, bounds = work.cases[frame.start : frame.start + frame.size], work.bounds[: n + 2]
    tally(cases, work.groups, False, work.counts[: n + 1], bounds)
    regroup(cases, work.groups, bounds, work.cursors, work.spare, work.tags)
    shared, visit = cases[bounds[n] :], frame.step == _VISIT
    extra = state.extra and not visit
    known = extra * total_of(tree.totals[frame.node])
    for branch in range(n):
        known += total_of(work.counts[branch])
    if visit:
        work.divides[frame.node] = len(shared) > 0
        _push(work.frames, state, frame, _REVIEW)
    for branch in range(n):
        counts, before = work.counts[branch], tree.totals[first + branch]
        share = (total_of(counts) + extra * total_of(before)) / known
        size, n_shared = bounds[branch + 1] - bounds[branch], len(shared) * (share > 0)
        for at in range(n_shared):
            counts[shared[at].label] += part_of(shared[at].weight, share, rule.quantum)
        for label in range(len(counts)):
            counts[label] += extra * before[label]
            before[label] = counts[label] if visit else before[label]
        if tree.nodes[first + branch].column != LEAF and size + n_shared:
            child = _push(work.frames, state, frame, frame.step)
            child.node, child.start, child.size = first + branch, frame.start + bounds[branch], size
            child.shared_start, child.shared_size = frame.start + bounds[n], n_shared
            child.share = share
        elif visit:
            _make_leaf(tree, work, first + branch, leaf_charge(counts, rule))
        elif size + n_shared:
            state.trial += leaf_charge(counts, rule) - extra * work.charges[first + branch]


@inline
def _review(tree: Draft, rule: Rule, work: _Work, state: Record, frame: Record) -> None:
    """Where no case is divided, those of the branch stay put, so only the others are sent."""
    node, charge, most = tree.nodes[frame.node], 0.0, 0.0
    divides_here = work.divides[frame.node]
    for child in range(node.first_child, node.first_child + node.n_children):
        charge += work.charges[child]
        work.divides[frame.node] |= work.divides[child]
        if total_of(tree.totals[child]) > most - J48_TOLERANCE:  # the last, on a tie
            state.heaviest, most = child, total_of(tree.totals[child])
    work.charges[frame.node], state.trial = charge, np.inf
    _push(work.frames, state, frame, _JUDGE)
    if not rule.raising or tree.nodes[state.heaviest].column == LEAF:
        return
    state.extra = not (divides_here or work.divides[state.heaviest])
    state.trial = state.extra * work.charges[state.heaviest]
    trial = _push(work.frames, state, frame, _TRY)
    trial.node = state.heaviest
    if state.extra:
        trial.start = trial.free
        for at in range(frame.size):
            work.cases[trial.free] = work.cases[frame.start + at]
            trial.free += work.groups[at] != state.heaviest - node.first_child
        trial.size = trial.free - trial.start


@inline
def _judge(tree: Draft, rule: Rule, work: _Work, state: Record, frame: Record) -> None:
    as_leaf, as_tree = leaf_charge(tree.totals[frame.node], rule), work.charges[frame.node]
    state.column, state.as_leaf, state.as_tree = tree.nodes[frame.node].column, as_leaf, as_tree
    state.became = 2
    if as_leaf <= min(as_tree, state.trial) + MARGIN:
        state.became = 0
        _make_leaf(tree, work, frame.node, as_leaf)
    elif state.trial <= as_tree + MARGIN:
        tree.nodes[frame.node], state.became = tree.nodes[state.heaviest], 1
        _push(work.frames, state, frame, _VISIT)


@inline
def _make_leaf(tree: Draft, work: _Work, node: int, charge: float) -> None:
    tree.nodes[node].column, work.charges[node], work.divides[node] = LEAF, charge, False
