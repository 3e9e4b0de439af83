"""Find-S (Mitchell 1997, chapter 2): the most specific conjunction that covers the positives."""

from dataclasses import dataclass

import numpy as np

from hornbeam.learn.concepts.boundaries import generalise, minimal_negatives
from hornbeam.learn.concepts.evidence import Evidence
from hornbeam.learn.concepts.learner import ConceptLearner, model_parts
from hornbeam.model.conjunction import Conjunction


@dataclass(frozen=True, kw_only=True)
class FindS(ConceptLearner):
    def learn(self, evidence: Evidence) -> tuple[Conjunction, Evidence]:
        # Start from ∅, and generalise just enough to cover each positive.
        hypothesis, witnesses = generalise(evidence, np.flatnonzero(evidence.is_positive))
        # Negatives never change h. They are kept only to warn if it covers one, now or later.
        negatives = evidence.covered_negatives(hypothesis)[:1]
        notes = tuple(map(_warning, evidence.numbers[negatives]))
        if not notes:
            _, negatives = minimal_negatives(evidence, hypothesis)
        model = Conjunction(learner="Find-S", notes=notes, **model_parts(evidence, hypothesis))
        return model, evidence.keeping(witnesses, negatives)


def _warning(row: int) -> str:
    return (
        f"The hypothesis covers row {row}, a negative, so no conjunction fits all rows. "
        "BCT, C4.5 and CN2 bear noise, and can learn more than one conjunction."
    )
