"""Why a model decided as it did for one row, and how that reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hornbeam.model.conditions import as_text
from hornbeam.present.flips import Flip
from hornbeam.present.rule_text import prediction_words

_MOST_SHOWN = 10


@dataclass(frozen=True)
class Condition:
    column: str
    words: str
    value: Any  # the row's own; None for a gap
    value_words: str

    def __str__(self) -> str:
        return f"{self.words}  [here: {self.value_words}]"


@dataclass(frozen=True)
class Failure:
    """A test of several conditions, or an earlier rule, that the row did not pass."""

    complex: str
    selectors: tuple[Condition, ...]  # those that failed


@dataclass(frozen=True)
class Term:
    """One of several leaves or rules that answer together."""

    weight: float  # the share of the row; for a rule, its share of the votes
    rate: float  # of the decided class
    conditions: str
    support: str


@dataclass(frozen=True, kw_only=True)
class Reason:
    prediction: Any
    probability: float | None  # of that class; None in regression and for a hypothesis
    status: str | None  # a version space's: yes, no or undecided
    support: str
    conditions: tuple[Condition, ...]
    failed: tuple[Failure, ...]
    terms: tuple[Term, ...]
    gaps: tuple[str, ...]  # among the columns that the model uses
    unseen: dict[str, Any]
    flip: Flip | None
    by_cost: bool = False  # another class is likelier

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        chance = "" if self.probability is None else f"; probability {self.probability:.1%}"
        yield f"{prediction_words(self.prediction)} ({self.support}{chance})"
        if self.by_cost:
            yield "  Another class is likelier, but this answer has the least expected cost."
        if self.status == "undecided":
            yield "  The hypotheses disagree, and an undecided row is predicted negative."
        yield from _section("Because", list(map(str, self.conditions)), len(self.conditions))
        failures = [
            f"{each.complex}\n      fails on " + "\n      and on ".join(map(str, each.selectors))
            for each in self.failed
        ]
        yield from _section("Did not pass", failures, _MOST_SHOWN)
        terms = [f"{t.weight:.4g} x {t.rate:.1%}: {t.conditions} ({t.support})" for t in self.terms]
        total = sum(term.weight * term.rate for term in self.terms)
        yield from _section(f"Weighted sum, {total:.1%}", terms, _MOST_SHOWN)
        if self.gaps:
            yield f"  Missing: {', '.join(map(as_text, self.gaps))}."
        for name, value in self.unseen.items():
            yield f"  Never seen, so taken as missing: {as_text(name)} = {as_text(value)}."
        if self.flip is None:
            yield "  No change was found that gives another answer."
        else:
            yield f"  It would be {prediction_words(self.flip.prediction)} if {self.flip.words}."


def _section(title: str, items: list[str], most: int) -> Iterator[str]:
    if items:
        yield f"  {title}:"
    yield from (f"    {item}" for item in items[:most])
    if items[most:]:
        yield f"    and {len(items) - most:,} more"
