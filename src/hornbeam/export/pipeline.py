"""What the first steps of a scikit-learn pipeline do to each column, as a chain of plain steps.

Every supported transformer makes each of its outputs from one input, so a chain has one source.
"""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csc_array

from hornbeam.arrays import Floats
from hornbeam.errors import HornbeamError


class Arithmetic(NamedTuple):
    operator: str  # ONNX's name for it
    operand: float


class Clip(NamedTuple):
    low: float
    high: float


class Fill(NamedTuple):
    """Puts `value` in place of `missing`."""

    missing: Any
    value: Any


class Mark(NamedTuple):
    """Gives 1 for `missing`, and 0 for any other value."""

    missing: Any


class Lookup(NamedTuple):
    """Gives column `at` of `table`, which has a row for each key, and then one for all others.
    Without that last row, the others become gaps."""

    keys: list[Any]
    table: Any
    at: int

    def values(self) -> Floats:
        listed = self.table[:, [self.at]].toarray().ravel()
        return np.append(listed, np.full(len(self.keys) + 1 - len(listed), np.nan))


Step: TypeAlias = Arithmetic | Clip | Fill | Mark | Lookup


class Chain(NamedTuple):
    source: int
    steps: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> "Chain":
        return Chain(self.source, self.steps + steps)

    def reads_text(self, ends_in_text: bool) -> bool:
        for step in self.steps:
            if isinstance(step, Lookup):
                return any(isinstance(key, str) for key in step.keys)
            if not isinstance(step, Fill):
                return False
        return ends_in_text


def chains_of(transformers: list[Any]) -> tuple[list[str], list[Chain]]:
    """The names of the pipeline's columns, and a chain for each column that its last step gets."""
    first = transformers[0]
    if not hasattr(first, "n_features_in_"):
        raise _unsupported(first)
    names = getattr(first, "feature_names_in_", [f"x{at}" for at in range(first.n_features_in_)])
    return list(names), _in_turn(transformers, [Chain(at) for at in range(len(names))])


def _in_turn(transformers: list[Any], chains: list[Chain]) -> list[Chain]:
    for each in transformers:
        if each is None or each == "passthrough":
            continue
        kind = type(each)  # not a subclass, which may transform in its own way
        if not kind.__module__.startswith("sklearn.") or kind.__name__ not in _READERS:
            raise _unsupported(each)
        chains = _READERS[kind.__name__](each, chains)
    return chains


def _unsupported(transformer: Any, what: str = "") -> HornbeamError:
    return HornbeamError(
        f"to_onnx cannot export this pipeline's {type(transformer).__name__}{what}. Drop that "
        "step, or export pipeline[-1] and give it the output of pipeline[:-1].transform"
    )


def _side_by_side(transformer: Any, chains: list[Chain]) -> list[Chain]:
    if transformer.transformer_weights:
        raise _unsupported(transformer, " with transformer_weights")
    places = {name: at for at, name in enumerate(getattr(transformer, "feature_names_in_", ()))}
    outputs = []
    for _, part, columns in transformer.transformers_:
        chosen = [chains[at] for at in _positions(columns, places, len(chains))]
        if chosen and part != "drop":
            outputs += _in_turn([part], chosen)
    return outputs


def _positions(columns: Any, places: dict[str, int], n_columns: int) -> list[int]:
    if isinstance(columns, slice):  # one of names includes its end
        stop = places[columns.stop] + 1 if columns.stop in places else columns.stop
        return list(
            range(n_columns)[places.get(columns.start, columns.start) : stop : columns.step]
        )
    listed = np.atleast_1d(columns)
    if listed.dtype == bool:
        return list(np.flatnonzero(listed))
    return [places.get(column, column) for column in listed.tolist()]


def _identity(transformer: Any, chains: list[Chain]) -> list[Chain]:
    if transformer.func is not None:
        raise _unsupported(transformer)
    return chains


def _imputed(imputer: Any, chains: list[Chain]) -> list[Chain]:
    missing, values = imputer.missing_values, imputer.statistics_
    if getattr(imputer, "_fit_dtype", None) == np.float32:  # it finds and fills gaps at that width
        missing = missing if is_gap(missing) else float(np.float32(missing))
        values = values.astype(np.float32)
    filled = [
        chain.then(Fill(missing, value))
        for chain, value in zip(chains, values, strict=True)
        if value == value or imputer.keep_empty_features  # a column with no value is dropped
    ]
    marked = imputer.indicator_.features_ if imputer.add_indicator else ()
    return filled + [chains[at].then(Mark(missing)) for at in marked]


