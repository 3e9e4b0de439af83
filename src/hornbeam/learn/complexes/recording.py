"""Reads the journal of a search, for a trace."""

from collections.abc import Callable

import numpy as np

from hornbeam.arrays import Ints, Record
from hornbeam.data.table import Table
from hornbeam.learn.complexes.coding import Coded
from hornbeam.learn.complexes.decoding import decode
from hornbeam.learn.complexes.layout import NO_MERIT, Bench
from hornbeam.learn.record import Value
from hornbeam.model.conditions import complex_words


def words_of(coded: Coded, table: Table, complex_: Ints) -> str:
    return complex_words(coded.schema, decode(coded, table, [complex_])[0]) or "anything"


def beam_table(
    coded: Coded, table: Table, bench: Bench, figures: Callable[[Ints, Record], dict[str, Value]]
) -> list[dict[str, Value]]:
    """The beam after each step of the last search, best first, and any new best complex."""
    rows: list[dict[str, Value]] = []
    members, n_finds = [bench.added[:0]], bench.journal.shape[1]
    for step, finds in enumerate(bench.journal):
        found = {
            at: np.vstack([members[finds["parent"][at]], bench.added[step * n_finds + at]])
            for at in np.flatnonzero(finds["merit"] > NO_MERIT).tolist()
        }
        members = [found[at] for at in found if at < n_finds - 1]
        listed = set()
        for at in sorted(found, key=lambda at: (-finds["merit"][at], at < n_finds - 1)):
            if (words := words_of(coded, table, found[at])) not in listed:
                listed.add(words)
                row = {"step": step + 1, "complex": words, **figures(found[at], finds[at])}
                rows.append({**row, "note": "best so far" if at == n_finds - 1 else None})
    return rows
