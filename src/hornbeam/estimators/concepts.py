"""The estimators that learn a concept as one conjunction."""

from typing import Any, Self, cast

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.data.table import Categorical
from hornbeam.data.values import as_levels, from_objects
from hornbeam.estimators.base import Classifier, as_series, keep
from hornbeam.learn import candidate_elimination, find_s
from hornbeam.learn.concepts.learner import ConceptLearner
from hornbeam.model.base import Lazy
from hornbeam.model.concepts.notation import Hypotheses, Hypothesis
from hornbeam.model.conjunction import Conjunction
from hornbeam.model.version_space import VersionSpace


class _ConceptClassifier(Classifier):
    n_jobs = None

    def __init__(
        self, *, positive: Any = None, domains: Any = None, categorical: Categorical = None
    ) -> None:
        keep(locals())

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows, which are numbered on from the last. An error changes nothing.

        `classes` names both labels, in case the first rows have only one.
        """
        y = as_series(y)
        learner, examples = self._task(X, y, sample_weight)
        declared = [] if classes is None else np.ravel(np.asarray(classes, object)).tolist()
        labels = tuple(as_levels(from_objects(declared, "classes")).levels)
        memory = self._fitted_.path if hasattr(self, "_fitted_") else None
        return self._adopt(cast(ConceptLearner, learner).update(memory, examples, labels), y)

    @property
    def specific_(self) -> Hypothesis | None:
        """S: a dict from column to value or `Interval`, without `?`. None before any positive."""
        return cast(Conjunction, self._model).specific

    @property
    def feature_importances_(self) -> Floats:
        """An equal share for each column that S constrains."""
        tested = [one.column for one in cast(Conjunction, self._model).constraints or ()]
        return np.bincount(np.array(tested, int), None, self.n_features_in_) / max(len(tested), 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.classifier_tags.poor_score = False, True
        return tags


class FindS(_ConceptClassifier):
    """Find-S: the most specific conjunction that covers the positives.

    It warns if that covers a negative too.

    Parameters
    ----------
    positive : the positive label. Yes, true, 1 and + are recognised without it.
    domains : a dict from column to all the values that it can take.
    categorical : names of columns to treat as unordered categories, or "all".
    """

    _learner = find_s.FindS


class CandidateElimination(_ConceptClassifier):
    """Candidate-Elimination: the version space of all conjunctions that fit the rows.

    `predict` says positive only if every member does, and `predict_proba` gives their vote. If no
    conjunction fits, `fit` raises an `EmptyVersionSpaceError`. The parameters are those of `FindS`.
    """

    _learner = candidate_elimination.CandidateElimination

    @property
    def _model(self) -> VersionSpace:
        return cast(VersionSpace, self._fitted.model)

    @property
    def general_(self) -> Hypotheses:
        """G, listed lazily, as dicts like `specific_`."""
        return self._model.general

    @property
    def members_(self) -> Hypotheses:
        """Every hypothesis that fits, listed lazily."""
        return self._model.members

    @property
    def n_hypotheses_(self) -> int:
        """The exact number of members. Past the limit on work, a `TooLargeError`."""
        return self._model.n_hypotheses

    @property
    def converged_(self) -> bool:
        """Whether a single hypothesis is left."""
        return self._model.converged

    def status(self, X: Any) -> Array | Lazy:
        """For each row, "yes" or "no" if the members all say so, and otherwise "undecided"."""
        return self._model.status(X)

    def votes(self, X: Any) -> list[int]:
        """How many of the `n_hypotheses_` members accept each row."""
        return self._model.votes(X)

    def best_query(self, pool: Any) -> int | None:
        """The position in `pool` of the row to label next. None if no row is undecided."""
        return self._model.best_query(pool)

    def make_query(self) -> dict[str, Any] | None:
        """A made-up row to label next. None if there is nothing to ask."""
        return self._model.make_query()

    def __dir__(self) -> list[str]:
        """Notebooks and scikit-learn read every attribute listed, and a count may be refused."""
        return [name for name in object.__dir__(self) if name != "n_hypotheses_"]