def _computed(chains: list[Chain], **operands: Any) -> list[Chain]:
    """Applies each operator in turn, with an operand for each chain, or None to skip it."""
    for operator, values in operands.items():
        if values is not None:
            pairs = zip(chains, np.broadcast_to(values, len(chains)), strict=True)
            chains = [chain.then(Arithmetic(operator, float(value))) for chain, value in pairs]
    return chains


def _standardised(scaler: Any, chains: list[Chain]) -> list[Chain]:
    return _computed(chains, Sub=scaler.mean_ if scaler.with_mean else None, Div=scaler.scale_)


def _ranged(scaler: Any, chains: list[Chain]) -> list[Chain]:
    chains = _computed(chains, Mul=scaler.scale_, Add=scaler.min_)
    clip = Clip(*map(float, scaler.feature_range))
    return [chain.then(clip) for chain in chains] if scaler.clip else chains


def _encoded(encoder: Any, chains: list[Chain]) -> list[Chain]:
    """The encoder is asked about every category, so none of its options needs code here."""
    outputs: dict[int, Chain] = {}
    for at, chain in enumerate(chains):
        keys = _keys(encoder, at, chain)
        table = _answers(encoder, at, keys)
        varies = (table.max(axis=0) != table.min(axis=0)).toarray().ravel()
        outputs |= {
            out: chain.then(Lookup(keys, table, out)) for out in np.flatnonzero(varies).tolist()
        }
    keys = encoder.categories_[0].tolist()
    same = table[[0] * (len(keys) + 1)]  # for the outputs that no column changes
    return [
        outputs.get(out) or chains[0].then(Lookup(keys, same, out)) for out in range(table.shape[1])
    ]


def _keys(encoder: Any, at: int, chain: Chain) -> list[Any]:
    """A column's categories, if a string or a double can tell them apart."""
    categories = encoder.categories_[at]
    keys: list[Any] = categories.tolist()
    if categories.dtype.kind in "mM" or not all(map(_is_plain, keys)):
        raise _unsupported(encoder, " of categories that are neither text nor doubles")
    if categories.dtype == np.float32 and any(isinstance(step, Arithmetic) for step in chain.steps):
        raise _unsupported(encoder, " of values that were scaled in float32")
    filled = any(isinstance(step, Fill) and is_gap(step.missing) for step in chain.steps)
    if filled and any(map(is_gap, keys)):
        raise HornbeamError(
            "the pipeline's imputer fills one kind of gap, None or NaN, and the rows have the "
            "other. ONNX has only one: set the imputer's missing_values to that of the rows"
        )
    return keys


def is_gap(key: Any) -> bool:
    """None, NaN, or pandas' NA, which cannot be compared."""
    return key is None or type(key).__name__ == "NAType" or bool(key != key)


def _is_plain(key: Any) -> bool:
    if isinstance(key, int | np.integer):
        return abs(int(key)) < 2**53
    return isinstance(key, str | float | np.floating | np.bool_) or is_gap(key)


def _answers(encoder: Any, at: int, keys: list[Any]) -> Any:
    """The outputs as one column takes each key, and then a new value, unless that is an error."""
    known = [key for key in keys if not is_gap(key)]
    texts = [key for key in known if isinstance(key, str)]
    new = max(texts, key=len) + "?" if texts else 2.0 * max(map(abs, known), default=0) + 1
    values = keys if getattr(encoder, "handle_unknown", None) == "error" else [*keys, new]
    rows = np.empty((len(values), len(encoder.categories_)), object)
    rows[:] = [each.tolist()[0] for each in encoder.categories_]
    rows[:, at] = values
    with warnings.catch_warnings(action="ignore"):  # of the new value, and the lack of names
        found = encoder.transform(rows)
    return csc_array(found if hasattr(found, "tocsc") else np.asarray(found, float))


_READERS: dict[str, Callable[[Any, list[Chain]], list[Chain]]] = {
    "Pipeline": lambda pipeline, chains: _in_turn([step for _, step in pipeline.steps], chains),
    "ColumnTransformer": _side_by_side,
    "FunctionTransformer": _identity,
    "SimpleImputer": _imputed,
    "StandardScaler": _standardised,
    "MinMaxScaler": _ranged,
    "RobustScaler": lambda scaler, chains: _computed(chains, Sub=scaler.center_, Div=scaler.scale_),
    "OneHotEncoder": _encoded,
    "OrdinalEncoder": _encoded,
    "TargetEncoder": _encoded,
}
