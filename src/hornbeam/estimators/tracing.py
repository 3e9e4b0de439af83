"""Runs an estimator's learner with a recorder."""

from typing import Any

from hornbeam.errors import HornbeamError
from hornbeam.estimators.base import Estimator
from hornbeam.present.trace import MOST_STEPS, Trace, record


def trace(
    estimator: Estimator, X: Any, y: Any, sample_weight: Any = None, *, max_steps: int = MOST_STEPS
) -> Trace:
    """Learn as `estimator.fit` would, and return the work. The estimator is left as it is.

    `max_steps` limits the steps that are kept of each kind, such as nodes or pruning decisions.
    """
    if not isinstance(estimator, Estimator):
        raise HornbeamError(f"trace takes one of Hornbeam's estimators, not {estimator!r}")
    return record(*estimator._task(X, y, sample_weight), max_steps)
