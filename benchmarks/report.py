"""Run a case, judge it against its targets, and word the result as Markdown rows."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.cases import Case, Peer
from benchmarks.timing import Measurement, Skipped

HEADINGS = ("Case", "Work", "Hornbeam", "Peer", "Peer's time", "Ratio", "Target", "Met")


class Row(NamedTuple):
    case: str
    work: str
    ours: str = ""
    peer: str = ""
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    met: str = ""


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_headings(*headings: str) -> None:
    print_row(*headings)
    print_row(*["---"] * len(headings))


def run_case(case: Case, with_peers: bool) -> Iterator[Row]:
    """Yield each row of a case as soon as it is measured."""
    row = Row(case.name, case.work)
    try:
        ours = case.measure()
    except Skipped as reason:
        yield row._replace(met=f"skipped: {reason}")
        return
    if case.max_bytes is not None:
        yield row._replace(
            ours=f"{ours.value:.1f} bytes a cell",
            target=f"at most {case.max_bytes:g}",
            met=_verdict(ours.value <= case.max_bytes),
        )
    elif with_peers and case.peers:
        yield from _run_peers(case, row._replace(ours=_time(ours)), ours)
    else:
        yield row._replace(ours=_time(ours))


def _run_peers(case: Case, row: Row, ours: Measurement) -> Iterator[Row]:
    results: list[tuple[Peer, Measurement]] = []
    for peer in case.peers:
        try:
            theirs = peer.measure()
        except Skipped as reason:
            yield row._replace(peer=peer.name, met=f"skipped: {reason}")
            continue
        results.append((peer, theirs))
        yield _compare(row, ours, peer, theirs)
    if case.speedup_on_fastest is not None and results:
        peer, theirs = min(results, key=lambda result: result[1].value)
        name = f"fastest of {len(results)}: {peer.name}"
        yield _compare(row, ours, Peer(name, peer.measure, case.speedup_on_fastest), theirs)


def _compare(row: Row, ours: Measurement, peer: Peer, theirs: Measurement) -> Row:
    row = row._replace(peer=peer.name, theirs=_time(theirs))
    if peer.slowdown is not None:
        ratio = ours.value / theirs.value
        return row._replace(
            ratio=f"{ratio:.2f}x as long",
            target=f"at most {peer.slowdown:g}x",
            met=_verdict(ours.valid and ratio <= peer.slowdown),
        )
    ratio = theirs.value / ours.value
    row = row._replace(ratio=f"{ratio:.2f}x as fast")
    if peer.speedup is None:
        return row
    met = ours.valid and ratio >= peer.speedup
    return row._replace(target=f"at least {peer.speedup:g}x", met=_verdict(met))


def _verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def _time(measurement: Measurement) -> str:
    seconds = measurement.value
    if seconds >= 0.1:
        text = f"{seconds:.2f} s"
    elif seconds >= 0.001:
        text = f"{seconds * 1e3:.1f} ms"
    else:
        text = f"{seconds * 1e6:.0f} µs"
    return f"{text} ({measurement.note})" if measurement.note else text
