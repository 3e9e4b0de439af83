"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hornbeam.cli import options
from hornbeam.cli.terminal import check_output, emit
from hornbeam.errors import OptionError

if TYPE_CHECKING:
    from hornbeam.read.options import Reading


@options.with_groups(reading=options.layout_options)
def report(
    *,
    model: options.ModelFile,
    data: Annotated[
        Path | None,
        typer.Argument(help="Rows with known answers, to judge the model by.", allow_dash=True),
    ] = None,
    out: options.Out = None,
    title: Annotated[str | None, typer.Option(help="The page's heading.")] = None,
    weight: Annotated[str | None, typer.Option(help="The column of the rows' weights.")] = None,
    reading: "Reading",
) -> None:
    """Write one HTML page about a saved model. It works offline, and holds no row of data."""
    from hornbeam.evaluate.labelled import evaluate_file
    from hornbeam.model.file import load
    from hornbeam.present.report import page

    if weight is not None and data is None:
        raise OptionError("--weight names a column of DATA, but there is no DATA")
    check_output(out, model, *filter(None, [data]))
    loaded = load(model)
    evaluation = None if data is None else evaluate_file(loaded, data, reading, weight)
    emit(out, [page(loaded, evaluation, title)])
