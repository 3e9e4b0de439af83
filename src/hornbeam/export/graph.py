"""Builds an ONNX graph, one operator at a time."""

from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

with suppress(ImportError):  # `from hornbeam import *` must work without the extra
    from onnx import helper, numpy_helper

FLOAT, INT, BOOL, DOUBLE = 1, 7, 9, 11  # TensorProto's codes


class Graph:
    def __init__(self, prefix: str, outer: "Graph | None" = None) -> None:
        self.prefix, self._numbers = prefix, count()
        self.nodes: list[Any] = []
        self.constants: list[Any] = outer.constants if outer else []

    @classmethod
    def beside(cls, inputs: list[str]) -> "Graph":
        """A graph whose own names are longer than those of its inputs."""
        return cls("hornbeam" + "_" * max(map(len, inputs)))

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

    def place(self, value: str, keys: dict[str, int], other: int) -> str:
        """For each string, its number in `keys`, or else `other`."""
        return self.op(
            "LabelEncoder",
            value,
            domain="ai.onnx.ml",
            keys_strings=list(keys),
            values_int64s=list(keys.values()),
            default_int64=other,
        )

    def position(self, value: str, keys: Any) -> str:
        """For each double, where it is among `keys`, or else their number."""
        listed = np.array([*keys, np.nan], np.float64)
        same = self.op(
            "Cast", self.op("Equal", self.op("Unsqueeze", value, [1]), listed), to=DOUBLE
        )
        scores = self.op("Add", same, (np.arange(len(listed)) == len(keys)) / 2)
        return self.op("ArgMax", scores, axis=1, keepdims=0)
