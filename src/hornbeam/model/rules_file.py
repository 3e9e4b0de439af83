"""Rules as they are saved, with the default last."""

from typing import Any

import msgspec
import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.errors import ModelError
from hornbeam.model.condition_file import ConditionReader, SavedSelector, require, write_complex
from hornbeam.model.rules import Rules
from hornbeam.model.tree_file import Count, write_totals


class SavedRule(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    all: list[SavedSelector]
    counts: list[Count]


def write_rules(rules: Rules) -> dict[str, Any]:
    *totals, overall = write_totals(rules)
    tests = (write_complex(rules.schema, complex_) for complex_ in (*rules.complexes, ()))
    return {
        "ordered": rules.ordered,
        "counts": overall,
        "rules": list(map(SavedRule, tests, totals)),
    }


def read_rules(schema: Schema, saved: list[SavedRule], overall: list[float]) -> dict[str, Any]:
    require(saved and not saved[-1].all, "the last rule must be the default, with no selector")
    totals, reader, complexes = (
        [rule.counts for rule in saved] + [overall],
        ConditionReader(schema),
        [],
    )
    require(
        {len(row) for row in totals} == {len(schema.classes)}, "counts do not match the classes"
    )
    require(sum(overall) > 0, "it has no rows")
    for number, rule in enumerate(saved[:-1], 1):
        try:
            require(sum(rule.counts) > 0, "it has no rows")
            complexes.append(reader.complex(rule.all))
        except ModelError as error:
            raise ModelError(f"rule {number}: {error}") from None
    return {"complexes": tuple(complexes), "totals": np.array(totals, np.float64)}
