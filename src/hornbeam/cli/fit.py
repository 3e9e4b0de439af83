"""The `fit` command."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hornbeam.cli.learners import LearnerName, make_learner
from hornbeam.cli.terminal import check_output, notice, progress_line
from hornbeam.progress import part

if TYPE_CHECKING:
    from hornbeam.evaluate.estimate import Estimate
    from hornbeam.model.base import Model


_SEARCH = "Search"
_CONCEPTS = "Find-S and Candidate-Elimination"


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def fit(
    data: Annotated[Path, typer.Argument(help="A CSV or Parquet file.", show_default=False)],
    target: Annotated[
        str | None, typer.Option(help="The column to predict; else the last.")
    ] = None,
    learner: Annotated[
        LearnerName | None, typer.Option(help="By default bct, or cart for a numeric target.")
    ] = None,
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
    cv: Annotated[int | None, _option("Size", "Folds for choosing it, in BCT and CART.")] = None,
    class_weight: Annotated[
        str | None, _option("Mistakes", "balanced, or LABEL=WEIGHT,...")
    ] = None,
    costs: Annotated[
        str | None, _option("Mistakes", "TRUE:PREDICTED=COST,... Others cost 1.")
    ] = None,
    max_selectors: Annotated[int | None, _option(_SEARCH, "The most in a test or rule.")] = None,
    star_size: Annotated[int | None, _option(_SEARCH, "The beam's width in BCT and CN2.")] = None,
    criterion: Annotated[
        str | None, _option(_SEARCH, "CART: gini, entropy. CN2: m-estimate, laplace, entropy.")
    ] = None,
    significance: Annotated[
        float | None, _option(_SEARCH, "A level, as 0.01, for ID3, CN2 or the plain form of BCT.")
    ] = None,
    ordered: Annotated[bool | None, _option("CN2", "A list of rules, or else a set.")] = None,
    value_sets: Annotated[bool | None, _option("CN2", "Let a selector name several.")] = None,
    maxstar: Annotated[int | None, _option("AQ", "The complexes kept in a star: 5.")] = None,
    lef: Annotated[str | None, _option("AQ", "The preference, as positives:0.1,selectors.")] = None,
    truncation: Annotated[float | None, _option("AQ", "A rule's least share of its class.")] = None,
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
    positive: Annotated[str | None, _option(_CONCEPTS, "The positive label.")] = None,
    domains: Annotated[
        list[str] | None, _option(_CONCEPTS, "COLUMN=VALUE,VALUE,... Can be repeated.")
    ] = None,
    n_jobs: Annotated[int | None, typer.Option(help="Threads; by default, all cores.")] = None,
    random_state: Annotated[int | None, typer.Option(help="Seeds folds and other draws.")] = None,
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
    chosen = make_learner(learner, given, regression=not examples.schema.classes)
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


def _in_words(model: "Model", found: "Estimate | None") -> str:
    from hornbeam.model.version_space import VersionSpace

    words = str(dataclasses.replace(model, notes=()))
    if found is None:
        return words
    method = f"{found.folds}-fold cross-validation"
    if found.folds == 1:
        method = f"a separate fit, on {found.rows:,} held-out rows"
    if isinstance(model, VersionSpace):
        method += "; an undecided row is predicted negative"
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
