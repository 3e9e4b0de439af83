"""The `fit` command."""

import dataclasses
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from hornbeam.cli import options
from hornbeam.cli.inspect import describe, load_examples, point_out_giveaways
from hornbeam.cli.learners import LearnerOption, make_learner
from hornbeam.cli.terminal import check_output, notice, progress_line, require_one_file
from hornbeam.learn.catalogue import learner_class
from hornbeam.progress import part

if TYPE_CHECKING:
    from hornbeam.cli.cluster import Site
    from hornbeam.cluster.shards import Shards
    from hornbeam.evaluate.estimate import Estimate
    from hornbeam.learn.learner import Learner
    from hornbeam.model.base import Model
    from hornbeam.read.options import Reading
    from hornbeam.read.training import Roles

_Outcome: TypeAlias = tuple["Learner", "Model", "Estimate | None"]


@options.with_groups(
    roles=options.column_options,
    reading=options.layout_options,
    given=options.learner_options,
    site=options.cluster_options,
)
def fit(
    *,
    data: options.Files,
    learner: LearnerOption = None,
    out: Annotated[Path | None, typer.Option(help="Save the model to this file.")] = None,
    evaluate: Annotated[bool, typer.Option(help="Estimate the accuracy on new rows.")] = True,
    as_json: options.Json = False,
    roles: "Roles",
    reading: "Reading",
    given: dict[str, Any],
    site: "Site | None",
) -> None:
    """Learn a model from DATA and print it, with its accuracy on rows that it did not see."""
    from hornbeam.model.file import save
    from hornbeam.present.advice import missed_class_advice

    check_output(out, data)
    choose = partial(make_learner, learner, given)
    if site is None:
        chosen, model, found = _fit_here(data, reading, roles, choose, evaluate=evaluate)
    else:
        from hornbeam.cluster.files import read_shards
        from hornbeam.cluster.fitting import require_support

        require_support(learner_class(learner or "bct"))
        with site.open(data, out) as (cluster, files):
            shards = read_shards(cluster, files, reading, roles)
            chosen, model, found = _fit_shards(shards, choose, evaluate=evaluate)
    if out is not None:
        save(model, out)
    print(_as_json(model, found) if as_json else _in_words(model, found), flush=True)
    for note in model.notes:
        notice(note)
    if found and (advice := missed_class_advice(model, found, costs=chosen.takes("costs"))):
        notice(advice)
    if out is not None:
        notice(f"Saved the model to {out}.")


def _fit_here(
    data: Path,
    reading: "Reading",
    roles: "Roles",
    choose: Callable[..., "Learner"],
    *,
    evaluate: bool,
) -> _Outcome:
    from hornbeam.evaluate.estimate import estimate, fits_needed

    require_one_file(data)
    examples = load_examples(data, reading, roles)
    chosen = choose(regression=not examples.schema.classes)
    own_share = 1 / (1 + evaluate * fits_needed(examples))
    with progress_line("Fitting") as progress:
        model = chosen.fit(examples, part(progress, own_share)).model
        found = estimate(chosen, examples, part(progress, 1 - own_share)) if evaluate else None
    return chosen, model, found


def _fit_shards(shards: "Shards", choose: Callable[..., "Learner"], *, evaluate: bool) -> _Outcome:
    from hornbeam.cluster import fitting
    from hornbeam.cluster.files import giveaway_columns

    describe(shards, shards.n_rows)
    point_out_giveaways(giveaway_columns(shards))
    chosen, own_share = choose(regression=not shards.schema.classes), 1 / (1 + evaluate)
    with progress_line("Fitting") as progress:
        model = fitting.fit(chosen, shards, part(progress, own_share)).model
        rest = part(progress, 1 - own_share)
        return chosen, model, fitting.estimate(chosen, shards, rest) if evaluate else None


def _in_words(model: "Model", found: "Estimate | None") -> str:
    from hornbeam.evaluate.comparison import method_words
    from hornbeam.model.version_space import VersionSpace

    words = str(dataclasses.replace(model, notes=()))
    if found is None:
        return words
    method = method_words(found.folds, found.rows)
    if isinstance(model, VersionSpace):
        method += "; an undecided row is predicted negative"
    if model.schema.classes:
        score = f"Accuracy {found.score:.1%}, against a majority baseline of {found.baseline:.1%}"
    else:
        score = f"RMSE {found.score:.4g}, against a baseline of {found.baseline:.4g} for the mean"
    words = f"{words}\n\n{score} ({method})"
    if model.stakes.are_equal:
        return words
    cost, fixed = _costs(model, found)
    return (
        f"{words}\nCost {cost:.4g} a row, against {fixed:.4g} for a fixed answer. "
        "The model aims at low cost, not at accuracy."
    )


def _costs(model: "Model", found: "Estimate") -> tuple[float, float]:
    """The mean cost of a held-out row, and that of always giving the cheapest class."""
    confusion = found.confusion(len(model.classes))
    costs = model.stakes.expected_costs(confusion.T) / confusion.sum()
    return float(costs.trace()), float(costs.sum(axis=0).min())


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
        "recall": found and {str(each.label): each.recall for each in found.classes(model.schema)},
        "model": str(model),
    }
    if found and not model.stakes.are_equal:
        report["cost"], report["baseline_cost"] = _costs(model, found)
    return json.dumps(report, indent=1)
