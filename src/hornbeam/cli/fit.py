"""The `fit` command."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hornbeam.cli.terminal import check_output, notice, progress_line
from hornbeam.errors import OptionError
from hornbeam.progress import part

if TYPE_CHECKING:
    from hornbeam.evaluate.estimate import Estimate
    from hornbeam.learn.learner import Learner
    from hornbeam.model.base import Model


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def fit(
    data: Annotated[Path, typer.Argument(help="A CSV or Parquet file.", show_default=False)],
    target: Annotated[
        str | None, typer.Option(help="The column to predict; else the last.")
    ] = None,
    learner: Literal["cart", "c45", "id3"] = "cart",
    out: Annotated[Path | None, typer.Option(help="Save the model to this file.")] = None,
    categorical: Annotated[
        list[str] | None, typer.Option(help="A column of categories, or all. Can be repeated.")
    ] = None,
    regression: Annotated[
        bool | None,
        typer.Option("--regression/--classification", help="What a numeric target holds."),
    ] = None,
    evaluate: Annotated[bool, typer.Option(help="Estimate the accuracy on new rows.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Report as JSON.")] = False,
    prune: Annotated[
        bool | None, _option("Size", "--no-prune grows in full.", "--prune/--no-prune")
    ] = None,
    max_depth: Annotated[int | None, _option("Size", "The most tests on a path.")] = None,
    max_conditions: Annotated[int | None, _option("Size", "The most conditions in all.")] = None,
    min_samples_leaf: Annotated[str | None, _option("Size", "The least rows in a leaf.")] = None,
    class_weight: Annotated[
        str | None, _option("Mistakes", "balanced, or LABEL=WEIGHT,...")
    ] = None,
    costs: Annotated[
        str | None, _option("Mistakes", "TRUE:PREDICTED=COST,... Others cost 1.")
    ] = None,
    criterion: Annotated[str | None, _option("CART", "gini or entropy.")] = None,
    cv: Annotated[int | None, _option("CART", "Folds for choosing the size: 10.")] = None,
    sizing: Annotated[str | None, _option("CART", "auto, errors or log_loss.")] = None,
    standard_errors: Annotated[float | None, _option("CART", "More gives a smaller tree.")] = None,
    ccp_alpha: Annotated[float | None, _option("CART", "Prune as scikit-learn does.")] = None,
    max_leaf_nodes: Annotated[int | None, _option("CART", "Grow best first, to this size.")] = None,
    min_samples_split: Annotated[str | None, _option("CART", "The least rows to split.")] = None,
    max_features: Annotated[str | None, _option("CART", "Columns drawn at each node.")] = None,
    confidence: Annotated[str | None, _option("C4.5", "Lower prunes more: 0.25, or none.")] = None,
    subtree_raising: Annotated[bool | None, _option("C4.5", "On by default.")] = None,
    subsets: Annotated[bool | None, _option("C4.5", "Let values share a branch.")] = None,
    min_gain: Annotated[float | None, _option("ID3", "The least gain, in bits.")] = None,
    significance: Annotated[float | None, _option("ID3", "Chi-square level, as 0.01.")] = None,
    n_jobs: Annotated[int | None, typer.Option(help="Threads; by default, all cores.")] = None,
    random_state: Annotated[int | None, typer.Option(help="Seeds the folds.")] = None,
) -> None:
    """Learn a model from DATA and print it, with its accuracy on rows that it did not see."""
    given = {name: value for name, value in locals().items() if name not in _NOT_FOR_LEARNERS}
    from hornbeam.data.training_file import read_examples
    from hornbeam.evaluate.estimate import estimate, fits_needed
    from hornbeam.model.file import save

    check_output(out, data)
    examples = read_examples(
        data, target=target, categorical=categorical or [], regression=regression, notify=notice
    )
    chosen = _learner(learner, given, regression=not examples.schema.classes)
    own_share = 1 / (1 + evaluate * fits_needed(examples))
    with progress_line("Fitting") as progress:
        model = chosen.fit(examples, part(progress, own_share)).model
        found = estimate(chosen, examples, part(progress, 1 - own_share)) if evaluate else None
    if out is not None:
        save(model, out)
    print(_as_json(model, found) if as_json else _in_words(model, found), flush=True)
    for note in model.notes:
        notice(note)
    if out is not None:
        notice(f"Saved the model to {out}.")


_NOT_FOR_LEARNERS = (
    "data",
    "target",
    "learner",
    "out",
    "categorical",
    "regression",
    "evaluate",
    "as_json",
)


def _learner(name: str, given: dict[str, Any], *, regression: bool) -> "Learner":
    from hornbeam.learn.c45 import C45
    from hornbeam.learn.cart import CART
    from hornbeam.learn.id3 import ID3

    kind: type[Learner] = {"cart": CART, "c45": C45, "id3": ID3}[name]
    options = {key: _parsed(key, value) for key, value in given.items() if value is not None}
    for key in options:
        if key not in kind.__dataclass_fields__:
            raise OptionError(f"--{key.replace('_', '-')} does not apply to --learner {name}")
    if regression and kind is not CART:
        raise OptionError(f"--learner {name} predicts only classes: use --learner cart")
    if regression:
        options.setdefault("criterion", "squared_error")
    return kind(**options)


def _parsed(key: str, value: Any) -> Any:
    """Some options take a whole number, a share or a word, or a table."""
    if not isinstance(value, str) or value == "balanced":
        return value
    if key not in ("class_weight", "costs"):
        for number in (int, float):
            try:
                return number(value)
            except ValueError:
                continue
        return None if value == "none" else value
    try:
        return json.loads(value) if value.lstrip().startswith(("{", "[")) else _pairs(key, value)
    except ValueError:
        form = "TRUE:PREDICTED=COST" if key == "costs" else "LABEL=WEIGHT"
        option = key.replace("_", "-")
        raise OptionError(f"--{option} takes {form},... or JSON, not {value!r}") from None


def _pairs(key: str, text: str) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for pair in text.split(","):
        label, amount = pair.rsplit("=", 1)
        if key == "costs":
            true, predicted = label.split(":")
            table.setdefault(true.strip(), {})[predicted.strip()] = float(amount)
        else:
            table[label.strip()] = float(amount)
    return table


def _in_words(model: "Model", found: "Estimate | None") -> str:
    words = str(dataclasses.replace(model, notes=()))
    if found is None:
        return words
    method = f"{found.folds}-fold cross-validation"
    if found.folds == 1:
        method = f"a separate fit, on {found.rows:,} held-out rows"
    if model.schema.classes:
        score = f"Accuracy {found.score:.1%}, against a majority baseline of {found.baseline:.1%}"
    else:
        score = f"RMSE {found.score:.4g}, against a baseline of {found.baseline:.4g} for the mean"
    return f"{words}\n\n{score} ({method})"


def _as_json(model: "Model", found: "Estimate | None") -> str:
    report = {
        "learner": model.learner,
        "target": model.schema.target,
        "rows": round(model.n_rows),
        "conditions": model.n_conditions,
        "accuracy" if model.schema.classes else "rmse": found and found.score,
        "baseline": found and found.baseline,
        "folds": found and found.folds,
        "held_out_rows": found and found.rows,
        "model": str(model),
    }
    return json.dumps(report, indent=1)
