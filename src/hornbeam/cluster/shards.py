"""A training set on a cluster. A shard is one partition, under the schema of the whole table."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from hornbeam.arrays import Array, Floats
from hornbeam.cluster import survey
from hornbeam.cluster.bundles import Bundle, bundle_up
from hornbeam.cluster.frames import Part
from hornbeam.cluster.session import DASK_ERRORS, Cluster, Remote
from hornbeam.cluster.survey import Agreement, Encoded, Survey
from hornbeam.data.examples import Examples, count_as_rows, quantum_of
from hornbeam.data.schema import Schema, Spelling
from hornbeam.data.table import Categorical, Table
from hornbeam.errors import DataError, HornbeamError

T = TypeVar("T")

# What the local engine and the copies of its rows take, with some to spare.
_BYTES_A_ROW, _BYTES_A_CELL = 100, 32
_SURVEYS_AT_ONCE = 16  # each may list a million levels


@dataclass(frozen=True)
class Shards:
    cluster: Cluster
    schema: Schema
    quantum: float
    parts: list[Remote[Examples]]
    sizes: list[int]
    numbers: list[int]  # the user's rows before each shard, those of weight 0 too; and then in all

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    @property
    def capacity(self) -> int:
        """The most rows that one task can learn from."""
        return max(self.cluster.room // (_BYTES_A_ROW + _BYTES_A_CELL * len(self.schema.names)), 2)

    def with_spelling(self, spelling: Spelling) -> "Shards":
        return dataclasses.replace(self, schema=replace(self.schema, spelling=spelling))

    def class_totals(self) -> Floats:
        return self.digest.weights

    @cached_property
    def digest(self) -> Examples:
        """One row for each class, and no cells: enough for all that goes by totals."""
        totals = self.cluster.reduce(add, self.map(_totals))
        table, labels = Table([], len(totals)), np.arange(len(totals))
        return Examples(self.schema, table, labels, totals, self.quantum)

    @cached_property
    def bundles(self) -> list[Bundle]:
        most = self.cluster.room // (16 + 6 * len(self.schema.names))
        return bundle_up(self.sizes, self.cluster.homes(self.parts), self.cluster.threads, most)

    def bundled(self, each: Sequence[T]) -> list[list[T]]:
        return [[each[at] for at in bundle.shards] for bundle in self.bundles]

    def map(
        self, work: Callable[..., T], *others: Sequence[Any], **constants: Any
    ) -> list[Remote[T]]:
        """A task for each bundle, on its shards and on the bundle's item of each other list."""
        tasks = zip(self.bundles, self.bundled(self.parts), *others, strict=True)
        work = partial(work, **constants)
        return [self.cluster.submit_to(bundle.worker, work, own) for bundle, *own in tasks]

    def weighted(self, weights: Sequence[Remote[Floats]]) -> "Shards":
        """The same rows with other weights, leaving out those of weight 0."""
        submit = self.cluster.submit
        parts = [submit(Examples.weighted, *each) for each in zip(self.parts, weights, strict=True)]
        sizes = self.cluster.fetch([submit(_size, part) for part in parts])
        parts, sizes = [p for p, n in zip(parts, sizes, strict=True) if n], [n for n in sizes if n]
        return dataclasses.replace(self, parts=parts, sizes=sizes, numbers=[0, *accumulate(sizes)])


def add(arrays: list[Array]) -> Array:
    return sum(arrays[1:], arrays[0])


def _size(shard: Examples) -> int:
    return shard.table.n_rows


def _totals(shards: list[Examples]) -> Floats:
    classify = shards[0].schema.classes
    return add([each.class_totals() if classify else each.weights.sum()[None] for each in shards])


def spread(
    cluster: Cluster,
    parts: list[Remote[Part]],
    names: list[str],
    *,
    categorical: Categorical = None,
    regression: bool = False,
) -> Shards:
    """`parts` is emptied, so that Dask can drop each once it is encoded."""
    encode = partial(survey.encode, categorical=categorical, regression=regression)
    encoded = [cluster.submit(encode, part) for part in parts]
    parts.clear()
    return unite(cluster, encoded, names)


def unite(cluster: Cluster, encoded: list[Remote[Encoded]], names: list[str]) -> Shards:
    """`encoded` is emptied too."""
    schema, found = _agree(cluster, encoded, names)
    sizes = [each.n_examples for each in found]
    quantum, rescale = _scale(cluster, encoded, found)
    conform = partial(survey.conform, schema=schema, quantum=quantum, rescale=rescale)
    used = np.flatnonzero(sizes).tolist()
    parts = [cluster.submit(conform, encoded[at]) for at in used]
    encoded.clear()
    starts = [0, *accumulate(each.n_rows for each in found)]
    numbers = [starts[at] for at in (*used, -1)]
    return Shards(cluster, schema, quantum, parts, [sizes[at] for at in used], numbers)


def _agree(
    cluster: Cluster, encoded: list[Remote[Encoded]], names: list[str]
) -> tuple[Schema, list[Survey]]:
    surveys, found, agreement = [cluster.submit(survey.survey, e) for e in encoded], [], None
    for name, own in zip(names, _fetch_each(cluster, surveys, names), strict=True):
        with _blaming(name):
            if own.schema and agreement:
                agreement.add(own.schema, own.blank)
            elif own.schema:
                agreement = Agreement(own.schema, own.blank)
        found.append(own._replace(schema=None))
    if agreement is None:
        raise DataError("the table has no rows to learn from, or every weight is zero")
    return agreement.schema, found


def _fetch_each(cluster: Cluster, remotes: list[Remote[T]], names: list[str]) -> Iterator[T]:
    for start in range(0, len(remotes), _SURVEYS_AT_ONCE):
        some = remotes[start : start + _SURVEYS_AT_ONCE]
        try:
            yield from cluster.fetch(some)
        except DASK_ERRORS:
            raise
        except Exception:
            for name, remote in zip(names[start:], some, strict=False):
                with _blaming(name):
                    cluster.fetch([remote])
            raise


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """The user's own code makes a partition, so it may fail in any way."""
    try:
        yield
    except DASK_ERRORS:
        raise
    except DataError as error:
        raise DataError(str(error) if name in str(error) else f"{name}: {error}") from None
    except HornbeamError:
        raise
    except Exception as error:
        raise DataError(f"{name} cannot be read: {error}") from error


def _scale(
    cluster: Cluster, encoded: list[Remote[Encoded]], found: list[Survey]
) -> tuple[float, Callable[[Floats], Floats] | None]:
    """The quantum, and what brings the weights to a mean of 1 just as on one machine."""
    n_rows, heaviest = sum(each.n_examples for each in found), max(each.heaviest for each in found)
    as_rows = count_as_rows(all(each.whole for each in found), heaviest, n_rows)
    if as_rows and heaviest == 1:
        return quantum_of(n_rows), None
    unit = 1.0 if as_rows else heaviest
    sums = cluster.fetch([cluster.submit(survey.exact_sum, e, heaviest=unit) for e in encoded])
    total = math.fsum(term for terms in sums for term in terms)
    if as_rows:
        return quantum_of(total), None
    return quantum_of(n_rows), partial(_rescaled, heaviest=heaviest, factor=n_rows / total)


def _rescaled(weights: Floats, heaviest: float, factor: float) -> Floats:
    return weights / heaviest * factor
