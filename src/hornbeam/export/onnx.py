"""A model as an ONNX graph of ordinary operators, which test doubles, sets and gaps exactly."""

from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from typing import Any

import numpy as np

from hornbeam.arrays import Array
from hornbeam.data.schema import Column, Schema
from hornbeam.errors import HornbeamError
from hornbeam.export.forms import Form, Sum, lower
from hornbeam.export.names import has_text, level_texts, unused
from hornbeam.export.program import Program, Step
from hornbeam.model.base import Model
from hornbeam.model.file import model_of

with suppress(ImportError):  # `from hornbeam import *` must work without the extra
    from onnx import helper, numpy_helper

_INT, _BOOL, _DOUBLE = 7, 9, 11  # TensorProto's codes


def input_type(column: Column) -> type:
    """Strings, for text and codes too long for a double. Else floats, in which NaN is a gap."""
    if has_text(column) or any(type(n) is int and abs(n) >= 2**53 for n in column.levels):
        return object
    return np.float32 if column.kind == "number" and column.width == 32 else np.float64


def input_names(schema: Schema) -> list[str]:
    """To ONNX, an empty name means no input."""
    return [name or unused(name, schema.names) for name in schema.names]


def to_onnx(model: Any) -> Any:
    """An `onnx.ModelProto` with a vector of input for each column, under its name. Its outputs are
    `prediction` and, for classes, `probabilities`."""
    if find_spec("onnx") is None:
        raise HornbeamError("ONNX needs Hornbeam's onnx extra, or: pip install onnx")
    model = model_of(model)
    names = input_names(model.schema)
    graph = _Graph("hornbeam" + "_" * max(map(len, names)))
    inputs = [
        helper.make_tensor_value_info(name, _type(input_type(column)), ["rows"])
        for name, column in zip(names, model.schema.columns, strict=True)
    ]
    used, form = model.used_columns or [0], lower(model)
    columns = [
        graph.op("Unsqueeze", _encoded(graph, names[at], model.schema.columns[at]), [1])
        for at in used
    ]
    program = Program(model.schema, form, len(model.verdicts))
    ends, shares = _walk(graph, program, graph.op("Concat", *columns, axis=1), used)
    outputs = []
    for name, (value, kind, shape) in _outputs(graph, model, form, ends, shares).items():
        graph.nodes.append(helper.make_node("Identity", [value], [free := unused(name, names)]))
        outputs.append(helper.make_tensor_value_info(free, kind, shape))
    whole = helper.make_graph(graph.nodes, "hornbeam", inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 2)]
    return helper.make_model(whole, opset_imports=opsets, ir_version=8, producer_name="hornbeam")


def _type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class _Graph:
    def __init__(self, prefix: str, outer: "_Graph | None" = None) -> None:
        self.prefix, self._numbers = prefix, count()
        self.nodes: list[Any] = []
        self.constants: list[Any] = outer.constants if outer else []

    def name(self) -> str:
        return f"{self.prefix}{next(self._numbers)}"

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of a value, or else a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [name := self.name()], **attributes))
        return name

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), name := self.name()))
        return name


def _encoded(graph: _Graph, name: str, column: Column) -> str:
    """Doubles as the model encodes them: a level's place, or NaN for a gap or unseen value."""
    places = np.append(np.arange(len(column.levels), dtype=np.float64), np.nan)
    if input_type(column) is object:
        keys = {text: at for at, texts in enumerate(level_texts(column)) for text in texts}
        found = graph.op(
            "LabelEncoder",
            name,
            domain="ai.onnx.ml",
            keys_strings=list(keys),
            values_int64s=list(keys.values()),
            default_int64=len(column.levels),
        )
        return graph.op("Gather", places, found)
    value = graph.op("Cast", name, to=_DOUBLE)
    if not column.has_levels:
        return graph.op("Floor", value) if column.kind == "date" else value
    same = graph.op(
        "Equal", graph.op("Unsqueeze", value, [1]), np.array([*column.levels, np.nan], np.float64)
    )
    scores = graph.op("Add", graph.op("Cast", same, to=_DOUBLE), np.isnan(places) / 2)
    return graph.op("Gather", places, graph.op("ArgMax", scores, axis=1, keepdims=0))


