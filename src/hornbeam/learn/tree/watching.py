"""Runs the growing loop a step at a time, and keeps what it finds at the largest nodes."""

import heapq
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Records
from hornbeam.learn.tree.layout import NO_GAIN
from hornbeam.learn.tree.workspace import DONE, PARTITION, PAUSED, SEARCH, SPLIT, Workspace
from hornbeam.threads import Team


class Sight(NamedTuple):
    """A node, as it was when its test was chosen."""

    state: Records
    candidates: Records  # one for each column
    routes: dict[int, Records]  # of each nominal candidate
    insignificant: list[int]  # the columns that would have won but for the chi-square test


def watch(work: Workspace, team: Team, most: int) -> dict[int, Sight]:
    """Grow the whole tree. Returns the sights by node number."""
    kept: list[tuple[int, int, int, Sight]] = []
    while (status := work.run(kept[0][0] + 1 if len(kept) == most else 0)) != DONE:
        team.check()
        if status == PAUSED:
            node = work.pending()[-1]
            rank = int(node["size"]), -int(node["depth"]), int(node["id"])
            sight = _search_and_split(work)
            if rank[2] in work.pending()["id"][-1:]:  # it will be tried again, on all columns
                continue
            heapq.heappush(kept, (*rank, sight))
            if len(kept) > most:
                heapq.heappop(kept)
    return {node: sight for _, _, node, sight in kept}


def _search_and_split(work: Workspace) -> Sight:
    work.state["thorough"] = True
    work.step(SEARCH, work.all_columns)
    work.state["thorough"] = False
    state, candidates = work.state.copy(), work.search.candidates.copy()
    starts, sizes = work.source.features["offset"][candidates["feature"]], candidates["n_routes"]
    routes = {
        at: work.search.plans[starts[at] : starts[at] + sizes[at]].copy()
        for at in np.flatnonzero(sizes).tolist()
    }
    work.step(SPLIT | PARTITION, work.all_columns)
    struck = (candidates["gain"] > NO_GAIN) & (work.search.candidates["gain"] == NO_GAIN)
    return Sight(state, candidates, routes, np.flatnonzero(struck).tolist())
