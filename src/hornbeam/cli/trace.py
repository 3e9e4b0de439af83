"""The `trace` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hornbeam.cli import options
from hornbeam.cli.inspect import load_examples
from hornbeam.cli.learners import LearnerOption, make_learner
from hornbeam.cli.terminal import check_output, emit
from hornbeam.errors import HornbeamError, OptionError

if TYPE_CHECKING:
    from hornbeam.read.options import Reading
    from hornbeam.read.training import Roles


@options.with_groups(
    roles=options.column_options, reading=options.layout_options, given=options.learner_options
)
def trace(
    *,
    data: options.Data,
    learner: LearnerOption = None,
    max_steps: Annotated[int, typer.Option(help="The most steps of each kind.")] = 50,
    markdown: Annotated[bool, typer.Option("--markdown", help="Write Markdown.")] = False,
    as_json: options.Json = False,
    out: options.Out = None,
    lattice: Annotated[
        Path | None, typer.Option(help="Draw the version space in this SVG file.")
    ] = None,
    grid: Annotated[
        Path | None, typer.Option(help="Draw what a hypothesis accepts, in SVG.")
    ] = None,
    grid_column: Annotated[
        list[str] | None, typer.Option(help="One of the grid's two columns.")
    ] = None,
    roles: "Roles",
    reading: "Reading",
    given: dict[str, Any],
) -> None:
    """Learn from DATA, and show the work step by step."""
    from hornbeam.present.grid import grid_svg
    from hornbeam.present.lattice import lattice_svg
    from hornbeam.present.trace import record

    if markdown and as_json:
        raise OptionError("give --markdown or --json, not both")
    for path in (out, lattice, grid):
        check_output(path, data)
    examples = load_examples(data, reading, roles)
    chosen = make_learner(learner, given, regression=not examples.schema.classes)
    work, pictures = record(chosen, examples, max_steps), {}
    if lattice and work.model:
        pictures[lattice] = lattice_svg(work.model)
    if grid and work.model:
        pictures[grid] = grid_svg(work.model, grid_column)
    emit(
        out,
        [
            work.to_json() if as_json else work.to_markdown().rstrip() if markdown else str(work),
            "\n",
        ],
    )
    for path, picture in pictures.items():
        emit(path, [picture])
    if work.error:
        raise HornbeamError(work.error)
