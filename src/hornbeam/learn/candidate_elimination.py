"""Candidate-Elimination (Mitchell 1997, chapter 2): every conjunction that fits the rows.

The book updates S and G for each row, but G can grow exponentially. For conjunctions S is one
hypothesis, which only the positives move, and G is whatever lies above S and covers no negative.
So the negatives stand in for G, as in Hirsh's form, and the order of the rows cannot matter.
"""

from dataclasses import dataclass

import numpy as np

from hornbeam.learn.concepts.blame import emptied
from hornbeam.learn.concepts.boundaries import generalise, minimal_negatives
from hornbeam.learn.concepts.evidence import Evidence
from hornbeam.learn.concepts.learner import ConceptLearner, model_parts
from hornbeam.model.version_space import VersionSpace


@dataclass(frozen=True, kw_only=True)
class CandidateElimination(ConceptLearner):
    def learn(self, evidence: Evidence) -> tuple[VersionSpace, Evidence]:
        # A positive generalises S minimally. Members of G that miss it are no longer above S.
        specific, witnesses = generalise(evidence, np.flatnonzero(evidence.is_positive))
        # A negative removes S if S covers it, and then no hypothesis is left.
        covered = evidence.covered_negatives(specific)
        if len(covered):
            raise emptied(evidence, covered)
        # Any other specialises G: each member must keep a constraint of S that shuts it out.
        negatives, rows = minimal_negatives(evidence, specific)
        parts = model_parts(evidence, specific) | negatives._asdict()
        space = VersionSpace(learner="Candidate-Elimination", **parts)
        return space, evidence.keeping(witnesses, rows)
