"""The first steps of a pipeline in ONNX, in doubles, as scikit-learn works them out."""

from typing import Any

import numpy as np

from hornbeam.errors import HornbeamError
from hornbeam.export.graph import DOUBLE, FLOAT, Graph
from hornbeam.export.names import unused
from hornbeam.export.pipeline import Arithmetic, Clip, Fill, Lookup, Mark, Step, chains_of, is_gap


def prepare(
    transformers: list[Any], kinds: list[type], used: list[int]
) -> tuple[Graph, dict[str, type], list[str]]:
    """As `onnx._start`. `kinds` has the type of each column that the pipeline's last step gets."""
    names, chains = chains_of(transformers)
    if len(chains) != len(kinds):
        raise HornbeamError("the pipeline's first steps do not give the columns of its last")
    names = [name or unused(name, names) for name in names]
    pairs = zip(chains, kinds, strict=True)
    texts = {chain.source for chain, kind in pairs if chain.reads_text(kind is object)}
    graph, values = Graph.beside(names), []
    for at in used:
        value, text = names[chains[at].source], chains[at].source in texts
        for step in chains[at].steps:
            value, text = _apply(graph, step, value, text), text and isinstance(step, Fill)
        if text != (kinds[at] is object):
            name = names[chains[at].source]
            raise HornbeamError(f"the pipeline uses {name!r} both as text and as numbers")
        values.append(graph.op("Cast", value, to=FLOAT) if kinds[at] is np.float32 else value)
    sources = sorted({chain.source for chain in chains})
    return graph, {names[at]: object if at in texts else np.float64 for at in sources}, values


def _apply(graph: Graph, step: Step, value: str, text: bool) -> str:
    if isinstance(step, Arithmetic):
        return graph.op(step.operator, value, step.operand)
    if isinstance(step, Clip):  # by comparisons, which keep a gap in every runtime
        value = graph.op("Where", graph.op("Less", value, step.low), step.low, value)
        return graph.op("Where", graph.op("Greater", value, step.high), step.high, value)
    if isinstance(step, Lookup):
        return graph.op("Gather", step.values(), _find(graph, step.keys, value, text))
    found = graph.op("Equal", _find(graph, [step.missing], value, text), 0)
    if isinstance(step, Mark):
        return graph.op("Cast", found, to=DOUBLE)
    filling = np.array(str(step.value), object) if text else float(step.value)
    return graph.op("Where", found, filling, value)


def _find(graph: Graph, keys: list[Any], value: str, text: bool) -> str:
    """Each value's position among the keys, or their number. A gap is NaN, or the empty text."""
    gaps = [is_gap(key) for key in keys]
    gap = max(np.flatnonzero(gaps).tolist(), default=len(keys))
    if text:
        known = {str(key): at for at, key in enumerate(keys) if not gaps[at]}
        return graph.place(value, {"": gap} | known, len(keys))
    found = graph.position(value, [np.nan if gaps[at] else key for at, key in enumerate(keys)])
    return graph.op("Where", graph.op("IsNaN", value), gap, found)
