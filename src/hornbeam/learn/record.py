"""What a learner writes down when it is asked to show its work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.examples import Examples
from hornbeam.data.schema import Level
from hornbeam.model.conditions import as_text, value_text

Value: TypeAlias = str | int | float | bool | list[str] | None

MOST_ROWS = 30  # of a step's table
_MOST_CLASSES, _MOST_COLUMNS = 8, 12


@dataclass(frozen=True)
class Step:
    """One thing on the board. Keys are plain words, which are printed as they are."""

    kind: str  # such as "node" or "row"
    title: str
    facts: dict[str, Value] = field(default_factory=dict)
    table: list[dict[str, Value]] = field(default_factory=list)
    outcome: str = ""


class Recorder:
    """Keeps the first steps of each kind, and counts the rest."""

    def __init__(self, most_steps: int) -> None:
        self.steps: list[Step] = []
        self.omitted: dict[str, int] = {}
        self._most, self._kept = most_steps, dict[str, int]()

    def room(self, kind: str) -> int:
        """How many more steps of a kind will be kept. Ask before working one out."""
        return self._most - self._kept.get(kind, 0)

    def add(self, step: Step) -> None:
        if self.room(step.kind) <= 0:
            self.omit(step.kind, 1)
            return
        self._kept[step.kind] = self._kept.get(step.kind, 0) + 1
        if len(step.table) > MOST_ROWS:
            step.facts["lines not shown"] = len(step.table) - MOST_ROWS
            del step.table[MOST_ROWS:]
        self.steps.append(step)

    def write(self, kind: str, make: Callable[[], Step]) -> None:
        """Add a step that is worked out only if it will be kept."""
        if self.room(kind) > 0:
            self.add(make())
        else:
            self.omit(kind, 1)

    def absorb(self, other: "Recorder") -> None:
        for step in other.steps:
            self.add(step)
        for kind, count in other.omitted.items():
            self.omit(kind, count)

    def omit(self, kind: str, count: int) -> None:
        if count:
            self.omitted[kind] = self.omitted.get(kind, 0) + count


def counts_words(classes: Sequence[Level], counts: Floats) -> str:
    present = np.flatnonzero(counts).tolist()
    words = [
        f"{round(counts[at], 2):.12g} {as_text(classes[at])}" for at in present[:_MOST_CLASSES]
    ]
    return ", ".join(words + ["..."] * (len(present) > _MOST_CLASSES)) or "none"


def row_words(examples: Examples, row: int) -> str:
    """A row's number in the user's table, and its first values."""
    columns = examples.schema.columns
    values = [
        value_text(column, examples.table.columns[at][row])
        for at, column in enumerate(columns[:_MOST_COLUMNS])
    ]
    number = row if examples.kept is None else np.flatnonzero(examples.kept)[row]
    return f"row {number + 1} ({', '.join(values + ['...'] * (len(columns) > _MOST_COLUMNS))})"
