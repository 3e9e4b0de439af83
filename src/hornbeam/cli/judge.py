"""The `evaluate` and `compare` commands."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hornbeam.cli import options
from hornbeam.cli.inspect import load_examples
from hornbeam.cli.learners import parsed_options
from hornbeam.cli.reports import json_text
from hornbeam.cli.terminal import progress_line, require_one_file
from hornbeam.errors import OptionError

if TYPE_CHECKING:
    from hornbeam.cli.cluster import Site
    from hornbeam.read.options import Reading
    from hornbeam.read.training import Roles


@options.with_groups(reading=options.layout_options, site=options.cluster_options)
def evaluate(
    *,
    model: options.ModelFile,
    data: options.Files,
    target: Annotated[
        str | None, typer.Option(help="The column of true answers; else as in training.")
    ] = None,
    weight: Annotated[str | None, typer.Option(help="The column of the rows' weights.")] = None,
    as_json: options.Json = False,
    reading: "Reading",
    site: "Site | None",
) -> None:
    """Judge a saved model on the rows of DATA: in all, by class, and by leaf or rule."""
    from msgspec.structs import replace

    from hornbeam.evaluate.labelled import evaluate_file
    from hornbeam.model.file import load
    from hornbeam.present.judgement import evaluation_lines

    judged = load(model)
    if target in judged.schema.names:
        raise OptionError(f"--target names {target!r}, which is a column that the model reads")
    if target is not None:
        judged = dataclasses.replace(judged, schema=replace(judged.schema, target=target))
    if site is None:
        require_one_file(data)
        found = evaluate_file(judged, data, reading, weight)
    else:
        from hornbeam.cluster.answers import evaluate_files

        with site.open(data) as (cluster, files):
            found = evaluate_files(cluster, judged, files, reading, weight)
    print(json_text(found) if as_json else "\n".join(evaluation_lines(judged, found)), flush=True)


@options.with_groups(
    roles=options.column_options, reading=options.layout_options, given=options.learner_options
)
def compare(
    *,
    data: options.Data,
    learner: Annotated[
        list[str] | None, typer.Option(help="Compare only these. Can be repeated.")
    ] = None,
    as_json: options.Json = False,
    roles: "Roles",
    reading: "Reading",
    given: dict[str, Any],
) -> None:
    """Try every learner that applies to DATA on the same folds: accuracy, size and time."""
    from hornbeam.evaluate.comparison import compare_learners

    examples = load_examples(data, reading, roles)
    with progress_line("Comparing") as progress:
        found = compare_learners(examples, learner, parsed_options(given), progress)
    print(json_text(found) if as_json else found, flush=True)
