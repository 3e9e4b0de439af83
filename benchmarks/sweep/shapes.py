"""The tables. Their classes follow some boxes and a slanted boundary, with a tenth of noise."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.tables import Table

SIZES = {  # rows and columns
    "14-rows": (14, 4),
    "5M-rows": (5_000_000, 6),
    "5000-columns": (2_000, 5_000),
    "200-classes": (40_000, 12),
    "50000-levels": (200_000, 6),
    "half-missing": (100_000, 12),
    "rare-class": (200_000, 12),
    "sorted-constant": (200_000, 12),
}


def make(shape: str, scale: float) -> Table:
    rows, columns = SIZES[shape]
    rows, random = max(round(rows * scale), min(rows, 500)), np.random.default_rng(7)
    X = pd.DataFrame(random.normal(size=(rows, columns)).round(4)).add_prefix("x")
    score = (X.x0 > 0.5) * 1.0 - (X.x1 > 0) * (X.x2 < 1) + (X.x2 + X.x3) / 3
    score = np.where(random.random(rows) < 0.1, random.permutation(score), score)
    ranks = score.argsort().argsort() / rows
    table = _SHAPERS.get(shape, _two_classes)(X, ranks, random)
    return Table(table.X, pd.Series(table.y, name="y").astype("category"))


def with_a_concept(table: Table) -> Table:
    """Labels that one conjunction fits, for Find-S and Candidate-Elimination."""
    inside = table.X.x0.between(-1, 1) & (table.X.x1 > 0)
    return Table(table.X, pd.Series(inside * 1, name="y").astype("category"))


def _two_classes(X: pd.DataFrame, ranks: np.ndarray, random: np.random.Generator) -> Table:
    return Table(X, (ranks > 0.5) * 1)


def _many_classes(X: pd.DataFrame, ranks: np.ndarray, random: np.random.Generator) -> Table:
    return Table(X, (ranks * 20).astype(int) * 10 + (X.x4.rank(pct=True) * 10).astype(int) % 10)


def _many_levels(X: pd.DataFrame, ranks: np.ndarray, random: np.random.Generator) -> Table:
    codes = random.integers(50_000, size=len(X))
    X["x5"] = pd.Categorical.from_codes(codes, [f"v{code}" for code in range(50_000)])
    return Table(X, (ranks + random.normal(0, 0.2, 50_000)[codes] > 0.5) * 1)


def _half_missing(X: pd.DataFrame, ranks: np.ndarray, random: np.random.Generator) -> Table:
    return Table(X.mask(random.random(X.shape) < 0.5), (ranks > 0.5) * 1)


def _rare_class(X: pd.DataFrame, ranks: np.ndarray, random: np.random.Generator) -> Table:
    return Table(X, (ranks >= 0.999) * 1)


def _sorted_and_constant(X: pd.DataFrame, ranks: np.ndarray, random: np.random.Generator) -> Table:
    order = X.x0.argsort()
    X = X.iloc[order].reset_index(drop=True)
    X["x4"], X["x5"], X["x6"] = np.arange(len(X)) / 2, -X.x0, np.sort(X.x6)
    X[["x7", "x8", "x9", "x10"]] = 1.0
    return Table(X, (ranks[order] > 0.5) * 1)


_SHAPERS: dict[str, Callable[[pd.DataFrame, np.ndarray, np.random.Generator], Table]] = {
    "200-classes": _many_classes,
    "50000-levels": _many_levels,
    "half-missing": _half_missing,
    "rare-class": _rare_class,
    "sorted-constant": _sorted_and_constant,
}