def _walk(graph: _Graph, program: Program, cells: str, used: list[int]) -> tuple[str, str]:
    """Take steps until every row is at an end. Returns the ends and weights, rows x starts."""
    table = dict(zip(Step._fields, map(np.array, zip(*program.steps, strict=True)), strict=True))
    table["column"] = np.searchsorted(used, table["column"])
    body = _Graph(f"{graph.prefix}step", graph)
    turn, going, at, weight = (body.name() for _ in range(4))
    step = {field: body.op("Gather", values, at) for field, values in table.items()}
    value = body.op("GatherElements", cells, step["column"], axis=1)
    gap, no_set = body.op("IsNaN", value), body.op("Less", step["levels"], 0)
    level = body.op("Cast", body.op("Where", body.op("Or", gap, no_set), 0.0, value), to=_INT)
    member = body.op(
        "Gather", program.levels, body.op("Add", body.op("Max", step["levels"], 0), level)
    )
    within = body.op(
        "And",
        body.op("GreaterOrEqual", value, step["low"]),
        body.op("LessOrEqual", value, step["high"]),
    )
    passes = body.op(
        "Or",
        body.op("And", member, within),
        body.op("And", gap, body.op("Greater", step["share"], 0.0)),
    )
    after = body.op("Where", passes, step["passed"], step["failed"])
    left = body.op("Mul", weight, body.op("Where", gap, step["share"], 1.0))
    more = body.op("GreaterOrEqual", body.op("ReduceMax", after, keepdims=0), program.n_ends)
    info = helper.make_tensor_value_info
    grid: list[Any] = ["rows", len(program.starts)]
    loop = helper.make_graph(
        body.nodes,
        "step",
        [
            info(turn, _INT, []),
            info(going, _BOOL, []),
            info(at, _INT, grid),
            info(weight, _DOUBLE, grid),
        ],
        [info(more, _BOOL, []), info(after, _INT, grid), info(left, _DOUBLE, grid)],
    )
    shape = graph.op("Concat", graph.op("Shape", cells, end=1), [len(program.starts)], axis=0)
    starts = [graph.op("Expand", first, shape) for first in (program.starts, [1.0])]
    ends, shares = graph.name(), graph.name()
    limits = [graph.constant(len(program.steps)), graph.constant(True)]
    graph.nodes.append(helper.make_node("Loop", [*limits, *starts], [ends, shares], body=loop))
    return ends, shares


def _outputs(
    graph: _Graph, model: Model, form: Form, ends: str, shares: str
) -> dict[str, tuple[str, int, list[Any]]]:
    answers: Array = model.classes if model.schema.classes else model.verdicts
    if isinstance(form, Sum):
        met = graph.op("Cast", graph.op("Less", ends, len(form.terms)), to=_DOUBLE)
        weights = graph.op("Mul", shares, met)
        sums = _sum(graph, form, weights)
        rates = graph.op("Div", sums, graph.op("ReduceSum", sums, [1]))
        chosen = graph.op("ArgMin", _sum(graph, form.costs(model), weights), axis=1, keepdims=0)
    else:
        chosen = graph.op("Squeeze", ends, [1])
        rates = graph.op("Gather", model.rates, chosen) if model.gives_rates else ""
        answers = answers[model.verdicts] if model.schema.classes else answers
    answers = np.array(list(map(str, answers)), object) if answers.dtype == object else answers
    outputs = {"prediction": (graph.op("Gather", answers, chosen), _type(answers.dtype), ["rows"])}
    return outputs | (
        {"probabilities": (rates, _DOUBLE, ["rows", len(model.classes)])} if rates else {}
    )


def _sum(graph: _Graph, form: Sum, weights: str) -> str:
    vectors = np.array([vector for _, vector in form.terms])
    sums = graph.op("Add", graph.op("MatMul", weights, vectors), form.base)
    if form.otherwise is None:
        return sums
    matched = graph.op("Greater", graph.op("ReduceSum", weights, [1]), 0.0)
    return graph.op("Where", matched, sums, form.otherwise)
