"""From partitions to shards: one schema, and one scale of weights, for all."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import TypeVar

from hornbeam.arrays import Floats
from hornbeam.cluster import survey
from hornbeam.cluster.bundles import bundle_up
from hornbeam.cluster.frames import Part
from hornbeam.cluster.session import DASK_ERRORS, Cluster, Remote
from hornbeam.cluster.shards import Shards
from hornbeam.cluster.survey import Agreement, Encoded, Survey
from hornbeam.data.examples import count_as_rows, quantum_of
from hornbeam.data.schema import Schema
from hornbeam.data.table import Categorical
from hornbeam.errors import DataError, HornbeamError

T = TypeVar("T")

_SURVEYS_AT_ONCE = 16  # each may list a million levels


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
    encoded = cluster.map(encode, parts)
    parts.clear()
    return unite(cluster, encoded, names)


def unite(cluster: Cluster, encoded: list[Remote[Encoded]], names: list[str]) -> Shards:
    """`encoded` is emptied too."""
    schema, found = _agree(cluster, encoded, names)
    quantum, rescale = _scale(cluster, encoded, found)
    used = [at for at, each in enumerate(found) if each.n_examples]
    sizes, starts = [found[at].n_examples for at in used], [0, *accumulate(s.n_rows for s in found)]
    most, homes = cluster.room // (16 + 6 * len(schema.names)), cluster.homes(encoded)
    bundles = bundle_up(sizes, [homes[at] for at in used], cluster.threads, most)
    # Each shard is made where its bundle is to be, and later tasks follow their inputs there.
    workers = {used[at]: bundle.worker for bundle in bundles for at in bundle.shards}
    conform = partial(survey.conform, schema=schema, quantum=quantum, rescale=rescale)
    parts = [cluster.submit_to(workers[at], conform, [encoded[at]]) for at in used]
    encoded.clear()
    unit = all(each.whole and each.heaviest <= 1 for each in found)
    numbers, groups = [starts[at] for at in (*used, -1)], [bundle.shards for bundle in bundles]
    return Shards(cluster, schema, quantum, unit, parts, groups, sizes, numbers)


def _agree(
    cluster: Cluster, encoded: list[Remote[Encoded]], names: list[str]
) -> tuple[Schema, list[Survey]]:
    surveys, found, agreement = cluster.map(survey.survey, encoded), [], None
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
    sums = cluster.fetch(cluster.map(survey.exact_sum, encoded, heaviest=unit))
    total = math.fsum(term for terms in sums for term in terms)
    if as_rows:
        return quantum_of(total), None
    return quantum_of(n_rows), partial(_rescaled, heaviest=heaviest, factor=n_rows / total)


def _rescaled(weights: Floats, heaviest: float, factor: float) -> Floats:
    return weights / heaviest * factor
