"""The `explain` command."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hornbeam.cli import options
from hornbeam.cli.reports import json_text
from hornbeam.cli.terminal import emit
from hornbeam.errors import OptionError

if TYPE_CHECKING:
    from hornbeam.model.base import Model
    from hornbeam.present.reason import Reason
    from hornbeam.read.options import Reading


@options.with_groups(reading=options.layout_options)
def explain(
    *,
    model: options.ModelFile,
    data: options.Data,
    row: Annotated[int | None, typer.Option(help="Only this row, counted from 1.")] = None,
    as_json: options.Json = False,
    reading: "Reading",
) -> None:
    """Say why the model decides as it does for each row of DATA, and what would change that."""
    from hornbeam.model.file import load

    found = _numbered_reasons(load(model), data, reading, row)
    if not as_json:
        emit(None, (f"Row {number}: {reason}\n" for number, reason in found))
        return
    objects = (json_text({"row": number, **vars(reason)}) for number, reason in found)
    emit(None, _json_list(objects) if row is None else [*objects, "\n"])


def _numbered_reasons(
    model: "Model", data: Path, reading: "Reading", only: int | None
) -> Iterator[tuple[int, "Reason"]]:
    from hornbeam.evaluate.predictions import encoded_batches, features
    from hornbeam.present.reasons import Reasons

    n_before = 0
    for rows, table in encoded_batches(model, data, reading):
        if only is None:
            yield from enumerate(Reasons(model, features(model, rows), table), n_before + 1)
        elif n_before < only <= n_before + table.n_rows:
            yield only, Reasons(model, features(model, rows), table)[only - n_before - 1]
            return
        n_before += table.n_rows
    if only is not None:
        raise OptionError(f"--row must be from 1 to {n_before:,}, not {only}")


def _json_list(objects: Iterable[str]) -> Iterator[str]:
    for at, text in enumerate(objects):
        yield (",\n" if at else "[\n") + text
    yield "\n]\n"
