"""What a teacher would write on the board after each row."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from hornbeam.errors import TooLargeError
from hornbeam.learn.concepts.evidence import Evidence
from hornbeam.learn.record import Step, Value
from hornbeam.model.concepts.constraints import Conjunct, accepted_rows, is_within
from hornbeam.model.concepts.notation import notation
from hornbeam.model.conditions import as_text
from hornbeam.model.conjunction import Conjunction
from hornbeam.model.version_space import VersionSpace


def row_step(evidence: Evidence, row: int, before: Conjunction, after: Conjunction) -> Step:
    specific = notation(after.schema, after.constraints)
    if not isinstance(after, VersionSpace):
        outcome = _find_s_outcome(evidence, row, before)
        return Step("row", evidence.title(row), {"h": specific}, outcome=outcome)
    facts: dict[str, Value] = {"S": specific, "G": after.general_texts()}
    if not after.first_general[1]:  # a long G means a slow count
        with suppress(TooLargeError):
            facts["hypotheses"] = after.n_hypotheses
    removals = list(_removals(evidence, row, before, after))
    outcome = "" if removals else "Nothing shown is removed."
    if after.converged:
        outcome = "S and G are the same: the space has converged."
    return Step("row", evidence.title(row), facts, removals, outcome)


def emptying_step(kind: str, evidence: Evidence, row: int, before: Conjunction) -> Step:
    removals = list(_removals(evidence, row, before, None))
    facts: dict[str, Value] = {"S": [], "G": [], "hypotheses": 0}
    return Step(kind, evidence.title(row), facts, removals, "The version space is empty.")


def _find_s_outcome(evidence: Evidence, row: int, before: Conjunction) -> str:
    covers = _covers(evidence, row, before.constraints)
    if not evidence.is_positive[row]:
        return "Find-S ignores a negative" + (", though h covers this one." if covers else ".")
    if covers:
        return "h covers it already."
    old = notation(before.schema, before.constraints)
    return f"{old} {_fault(evidence, row, before.constraints)}, so it is generalised just enough."


def _removals(
    evidence: Evidence, row: int, before: Conjunction, after: VersionSpace | None
) -> Iterator[dict[str, Value]]:
    """Each member of a boundary that gets the row wrong, with what takes its place."""
    positive = evidence.is_positive[row]
    general = before.first_general[0] if isinstance(before, VersionSpace) else []
    for boundary, members in (("S", [before.constraints]), ("G", general)):
        for member in members:
            if _covers(evidence, row, member) == positive:
                continue
            heirs = []
            if after and boundary == "S":
                heirs = [notation(after.schema, after.constraints)]
            elif after and not positive:
                shown, more = after.first_general
                heirs = [notation(after.schema, one) for one in shown if is_within(one, member)]
                heirs += ["perhaps some not shown"] if more else []
            yield {
                "from": boundary,
                "removed": notation(evidence.schema, member),
                "why": _fault(evidence, row, member),
                "replaced by": heirs,
            }


def _covers(evidence: Evidence, row: int, hypothesis: Conjunct) -> bool:
    table = evidence.table.take(np.array([row]))
    return len(accepted_rows(evidence.schema, hypothesis, table)) > 0


def _fault(evidence: Evidence, row: int, hypothesis: Conjunct) -> str:
    if not evidence.is_positive[row]:
        return "covers this negative"
    cells, names = evidence.table.columns, evidence.schema.names
    failed = [one.column for one in hypothesis or () if not one.accepts(cells[one.column][row])]
    where = ", ".join(as_text(names[at]) for at in failed)
    return f"misses this positive on {where}" if where else "misses this positive"
