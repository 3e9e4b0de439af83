"""Reads a node's test as one selector for each branch."""

import math

from hornbeam.arrays import Record, Records
from hornbeam.data.schema import Schema
from hornbeam.model.conditions import Selector
from hornbeam.model.nodes import AS_GAP, LEAF


def selectors(schema: Schema, node: Record, routes: Records) -> list[Selector]:
    """Known levels that no selector names go where a gap goes."""
    column, gap, cut = int(node["column"]), int(node["gap"]), float(node["cut"])
    if column == LEAF:
        return []
    if not math.isnan(cut):
        return [
            Selector(column, at_most=cut, gap=gap == 0),
            Selector(column, above=cut, gap=gap == 1),
        ]
    groups = routed_levels(node, routes)
    if node["rest"] != AS_GAP:
        rest = set(range(len(schema.columns[column].levels))).difference(*groups)
        groups[node["rest"]].extend(rest)
    return [
        Selector(column, levels=frozenset(group), gap=branch == gap)
        for branch, group in enumerate(groups)
    ]


def routed_levels(node: Record, routes: Records) -> list[list[int]]:
    groups: list[list[int]] = [[] for _ in range(node["n_children"])]
    for level, branch in routes[node["route_start"] : node["route_stop"]].tolist():
        groups[branch].append(level)
    return groups
