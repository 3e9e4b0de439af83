"""The model file: versioned JSON, with one line for each column, node and rule."""

import os
from typing import Annotated, Any, Literal

import msgspec

from hornbeam.data.schema import Column, Level, Schema, Spelling
from hornbeam.errors import HornbeamError, ModelError
from hornbeam.model.base import Model
from hornbeam.model.condition_file import require
from hornbeam.model.conjunction import Conjunction
from hornbeam.model.conjunction_file import (
    SavedConcept,
    SavedNegative,
    read_conjunction,
    write_conjunction,
)
from hornbeam.model.decision import Stakes
from hornbeam.model.rules import Rules
from hornbeam.model.rules_file import SavedRule, read_rules, write_rules
from hornbeam.model.tree import Tree
from hornbeam.model.tree_file import Count, SavedNode, read_nodes, write_nodes
from hornbeam.output import write_whole

VERSION = 1
MOST_BYTES = 256 << 20


class _Header(msgspec.Struct):
    format: Literal["hornbeam"]
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Saved(_Header, forbid_unknown_fields=True):
    learner: str
    target: str
    classes: tuple[Level, ...]
    stakes: Stakes
    notes: tuple[str, ...]
    named: bool
    columns: Annotated[tuple[Column, ...], msgspec.Meta(min_length=1)]
    spelling: Spelling | None = None
    smoothed: bool | None = None  # a tree has this and nodes
    nodes: list[SavedNode] | None = None
    ordered: bool | None = None  # rules have these three
    counts: list[Count] | None = None
    rules: list[SavedRule] | None = None
    concept: SavedConcept | None = None  # a conjunction has this and counts
    negatives: list[SavedNegative] | None = None  # and a version space these too


def unwrap(fitted: Any) -> tuple[list[Any], Any]:
    """The transformers and the last estimator, through any scikit-learn searches and pipelines."""
    if hasattr(fitted, "best_estimator_"):
        return unwrap(fitted.best_estimator_)
    if not hasattr(fitted, "named_steps"):
        return [], fitted
    *first, last = (step for _, step in fitted.steps)
    inner, last = unwrap(last)
    return [step for step in first if step not in (None, "passthrough")] + inner, last


def model_of(fitted: Any) -> Model:
    """Functions take a model, the estimator that holds one, or a search that found it."""
    transformers, fitted = unwrap(fitted)
    if transformers:
        raise HornbeamError(
            "only to_onnx takes a pipeline that transforms its columns. Give its last step, "
            "pipeline[-1], whose columns are those of pipeline[:-1].transform(X)"
        )
    model = getattr(fitted, "model_", fitted)
    if not isinstance(model, Model):
        raise HornbeamError(f"expected a model or a fitted estimator, not this {type(fitted)}")
    return model


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Save a model or a fitted estimator's model. The file is written whole or not at all."""
    content = dumps(model_of(model))
    if len(content) > MOST_BYTES:
        raise ModelError(f"a model file may have up to {MOST_BYTES:,} bytes: learn a smaller model")
    write_whole(path, [content])


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. The file is checked in full, and nothing in it is run."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size or MOST_BYTES  # a pipe has none
            require(
                size <= MOST_BYTES, f"it has more than {MOST_BYTES:,} bytes, which is the limit"
            )
            return loads(file.read(size))
    except ModelError as error:
        raise ModelError(f"{os.fspath(path)} is not a usable model: {error}") from None


def dumps(model: Model) -> bytes:
    schema, own = model.schema, {}
    if isinstance(model, Rules):
        own = write_rules(model)
    elif isinstance(model, Tree):
        own = {"smoothed": model.smoothed, "nodes": write_nodes(model)}
    elif isinstance(model, Conjunction):
        own = write_conjunction(model)
    saved = _Saved(
        format="hornbeam",
        version=VERSION,
        learner=model.learner,
        target=schema.target,
        classes=schema.classes,
        stakes=model.stakes,
        notes=model.notes,
        named=schema.named,
        columns=schema.columns,
        spelling=None if schema.spelling == Spelling() else schema.spelling,
        **own,
    )
    encode = msgspec.json.Encoder().encode
    parts = []
    for key, value in msgspec.structs.asdict(saved).items():
        if value is None:
            continue
        if key in ("columns", "nodes", "rules", "negatives"):
            parts.append(b'"%s": [\n  %s\n ]' % (key.encode(), b",\n  ".join(map(encode, value))))
        else:
            parts.append(b'"%s": %s' % (key.encode(), encode(value)))
    return b"{\n %s\n}\n" % b",\n ".join(parts)


def loads(content: bytes) -> Model:
    try:
        text = content.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Header).version
        require(version <= VERSION, f"its format version, {version}, needs a later Hornbeam")
        saved = msgspec.json.decode(text, type=_Saved)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ModelError(str(error)) from None
    schema = Schema(
        saved.columns, saved.named, saved.target, saved.classes, saved.spelling or Spelling()
    )
    _check_schema(schema)
    _check_stakes(saved.stakes, len(schema.classes))
    common: dict[str, Any] = {
        "learner": saved.learner,
        "schema": schema,
        "stakes": saved.stakes,
        "notes": saved.notes,
    }
    if saved.concept is not None:
        others = (saved.smoothed, saved.nodes, saved.ordered, saved.rules)
        require(all(part is None for part in others), "it mixes a concept with a tree or rules")
        return read_conjunction(common, saved.concept, saved.counts or [], saved.negatives)
    require(saved.negatives is None, "it has negatives, but no concept")
    if saved.rules is not None and saved.ordered is not None and saved.nodes is None:
        parts = read_rules(schema, saved.rules, saved.counts or [])
        return Rules(**common, **parts, ordered=saved.ordered)
    if saved.nodes is None or saved.smoothed is None or saved.rules is not None:
        raise ModelError("it is neither a whole tree nor whole rules")
    return Tree(
        **common, **read_nodes(schema, saved.nodes, saved.smoothed), smoothed=saved.smoothed
    )


def _check_schema(schema: Schema) -> None:
    require(len(set(schema.names)) == len(schema.names), "two columns have the same name")
    require(len(set(schema.classes)) == len(schema.classes), "a class is listed twice")
    require(len({type(label) is str for label in schema.classes}) < 2, "classes differ in type")
    for column in schema.columns:
        name, levels = column.name, column.levels
        require(len(set(levels)) == len(levels), f"column {name!r} lists a level twice")
        require(column.has_levels or not levels, f"column {name!r} cannot have levels")


def _check_stakes(stakes: Stakes, n_classes: int) -> None:
    rows = [] if stakes.class_weights is None else [stakes.class_weights]
    if stakes.costs is not None:
        require(len(stakes.costs) == n_classes, "the costs do not match the classes")
        rows += stakes.costs
    for row in rows:
        require(len(row) == n_classes, "the costs or class weights do not match the classes")
        require(all(0 <= cost <= 1e100 for cost in row), "a cost or class weight is out of range")
