"""What colour stands for in a picture. Every leaf also says it in words."""

from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.model.base import Model
from hornbeam.model.conditions import as_text
from hornbeam.model.nodes import MEAN
from hornbeam.present.diagram import Box

# Okabe and Ito's colours, which the colour-blind can tell apart.
CLASSES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#333333")
BLUE, GREY = CLASSES[0], "#c5cad1"


class Slice(NamedTuple):
    colour: str
    start: float
    share: float


class Colours:
    """A colour for each class. With too many classes, blue is a box's own class and grey all the
    others. In regression, blue fills a box as far as its mean lies from the least to the most."""

    def __init__(self, model: Model) -> None:
        self._model, classes = model, model.schema.classes
        self._by_class = 0 < len(classes) <= len(CLASSES)
        if self._by_class:
            self.legend = list(zip(CLASSES, map(as_text, classes), strict=False))
        elif classes:
            self.legend = [(BLUE, "rows of the class predicted there"), (GREY, "other rows")]
        else:
            self._least, self._most = float(model.verdicts.min()), float(model.verdicts.max())
            span = f"from {self._least:.6g} (empty) to {self._most:.6g} (full)"
            self.legend = [(BLUE, f"the mean, {span}")]

    def of(self, box: Box) -> str:
        """The colour of the edge that leads to a box."""
        return CLASSES[self._model.verdicts[box.part]] if self._by_class else BLUE

    def slices(self, box: Box) -> list[Slice]:
        if box.rows == 0:
            return []
        if not self._by_class:
            return [Slice(BLUE, 0, self._filled(box))]
        shares: Floats = box.totals / box.rows
        starts = shares.cumsum() - shares
        return [Slice(CLASSES[at], starts[at], shares[at]) for at in np.flatnonzero(shares)]

    def _filled(self, box: Box) -> float:
        if not self._model.schema.classes:
            return float(box.totals[MEAN] - self._least) / (self._most - self._least or 1)
        own = box.totals[self._model.verdicts[box.part]] if box.verdict else box.totals.max()
        return float(own / box.rows)
