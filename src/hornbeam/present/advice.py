"""What to do about a class that a model mostly misses."""

import json
import shlex
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.model.base import Model
from hornbeam.text import row_count

if TYPE_CHECKING:
    from hornbeam.evaluate.estimate import Estimate

_FEWEST_TO_JUDGE = 5  # held-out rows of a class


def missed_class_advice(model: Model, found: "Estimate", *, costs: bool) -> str | None:
    """For the class of lowest recall, if it is under a half. `costs`: the learner takes them."""
    labels = model.schema.classes
    missed = {
        at: each.recall or 0.0
        for at, each in enumerate(found.classes(model.schema))
        if each.rows >= _FEWEST_TO_JUDGE and (each.recall or 0.0) < 0.5
    }
    if not missed:
        return None
    worst, confusion = min(missed, key=missed.__getitem__), found.confusion(len(labels))
    rival = int(np.where(np.arange(len(labels)) == worst, -1, confusion[worst]).argmax())
    rows, rival_rows = confusion[worst].sum(), confusion[rival].sum()
    hits, misses = map(row_count, confusion[worst, [worst, rival]])
    advice = (
        f"The model mostly misses {labels[worst]!r}: it found {hits} of {row_count(rows)} "
        f"held-out rows, and took {misses} for {labels[rival]!r}."
    )
    if len(missed) > 1:
        advice += f" Other classes that it mostly misses: {len(missed) - 1:,}."
    if not costs:
        return advice
    remedy = "a higher cost for that mistake"
    if model.stakes.are_equal:
        cost = max(round(rival_rows / rows), 2)
        remedy = f"--costs {_cost_argument(str(labels[worst]), str(labels[rival]), cost)}"
    return (
        f"{advice} If a miss is worse than a false alarm, {remedy} trades misses for false alarms."
    )


def _cost_argument(true: str, predicted: str, cost: int) -> str:
    if true.isalnum() and predicted.isalnum():
        return f"{true}:{predicted}={cost}"
    return shlex.quote(json.dumps({true: {predicted: cost}}))
