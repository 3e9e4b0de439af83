"""The commands that use a saved model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hornbeam.cli.terminal import check_output
from hornbeam.output import write_whole
from hornbeam.text import printable

_Model = Annotated[Path, typer.Argument(help="A model saved by fit.", show_default=False)]


def show(
    model: _Model,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Print a saved model in words."""
    from hornbeam.model.file import dumps, load

    tree = load(model)
    print(dumps(tree).decode().rstrip() if as_json else tree, flush=True)


def predict(
    model: _Model,
    data: Annotated[Path, typer.Argument(help="A CSV or Parquet file.", show_default=False)],
    out: Annotated[Path | None, typer.Option(help="Write to this file, not the screen.")] = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    n_jobs: Annotated[int | None, typer.Option(help="Threads; by default, all cores.")] = None,
) -> None:
    """Write CSV with a prediction for each row of DATA, in order.

    A version space adds a status: yes or no if its members agree, and otherwise undecided.
    """
    from hornbeam.evaluate.predictions import predictions_csv
    from hornbeam.model.file import load

    check_output(out, model, data)
    content = predictions_csv(load(model), data, proba=proba, n_jobs=n_jobs)
    if out is not None:
        write_whole(out, content)
    elif sys.stdout.isatty():
        print(*map(printable, content.decode().splitlines()), sep="\n", flush=True)
    else:
        rest = memoryview(content)
        while rest:  # an unbuffered stream may take only a part
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
