"""One HTML page about a model. It works offline, and holds aggregates only."""

from typing import Any

import numpy as np

from hornbeam.errors import OptionError
from hornbeam.evaluate.labelled import assess
from hornbeam.evaluate.scores import Evaluation
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.tree.layout import ENTROPY, SQUARED_ERROR
from hornbeam.model.conditions import as_text
from hornbeam.model.file import model_of
from hornbeam.model.tree import Tree
from hornbeam.present.case import Walker
from hornbeam.present.diagram import Diagram
from hornbeam.present.layout import GUTTER, RADIUS, Layout
from hornbeam.present.picture import drawing
from hornbeam.present.rendering import render
from hornbeam.present.sizes import size_chart

_LEAVES_AT_FIRST, _PARTS_LISTED, _COLUMNS_LISTED, _CLASSES_IN_MATRIX = 14, 25, 15, 40
_MISTAKES_LISTED = 20


def report(
    model: Any, X: Any = None, y: Any = None, sample_weight: Any = None, *, title: str | None = None
) -> str:
    """The page's text. It judges the model on `X` and `y`; without them it has training counts."""
    if (X is None) != (y is None) or (X is None and sample_weight is not None):
        raise OptionError("to judge the model, a report needs both X and y")
    return page(model, None if X is None else assess(model, X, y, sample_weight), title)


def page(fitted: Any, evaluation: Evaluation | None, title: str | None) -> str:
    model = model_of(fitted)
    diagram, walker = Diagram(model), Walker(model)
    parts = drawing(diagram)
    matrix = len(model.schema.classes) <= _CLASSES_IN_MATRIX
    return render(
        "report.html",
        **parts,
        title=title or f"Predicting {as_text(model.schema.target)}",
        model=model,
        is_tree=isinstance(model, Tree),
        folds=True,
        scores=evaluation,
        mistakes=None if matrix or not evaluation else _commonest_mistakes(evaluation),
        ends=_ends(diagram, evaluation),
        importances=_importances(fitted),
        n_columns_listed=_COLUMNS_LISTED,
        sizes=size_chart(getattr(fitted, "pruning_path_", None), model.n_conditions),
        fields=walker.fields(),
        model_data=walker.script_data(),
        drawing_data=_drawing_data(diagram, parts["layout"]),
    )


def _ends(diagram: Diagram, evaluation: Evaluation | None) -> list[dict[str, Any]]:
    """Every rule, or the leaves with most rows, each with the words that lead to it."""
    results = {each.part: each for each in evaluation.parts} if evaluation else {}
    ends = [(at, box, results.get(box.part)) for at, box in enumerate(diagram.boxes) if box.verdict]
    if isinstance(diagram.model, Tree):
        ends = sorted(ends, key=lambda end: -(end[2] or end[1]).rows)[:_PARTS_LISTED]
    return [
        {"way": map(diagram.words_alone, diagram.way_to(at)[-2::-1]), "box": box, "result": result}
        for at, box, result in ends
    ]


def _importances(fitted: Any) -> list[tuple[str, float]]:
    """An estimator knows its own measure of impurity. A model file does not."""
    model = model_of(fitted)
    shares = getattr(fitted, "feature_importances_", None)
    if shares is None:
        shares = Fitted(model, ENTROPY if model.schema.classes else SQUARED_ERROR).importances()
    order = np.argsort(-shares, kind="stable")
    return [(model.schema.names[at], float(shares[at])) for at in order if shares[at] > 0]


def _commonest_mistakes(evaluation: Evaluation) -> list[tuple[int, int]]:
    counts = np.array(evaluation.confusion)
    np.fill_diagonal(counts, 0)
    cells = np.argsort(-counts, axis=None, kind="stable")[:_MISTAKES_LISTED]
    return [divmod(int(cell), len(counts)) for cell in cells if counts.flat[cell]]


def _drawing_data(diagram: Diagram, layout: Layout) -> dict[str, Any]:
    """What the script needs to lay the picture out again."""
    lengths = ("x", "stretch", "outlet", "above", "below", "right")
    texts = ("part", "parent", "words", "verdict", "support")
    boxes = [
        {name: round(getattr(layout.shapes[at], name), 1) for name in lengths}
        | {name: getattr(box, name) for name in texts}
        | {"alone": diagram.words_alone(at)}
        for at, box in enumerate(diagram.boxes)
    ]
    folded = sorted(diagram.folded(_LEAVES_AT_FIRST))
    return {"boxes": boxes, "folded": folded, "gutter": GUTTER, "radius": RADIUS}
