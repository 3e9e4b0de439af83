"""The commands that use a saved model."""

from typing import TYPE_CHECKING, Annotated

import typer

from hornbeam.cli import options
from hornbeam.cli.terminal import check_output, emit

if TYPE_CHECKING:
    from hornbeam.read.options import Reading


def show(
    model: options.ModelFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Print a saved model in words."""
    from hornbeam.model.file import dumps, load

    tree = load(model)
    print(dumps(tree).decode().rstrip() if as_json else tree, flush=True)


@options.with_groups(reading=options.layout_options)
def predict(
    *,
    model: options.ModelFile,
    data: options.Data,
    out: options.Out = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    n_jobs: Annotated[int | None, typer.Option(help="Threads; by default, all cores.")] = None,
    reading: "Reading",
) -> None:
    """Write CSV with a prediction for each row of DATA, in order.

    A version space adds a status: yes or no if its members agree, and otherwise undecided.
    """
    from hornbeam.evaluate.predictions import predictions_csv
    from hornbeam.model.file import load

    check_output(out, model, data)
    emit(out, predictions_csv(load(model), data, reading, proba=proba, n_jobs=n_jobs))
