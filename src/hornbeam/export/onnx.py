"""A model as an ONNX graph of ordinary operators, which test doubles, sets and gaps exactly."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import numpy as np

from hornbeam.arrays import Array
from hornbeam.data.schema import Column, Schema
from hornbeam.errors import HornbeamError
from hornbeam.export.forms import Form, Sum, lower
from hornbeam.export.graph import BOOL, DOUBLE, INT, Graph
from hornbeam.export.names import has_text, level_texts, unused
from hornbeam.export.program import Program, Step
from hornbeam.model.base import Model
from hornbeam.model.file import model_of, unwrap

with suppress(ImportError):  # `from hornbeam import *` must work without the extra
    from onnx import helper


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
    `prediction` and, for classes, `probabilities`. A pipeline's first steps are exported too."""
    if find_spec("onnx") is None:
        raise HornbeamError("ONNX needs Hornbeam's onnx extra, or: pip install onnx")
    transformers, last = unwrap(model)
    model = model_of(last)
    used, form = model.used_columns or [0], lower(model)
    graph, types, values = _start(transformers, model.schema, used)
    names = list(types)
    inputs = [helper.make_tensor_value_info(name, _type(types[name]), ["rows"]) for name in names]
    columns = [
        graph.op("Unsqueeze", _encoded(graph, value, model.schema.columns[at]), [1])
        for at, value in zip(used, values, strict=True)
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


def _start(
    transformers: list[Any], schema: Schema, used: list[int]
) -> tuple[Graph, dict[str, type], list[str]]:
    """A graph, the type of each of its inputs, and the value in it of each used column."""
    kinds = [input_type(column) for column in schema.columns]
    if transformers:
        from hornbeam.export.onnx_pipeline import prepare  # late: it brings SciPy

        return prepare(transformers, kinds, used)
    names = input_names(schema)
    return Graph.beside(names), dict(zip(names, kinds, strict=True)), [names[at] for at in used]


def _type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _encoded(graph: Graph, name: str, column: Column) -> str:
    """Doubles as the model encodes them: a level's place, or NaN for a gap or unseen value."""
    places = np.append(np.arange(len(column.levels), dtype=np.float64), np.nan)
    if input_type(column) is object:
        keys = {text: at for at, texts in enumerate(level_texts(column)) for text in texts}
        return graph.op("Gather", places, graph.place(name, keys, len(column.levels)))
    value = graph.op("Cast", name, to=DOUBLE)
    if not column.has_levels:
        return graph.op("Floor", value) if column.kind == "date" else value
    return graph.op("Gather", places, graph.position(value, column.levels))


def _walk(graph: Graph, program: Program, cells: str, used: list[int]) -> tuple[str, str]:
    """Take steps until every row is at an end. Returns the ends and weights, rows x starts."""
    table = dict(zip(Step._fields, map(np.array, zip(*program.steps, strict=True)), strict=True))
    table["column"] = np.searchsorted(used, table["column"])
    body = Graph(f"{graph.prefix}step", graph)
    turn, going, at, weight = (body.name() for _ in range(4))
    step = {field: body.op("Gather", values, at) for field, values in table.items()}
    value = body.op("GatherElements", cells, step["column"], axis=1)
    gap, no_set = body.op("IsNaN", value), body.op("Less", step["levels"], 0)
    level = body.op("Cast", body.op("Where", body.op("Or", gap, no_set), 0.0, value), to=INT)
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
            info(turn, INT, []),
            info(going, BOOL, []),
            info(at, INT, grid),
            info(weight, DOUBLE, grid),
        ],
        [info(more, BOOL, []), info(after, INT, grid), info(left, DOUBLE, grid)],
    )
    shape = graph.op("Concat", graph.op("Shape", cells, end=1), [len(program.starts)], axis=0)
    starts = [graph.op("Expand", first, shape) for first in (program.starts, [1.0])]
    ends, shares = graph.name(), graph.name()
    limits = [graph.constant(len(program.steps)), graph.constant(True)]
    graph.nodes.append(helper.make_node("Loop", [*limits, *starts], [ends, shares], body=loop))
    return ends, shares


def _outputs(
    graph: Graph, model: Model, form: Form, ends: str, shares: str
) -> dict[str, tuple[str, int, list[Any]]]:
    answers: Array = model.classes if model.schema.classes else model.verdicts
    if isinstance(form, Sum):
        met = graph.op("Cast", graph.op("Less", ends, len(form.terms)), to=DOUBLE)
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
        {"probabilities": (rates, DOUBLE, ["rows", len(model.classes)])} if rates else {}
    )


def _sum(graph: Graph, form: Sum, weights: str) -> str:
    vectors = np.array([vector for _, vector in form.terms])
    sums = graph.op("Add", graph.op("MatMul", weights, vectors), form.base)
    if form.otherwise is None:
        return sums
    matched = graph.op("Greater", graph.op("ReduceSum", weights, [1]), 0.0)
    return graph.op("Where", matched, sums, form.otherwise)
