"""What the two concept learners share: their options, batches of rows, and the record."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from hornbeam.data.columns import match_levels
from hornbeam.data.examples import Examples
from hornbeam.data.joining import united
from hornbeam.data.schema import Level
from hornbeam.errors import DataError, EmptyVersionSpaceError, OptionError
from hornbeam.learn.concepts.domains import with_domains
from hornbeam.learn.concepts.evidence import Evidence, Memory
from hornbeam.learn.concepts.labels import two_classes
from hornbeam.learn.concepts.steps import emptying_step, row_step
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Learner
from hornbeam.learn.record import Recorder
from hornbeam.model.concepts.constraints import Conjunct
from hornbeam.model.conjunction import Conjunction
from hornbeam.model.decision import Stakes
from hornbeam.progress import Progress, silent

# A hypothesis must fit every row, so there is no size to limit and no mistake to weigh.
_NOT_TAKEN = ("min_samples_leaf", "prune", "max_conditions", "class_weight", "costs")


@dataclass(frozen=True, kw_only=True)
class ConceptLearner(Learner):
    positive: Any = None
    domains: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _NOT_TAKEN:
            if getattr(self, name) != getattr(Learner, name):
                raise OptionError(f"{name} does not apply to {type(self).__name__}")
        if not isinstance(self.positive, Level | np.number | np.bool_ | None):
            raise OptionError(f"positive must be one label, not {self.positive!r}")

    @classmethod
    def takes(cls, option: str) -> bool:
        return option not in _NOT_TAKEN and super().takes(option)

    def prepare(self, examples: Examples) -> Examples:
        return self._prepared(examples, examples.schema.classes)[0]

    def update(
        self,
        memory: Memory | None,
        examples: Examples,
        labels: tuple[Level, ...] = (),
        recorder: Recorder | None = None,
    ) -> Fitted:
        """Learn from more rows. The result's `path` is the memory to pass with the next."""
        labels = united(memory.labels if memory else (), united(examples.schema.classes, labels))
        if len({isinstance(label, str) for label in labels}) > 1:
            raise DataError("Unknown label type: the labels mix numbers and text")
        n_before = memory.n_rows if memory else 0
        evidence = self.evidence(examples, labels, n_before)
        if memory:
            evidence = memory.evidence.followed_by(evidence)
        model, kept = self._recorded(evidence, recorder) if recorder else self.learn(evidence)
        n_rows = examples.table.n_rows if examples.kept is None else len(examples.kept)
        return Fitted(model, path=Memory(kept, labels, n_before + n_rows))

    def fit(
        self, examples: Examples, progress: Progress = silent, recorder: Recorder | None = None
    ) -> Fitted:
        fitted = self.update(None, examples, recorder=recorder)
        progress(1.0)
        return fitted

    def evidence(self, examples: Examples, labels: tuple[Level, ...], n_before: int) -> Evidence:
        return Evidence.of(*self._prepared(examples, labels), n_before)

    def learn(self, evidence: Evidence) -> tuple[Conjunction, Evidence]:
        """The model, and the rows that it rests on."""
        raise NotImplementedError

    def _prepared(self, examples: Examples, labels: tuple[Level, ...]) -> tuple[Examples, int]:
        classes, positive = two_classes(labels, self.positive)
        if classes != examples.schema.classes:
            places = np.array(match_levels(classes, examples.schema.classes), np.int32)
            schema = replace(examples.schema, classes=classes)
            examples = examples._replace(schema=schema, targets=places[examples.targets])
        return with_domains(examples, self.domains), positive

    def _recorded(self, evidence: Evidence, recorder: Recorder) -> tuple[Conjunction, Evidence]:
        """Learn from the first row, then from the first two, and so on while there is room."""
        n_shown = min(evidence.table.n_rows, recorder.room("row"))
        before, _ = self.learn(evidence.take(np.arange(0)))
        try:
            for row in range(n_shown):
                after, _ = self.learn(evidence.take(np.arange(row + 1)))
                recorder.add(row_step(evidence, row, before, after))
                before = after
            learnt = self.learn(evidence)
        except EmptyVersionSpaceError as error:
            last = int(evidence.numbers.searchsorted(error.row))
            before, _ = self.learn(evidence.take(np.arange(last)))
            recorder.omit("row", max(last - n_shown, 0))
            kind = "row" if last < n_shown else "last row"  # shown even if the others are not
            recorder.add(emptying_step(kind, evidence, last, before))
            raise
        recorder.omit("row", evidence.table.n_rows - n_shown)
        return learnt


def model_parts(evidence: Evidence, specific: Conjunct) -> dict[str, Any]:
    return {
        "schema": evidence.schema,
        "totals": evidence.totals[None, [1 - evidence.positive, evidence.positive]],
        "stakes": Stakes(),
        "positive": evidence.positive,
        "constraints": specific,
    }
