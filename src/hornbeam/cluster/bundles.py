"""Groups the shards that one task takes together. A pass is as slow as its slowest task, and each
task sends a whole set of counts, so bundles should be few and even."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Bundle(NamedTuple):
    worker: str
    shards: list[int]


def bundle_up(
    sizes: list[int], homes: list[str], threads: dict[str, int], most: int
) -> list[Bundle]:
    """Of up to `most` rows. A shard stays where it lies, unless that worker has its share."""
    share = sum(sizes) / sum(threads.values())  # of one thread
    lanes = [Bundle(worker, []) for worker, n_threads in threads.items() for _ in range(n_threads)]
    loads, by_worker, strays = [0] * len(lanes), dict[str, list[int]](), []
    for at, lane in enumerate(lanes):
        by_worker.setdefault(lane.worker, []).append(at)

    def place(shard: int, lane: int) -> None:
        lanes[lane].shards.append(shard)
        loads[lane] += sizes[shard]

    for shard in sorted(range(len(sizes)), key=lambda shard: -sizes[shard]):
        own = min(by_worker.get(homes[shard], ()), key=loads.__getitem__, default=None)
        if own is not None and (loads[own] == 0 or loads[own] + sizes[shard] / 2 <= share):
            place(shard, own)
        else:
            strays.append(shard)
    for shard in strays:
        place(shard, min(range(len(lanes)), key=loads.__getitem__))
    return [Bundle(worker, own) for worker, all_own in lanes for own in pack(all_own, sizes, most)]


def pack(items: list[int], sizes: Sequence[int] | Mapping[int, int], most: int) -> list[list[int]]:
    """In order, with a new group whenever one is full."""
    groups: list[list[int]] = []
    room = -1
    for item in items:
        if sizes[item] > room:
            groups.append([])
            room = most
        groups[-1].append(item)
        room -= sizes[item]
    return groups
