"""From class counts to probabilities, and from those to the class of least expected cost."""

import msgspec
import numpy as np

from hornbeam.arrays import Bools, Floats, Ints

# Expected costs that differ by less than this share are tied.
TIE = 1e-12


class Stakes(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What mistakes cost: `class_weights[true] * costs[true][predicted]`. By default, 1 each."""

    class_weights: tuple[float, ...] | None = None
    costs: tuple[tuple[float, ...], ...] | None = None

    @property
    def are_equal(self) -> bool:
        return self.class_weights is None and self.costs is None

    def expected_costs(self, counts: Floats) -> Floats:
        """For each row of counts or rates, the cost of predicting each class."""
        weighted = counts if self.class_weights is None else counts * self.class_weights
        if self.costs is None:
            return np.asarray(row_sums(weighted)[:, None] - weighted)
        return np.asarray(weighted @ np.array(self.costs))

    def cheapest(self, counts: Floats) -> Bools:
        costs = self.expected_costs(counts)
        least = costs[np.arange(len(costs)), costs.argmin(axis=1)]
        return np.asarray(costs <= (least * (1 + TIE))[:, None])

    def decide(self, counts: Floats) -> Ints:
        """The class of least expected cost; the first of them on a tie."""
        if self.are_equal:  # the same, in one pass: a slight tilt settles ties
            tilt = 1 - TIE * np.arange(counts.shape[1])
            return np.asarray((counts * tilt).argmax(axis=1))
        return np.asarray(self.cheapest(counts).argmax(axis=1))

    def cost_of(self, counts: Floats, decided: Ints) -> Floats:
        """For each row of counts, the cost of the class decided for it."""
        weighted = counts if self.class_weights is None else counts * self.class_weights
        if self.costs is None:
            return np.asarray(row_sums(weighted) - weighted[np.arange(len(counts)), decided])
        return row_sums(weighted * np.array(self.costs).T[decided])

    def squared(self) -> "Stakes":
        return Stakes(
            self.class_weights and tuple(weight**2 for weight in self.class_weights),
            self.costs and tuple(tuple(cost**2 for cost in row) for row in self.costs),
        )


def row_sums(matrix: Floats) -> Floats:
    """Several times quicker than `sum(axis=1)` on short rows."""
    return np.asarray(np.einsum("ij->i", matrix))


def smoothed_rates(counts: Floats, overall: Floats, stakes: Stakes) -> Floats:
    return as_rates(counts + smoothing(counts, overall, stakes))


def smoothing(counts: Floats, overall: Floats, stakes: Stakes) -> Floats:
    """What to add to each row of counts: one row, shared among the classes as all rows are.

    Less is added where a whole row would overturn what the counts decide.
    """
    prior = overall + 1 / len(overall)
    added = np.tile(prior / prior.sum(), (len(counts), 1))
    sound = stakes.cheapest(counts)
    rows = np.flatnonzero(~sound[np.arange(len(counts)), stakes.decide(counts + added)])
    while len(rows):
        added[rows] /= 2
        rows = rows[~sound[rows, stakes.decide(counts[rows] + added[rows])]]
    return added


def as_rates(counts: Floats) -> Floats:
    return np.asarray(counts / row_sums(counts)[:, None])
