"""The model file: versioned JSON, with one line for each column and each node."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from hornbeam.data.schema import Column, Level, Schema
from hornbeam.errors import HornbeamError, ModelError
from hornbeam.model.decision import Stakes
from hornbeam.model.tree import Tree
from hornbeam.model.tree_file import SavedNode, read_nodes, require, write_nodes
from hornbeam.output import write_whole

VERSION = 1


class _Header(msgspec.Struct):
    format: Literal["hornbeam"]
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Saved(_Header, forbid_unknown_fields=True):
    learner: str
    target: str
    classes: tuple[Level, ...]
    stakes: Stakes
    smoothed: bool
    notes: tuple[str, ...]
    named: bool
    columns: Annotated[tuple[Column, ...], msgspec.Meta(min_length=1)]
    nodes: list[SavedNode]


def model_of(fitted: Any) -> Tree:
    """Functions take a model or the estimator that holds one."""
    model = getattr(fitted, "model_", fitted)
    if not isinstance(model, Tree):
        raise HornbeamError(f"expected a model or a fitted estimator, not this {type(fitted)}")
    return model


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Save a model or a fitted estimator's model. The file is written whole or not at all."""
    write_whole(path, dumps(model_of(model)))


def load(path: str | os.PathLike[str]) -> Tree:
    """Open a saved model. The file is checked in full, and nothing in it is run."""
    try:
        return loads(Path(path).read_bytes())
    except ModelError as error:
        raise ModelError(f"{os.fspath(path)} is not a usable model: {error}") from None


def dumps(tree: Tree) -> bytes:
    schema = tree.schema
    saved = _Saved(
        format="hornbeam",
        version=VERSION,
        learner=tree.learner,
        target=schema.target,
        classes=schema.classes,
        stakes=tree.stakes,
        smoothed=tree.smoothed,
        notes=tree.notes,
        named=schema.named,
        columns=schema.columns,
        nodes=write_nodes(tree),
    )
    encode = msgspec.json.Encoder().encode
    parts = []
    for key, value in msgspec.structs.asdict(saved).items():
        if key in ("columns", "nodes"):
            parts.append(b'"%s": [\n  %s\n ]' % (key.encode(), b",\n  ".join(map(encode, value))))
        else:
            parts.append(b'"%s": %s' % (key.encode(), encode(value)))
    return b"{\n %s\n}\n" % b",\n ".join(parts)


def loads(content: bytes) -> Tree:
    try:
        text = content.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Header).version
        require(version <= VERSION, f"its format version, {version}, needs a later Hornbeam")
        saved = msgspec.json.decode(text, type=_Saved)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ModelError(str(error)) from None
    schema = Schema(saved.columns, saved.named, saved.target, saved.classes)
    _check_schema(schema)
    _check_stakes(saved.stakes, len(schema.classes))
    nodes, routes, totals = read_nodes(schema, saved.nodes, saved.smoothed)
    return Tree(
        saved.learner, schema, nodes, routes, totals, saved.stakes, saved.smoothed, saved.notes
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
