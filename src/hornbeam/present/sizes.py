"""The chart of size against accuracy, for the trees that a learner chose among."""

import math
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.learn.polythetic.sizing import SizePath
from hornbeam.learn.tree.sizing import PruningPath


class SizeChart(NamedTuple):
    """Places are shares of the plot's width and height."""

    measure: str
    curves: dict[str, list[tuple[float, float]]]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    chosen: float


def size_chart(path: Any, n_conditions: int) -> SizeChart | None:
    """None if the sizes are not known: a model file does not keep them."""
    if not isinstance(path, SizePath | PruningPath) or len(path.n_conditions) < 2:
        return None
    measure, style, curves = _figures(path)
    figures = np.concatenate(list(curves.values()))
    ticks = _round_numbers(float(figures.min()), float(figures.max()))
    largest = max(int(path.n_conditions.max()), n_conditions, 1)

    def across(size: float) -> float:
        return math.log1p(size) / math.log1p(largest)

    def up(figure: float) -> float:
        return (figure - ticks[0]) / (ticks[-1] - ticks[0])

    sizes = [0, *(first * 10**power for power in range(9) for first in (1, 3))]
    return SizeChart(
        measure,
        {
            name: list(zip(map(across, path.n_conditions), map(up, curve), strict=True))
            for name, curve in curves.items()
        },
        [(across(size), f"{size:,}") for size in sizes if size <= largest],
        [(up(tick), style.format(tick).replace(".0%", "%")) for tick in ticks],
        across(n_conditions),
    )


def _figures(path: SizePath | PruningPath) -> tuple[str, str, dict[str, Floats]]:
    if isinstance(path, PruningPath):
        curves = {"training rows": path.risks, "held-out rows": path.losses}
        return "Loss for each row (lower is better)", "{:.4g}", curves
    curves = {"training rows": path.training_accuracies}
    if path.held_out_accuracies is not None:
        curves["held-out rows"] = path.held_out_accuracies
    return "Accuracy", "{:.1%}", curves


def _round_numbers(least: float, most: float) -> list[float]:
    """A few evenly spaced ticks that span a range."""
    rough = (most - least or abs(most) or 1) / 5
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
    first = math.floor(least / step)
    return [step * at for at in range(first, max(math.ceil(most / step), first + 1) + 1)]
