"""What every model is: immutable, and complete without the learner that made it."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.data.frames import is_dask
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table, encode_table
from hornbeam.errors import HornbeamError
from hornbeam.model.decision import Stakes, row_sums
from hornbeam.model.outline import headline
from hornbeam.model.scoring import Arrivals
from hornbeam.threads import Team

if TYPE_CHECKING:
    from hornbeam.cluster.scoring import Answer

# What a Dask DataFrame gets in place of an array: a Dask Series or DataFrame, with its index.
Lazy: TypeAlias = Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """`str(model)` is the model in words. Its parts are the nodes of a tree, or its rules."""

    kind: ClassVar[str]  # as the headline names it
    _ALL_ROWS: ClassVar[int] = 0  # the row of `totals` that is for the whole table

    learner: str
    schema: Schema
    totals: Floats  # a row for each part: observed class counts, or weight, mean and squares
    stakes: Stakes
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                frozen(value)

    def predict(self, X: Any, *, n_jobs: int | None = None) -> Array | Lazy:
        """Each row's class of least expected cost, or its leaf's mean in a regression tree."""
        if is_dask(X):
            return self.lazily(X, "prediction")
        found = self.answers(self.arrive(X, n_jobs))
        return self.classes.take(found) if self.schema.classes else found

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Floats | Lazy:
        """A column for each of `classes`."""
        if is_dask(X):
            return self.lazily(X, "proba")
        return self.probabilities(self.arrive(X, n_jobs))

    def apply(self, X: Any, *, n_jobs: int | None = None) -> Ints | Lazy:
        """Each row's leaf, or the one with its largest part; or the first rule that it matches."""
        if is_dask(X):
            return self.lazily(X, "part")
        return self.arrive(X, n_jobs).leaves.astype(np.intp)

    def lazily(self, X: Any, answer: "Answer") -> Lazy:
        from hornbeam.cluster.scoring import lazily  # a layer above, so only on demand

        return lazily(self, X, answer)

    def arrive(self, data: Any, n_jobs: int | None) -> Arrivals:
        return self.arrive_encoded(encode_table(self.schema, data, self.used_columns), n_jobs)

    def arrive_encoded(self, table: Table, n_jobs: int | None) -> Arrivals:
        with Team.for_job(n_jobs, 2 * table.n_rows) as team:
            return self.arrivals(table, team)

    def answers(self, arrivals: Arrivals) -> Array:
        found = self.verdicts.take(arrivals.leaves)
        if len(arrivals.divided):
            found[arrivals.divided] = self.stakes.decide(arrivals.mixed)
        return found

    def probabilities(self, arrivals: Arrivals) -> Floats:
        if not self.schema.classes:
            raise HornbeamError("a regression tree has no class probabilities")
        rates = self.rates.take(arrivals.leaves, axis=0)
        if len(arrivals.divided):
            rates[arrivals.divided] = arrivals.mixed
        return rates

    def prediction_of(self, answer: Any) -> Any:
        """The plain label or mean that one of `answers` or `verdicts` stands for."""
        return self.schema.classes[answer] if self.schema.classes else float(answer)

    @property
    def overall(self) -> Floats:
        """The totals of all training rows."""
        return np.asarray(self.totals[self._ALL_ROWS])

    @cached_property
    def n_rows(self) -> float:
        return float(self.weights[self._ALL_ROWS])

    @property
    def gives_rates(self) -> bool:
        """Whether `rates` are the probabilities of the rows that arrive at each part."""
        return bool(self.schema.classes)

    @cached_property
    def classes(self) -> Array:
        labels = self.schema.classes
        plain = not any(isinstance(label, str) or abs(label) >= 2**63 for label in labels)
        return frozen(np.array(labels, None if plain else object))

    @cached_property
    def weights(self) -> Floats:
        """The training rows of each part."""
        return frozen(row_sums(self.totals))

    @cached_property
    def verdicts(self) -> Array:
        """What each part predicts: a position in `classes`, or a mean."""
        return frozen(self.stakes.decide(self.rates))

    @cached_property
    def rates(self) -> Floats:
        """Each part's class probabilities."""
        raise NotImplementedError

    @cached_property
    def n_conditions(self) -> int:
        """One for each bound, set of values or test for a gap. A test of k branches has k - 1."""
        raise NotImplementedError

    @property
    def deciding_parts(self) -> list[int]:
        """The leaves; the rules and then the default; or a hypothesis's two sides."""
        raise NotImplementedError

    @cached_property
    def used_columns(self) -> list[int]:
        raise NotImplementedError

    def arrivals(self, table: Table, team: Team) -> Arrivals:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{headline(self)}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from hornbeam.present.picture import notebook_bundle  # a layer above, so only on demand

        return notebook_bundle(self)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()

    def _content(self) -> tuple[Any, ...]:
        parts = self.__getstate__().values()
        return tuple(part.tobytes() if isinstance(part, np.ndarray) else part for part in parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array
