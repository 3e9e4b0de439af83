"""The commands that use a saved model."""

from typing import TYPE_CHECKING, Annotated

import typer

from hornbeam.cli import options
from hornbeam.cli.reports import json_text
from hornbeam.cli.terminal import check_output, emit, require_one_file

if TYPE_CHECKING:
    from hornbeam.cli.cluster import Site
    from hornbeam.model.base import Model
    from hornbeam.read.options import Reading


def show(
    model: options.ModelFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
    rules: Annotated[bool, typer.Option("--rules", help="Print a tree as rules.")] = False,
) -> None:
    """Print a saved model in words."""
    from hornbeam.model.file import dumps, load

    found = load(model)
    if rules:
        print(_as_rules(found, as_json=as_json), flush=True)
    else:
        print(dumps(found).decode().rstrip() if as_json else found, flush=True)


def _as_rules(model: "Model", *, as_json: bool) -> str:
    from hornbeam.present.regions import Regions
    from hornbeam.present.rule_text import list_rules, to_rules

    if as_json:
        return json_text([rule._asdict() for rule in list_rules(Regions(model))])
    return to_rules(model)


@options.with_groups(reading=options.layout_options, site=options.cluster_options)
def predict(
    *,
    model: options.ModelFile,
    data: options.Files,
    out: options.Out = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    reasons: Annotated[bool, typer.Option("--reasons", help="Add each row's reason.")] = False,
    n_jobs: Annotated[int | None, typer.Option(help="Threads; by default, all cores.")] = None,
    reading: "Reading",
    site: "Site | None",
) -> None:
    """Write CSV with a prediction for each row of DATA, in order.

    A version space adds a status: yes or no if its members agree, and otherwise undecided.
    """
    from hornbeam.evaluate.predictions import predictions_csv
    from hornbeam.model.file import load

    check_output(out, model, data)
    found, why = load(model), None
    if reasons:
        from hornbeam.present.summaries import summariser

        why = summariser
    if site is None:
        require_one_file(data)
        own = why(found) if why else None
        emit(out, predictions_csv(found, data, reading, proba=proba, n_jobs=n_jobs, reasons=own))
        return
    from hornbeam.cluster.answers import predict_files

    with site.open(data, out) as (cluster, files):
        emit(out, predict_files(cluster, found, files, reading, proba=proba, reasons=why))
