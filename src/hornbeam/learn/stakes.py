"""Reads a user's class weights and costs, and says how they steer a search."""

import math
import warnings
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.data.columns import match_levels
from hornbeam.data.examples import Examples
from hornbeam.data.schema import Level
from hornbeam.data.table import listing
from hornbeam.errors import HornbeamWarning, OptionError
from hornbeam.model.decision import Stakes


def read_stakes(examples: Examples, class_weight: Any, costs: Any) -> Stakes:
    weights = None if class_weight is None else _class_weights(examples, class_weight)
    return Stakes(weights, None if costs is None else _costs(examples, costs))


def steering(stakes: Stakes, totals: Floats) -> Floats:
    """CART's altered priors: each class counts in proportion to the cost of mistaking it.

    The total weight is kept, so that confidence limits mean what they did.
    """
    steer = np.ones(len(totals))
    if stakes.are_equal:
        return steer
    if stakes.class_weights is not None:
        steer *= stakes.class_weights
    if stakes.costs is not None:
        steer *= regrets(stakes.costs).sum(axis=1)
    steer = np.maximum(steer / (steer.max() or 1), 1e-9)  # no side of a split may weigh nothing
    return np.asarray(steer * (totals.sum() / (steer * totals).sum()))


def regrets(costs: Sequence[Sequence[float]]) -> Floats:
    """What each answer costs beyond the best one for the true class."""
    return np.asarray(np.array(costs) - np.min(costs, axis=1, keepdims=True))


def _class_weights(examples: Examples, given: Any) -> tuple[float, ...]:
    classes = examples.schema.classes
    if isinstance(given, str) and given == "balanced":
        totals = examples.class_totals()
        share = totals.sum() / np.count_nonzero(totals)
        return tuple(float(share / total) if total else 1.0 for total in totals)
    if not isinstance(given, Mapping):
        raise OptionError(f"class_weight must be 'balanced' or a dict by label, not {given!r}")
    positions = _positions(classes, list(given), "class_weight")
    weights = [1.0] * len(classes)
    for label, at in positions.items():
        weights[at] = _amount(given[label], "class weight")
    if not any(weights):
        raise OptionError("every class weight is zero")
    return tuple(weights)


def _costs(examples: Examples, given: Any) -> tuple[tuple[float, ...], ...]:
    classes = examples.schema.classes
    if hasattr(given, "to_dict") and hasattr(given, "index"):  # pandas: rows are true classes
        given = given.to_dict("index")
    if not isinstance(given, Mapping):
        matrix = np.array(given, object)
        if matrix.shape != (len(classes), len(classes)):
            dropped = (
                ""
                if examples.kept is None
                else ". A class is left out if all of its rows have weight 0"
            )
            raise OptionError(
                "costs must be a dict of dicts, costs[true][predicted], or a square matrix in the "
                f"order of the classes: {listing(classes)}{dropped}"
            )
        return tuple(tuple(_amount(cost, "cost") for cost in row) for row in matrix)
    if not all(isinstance(row, Mapping) for row in given.values()):
        raise OptionError("costs must be a dict of dicts: costs[true][predicted]")
    labels = [*given, *(label for row in given.values() for label in row)]
    positions, costs = _positions(classes, labels, "costs"), 1 - np.eye(len(classes))
    for true, row in given.items():
        for predicted, cost in row.items():
            if true in positions and predicted in positions:
                costs[positions[true], positions[predicted]] = _amount(cost, "cost")
    return tuple(map(tuple, costs.tolist()))


def _positions(classes: Sequence[Level], labels: list[Any], option: str) -> dict[Any, int]:
    """A fold may lack a rare class, so a strange label is an error only if a class goes unnamed."""
    matches = zip(labels, match_levels(classes, labels), strict=True)
    positions = {label: int(at) for label, at in matches if not math.isnan(at)}
    strange = [label for label in labels if label not in positions]
    if strange and len(set(positions.values())) < len(classes):
        raise OptionError(f"{option} names {strange[0]!r}, but the classes are {listing(classes)}")
    if strange:
        message = f"{option} names {strange[0]!r}, which is ignored: the classes are "
        warnings.warn(message + listing(classes), HornbeamWarning, stacklevel=2)
    return positions


def _amount(value: Any, noun: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1e30:
        raise OptionError(f"a {noun} must be a number from 0 to 1e30, not {value!r}")
    return float(value)
