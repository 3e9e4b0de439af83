"""An evaluation in words."""

from collections.abc import Iterator

from hornbeam.evaluate.scores import Evaluation
from hornbeam.model.base import Model
from hornbeam.model.conditions import as_text
from hornbeam.present.regions import Regions
from hornbeam.present.rule_text import part_words, prediction_words
from hornbeam.text import aligned, row_count

_MOST_PARTS = 30
_WIDEST_MATRIX = 12


def evaluation_lines(model: Model, found: Evaluation) -> Iterator[str]:
    yield f"Rows judged: {row_count(found.rows)}. Target: {as_text(found.target)}."
    if found.unlabelled:
        yield f"Rows skipped because they have no label: {found.unlabelled:,}."
    if strangers := sum(found.unknown_labels):
        yield f"Rows with a label that the model never saw, all mistakes: {row_count(strangers)}."
    if found.looks_like_training:
        yield "These look like the training rows, so the figures flatter the model."
    yield ""
    yield from _class_lines(model, found) if found.classes else _error_lines(found)
    yield ""
    yield from _part_lines(model, found)


def _error_lines(found: Evaluation) -> Iterator[str]:
    yield f"RMSE {found.rmse:.4g}, against a baseline of {found.baseline:.4g} for the mean"
    yield f"Mean absolute error {found.mae:.4g}. R squared {_figure(found.r2, '.3f')}."


def _class_lines(model: Model, found: Evaluation) -> Iterator[str]:
    interval = " to ".join(f"{end:.1%}" for end in found.interval or ())
    yield (
        f"Accuracy {found.accuracy:.1%} (95% interval {interval}), against a majority baseline of "
        f"{found.baseline:.1%}"
    )
    yield f"AUC {_figure(found.auc, '.3f')}. Log loss {_figure(found.log_loss, '.3f')}."
    if not model.stakes.are_equal:
        yield f"Cost {found.cost:.4g} a row, against {found.baseline_cost:.4g} for a fixed answer."
    yield ""
    labels = [as_text(each.label) for each in found.classes]
    n_shown = len(labels) * (len(labels) <= _WIDEST_MATRIX)
    rows = [["true class", "rows", "recall", "precision", *(f"as {x}" for x in labels[:n_shown])]]
    for label, each, counts in zip(labels, found.classes, found.confusion, strict=True):
        rates = (_figure(rate, ".1%") for rate in (each.recall, each.precision))
        rows.append([label, row_count(each.rows), *rates, *map(row_count, counts[:n_shown])])
    if any(counts := found.unknown_labels):
        rows.append(
            ["(never seen)", row_count(sum(counts)), "-", "-", *map(row_count, counts[:n_shown])]
        )
    yield from aligned(rows)
    if not n_shown:
        yield "The confusion matrix is too wide to show: --json has it."


def _part_lines(model: Model, found: Evaluation) -> Iterator[str]:
    regions, parts = Regions(model), sorted(found.parts, key=lambda each: -each.rows)
    rows = [["predicts", "rows", *(("right", "lift") if found.classes else ("mean", "RMSE"))]]
    for each in parts[:_MOST_PARTS]:
        figures = [_figure(each.accuracy, ".1%"), _figure(each.lift, ".2f")]
        if not found.classes:
            figures = [_figure(each.mean, ".6g"), _figure(each.rmse, ".4g")]
        rows.append([prediction_words(each.prediction), row_count(each.rows), *figures])
    words = ["where", *(part_words(regions, each.part) for each in parts[:_MOST_PARTS])]
    yield from aligned([*row, text] for row, text in zip(rows, words, strict=True))
    if parts[_MOST_PARTS:]:
        yield f"and {len(parts) - _MOST_PARTS:,} more with fewer rows: --json has them all."


def _figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
