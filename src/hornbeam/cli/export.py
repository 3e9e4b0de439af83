"""The `export` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import hornbeam
from hornbeam.cli import options
from hornbeam.cli.terminal import check_output, emit, notice
from hornbeam.errors import HornbeamError, OptionError
from hornbeam.output import write_whole

if TYPE_CHECKING:
    from hornbeam.export.check import Runner
    from hornbeam.model.base import Model
    from hornbeam.read.options import Reading

_ROWS_SHOWN = 10
_Form = Literal["sql", "python", "onnx", "svg", "dot"]
_FORMS: dict[str, _Form] = {
    ".sql": "sql",
    ".py": "python",
    ".onnx": "onnx",
    ".svg": "svg",
    ".dot": "dot",
}


@options.with_groups(reading=options.layout_options)
def export(
    *,
    model: options.ModelFile,
    to: Annotated[
        _Form | None, typer.Option(help="The form; by default, as the name of --out ends.")
    ] = None,
    out: options.Out = None,
    table: Annotated[str, typer.Option(help="SQL: the table to select from.")] = "data",
    dialect: Annotated[
        str,
        typer.Option(help="SQL: duckdb, sqlite, postgres, mysql, bigquery, snowflake or spark."),
    ] = "duckdb",
    proba: Annotated[
        bool, typer.Option("--proba", help="SQL: add each class's probability.")
    ] = False,
    check: Annotated[
        Path | None, typer.Option(help="Run the export on these rows, and compare.")
    ] = None,
    reading: "Reading",
) -> None:
    """Write a saved model as SQL, Python, ONNX or a picture."""
    to = to or _FORMS.get(out.suffix.lower() if out else "")
    if to is None:
        raise typer.BadParameter(f"name one of {', '.join(_FORMS.values())}", param_hint="--to")
    check_output(out, model, *filter(None, [check]))
    if check and to in ("svg", "dot"):
        raise OptionError("--check applies to sql, python and onnx")
    if to == "onnx" and out is None and sys.stdout.isatty():
        raise OptionError("ONNX is binary: name a file with --out")
    loaded = hornbeam.load(model)
    if to == "sql":
        content = hornbeam.to_sql(loaded, table, dialect, proba=proba) + "\n"
    else:
        content = getattr(hornbeam, f"to_{to}")(loaded)
    data = content.encode() if isinstance(content, str) else content.SerializeToString()
    if check:
        _check(loaded, _runner(loaded, to, dialect, data), check, reading)
    if to != "onnx":
        emit(out, [content])
    elif out is None:
        sys.stdout.buffer.write(data)
    else:
        write_whole(out, [data])


def _runner(model: "Model", to: str, dialect: str, content: bytes) -> "Runner":
    from hornbeam.export import check

    if to == "sql":
        return check.sql_runner(model, dialect.lower())
    return (
        check.onnx_runner(model, content) if to == "onnx" else check.python_runner(content.decode())
    )


def _check(model: "Model", run: "Runner", data: Path, reading: "Reading") -> None:
    from hornbeam.export.check import differences

    n_rows = n_differing = 0
    for size, rows in differences(model, run, data, reading):
        for row, own, other in rows[: max(_ROWS_SHOWN - n_differing, 0)]:
            notice(f"Row {row}: the model says {own!r}, and the export {other!r}.")
        n_rows, n_differing = n_rows + size, n_differing + len(rows)
    if n_differing:
        raise HornbeamError(f"the export differs on {n_differing:,} of {n_rows:,} rows")
    notice(f"The export agrees with the model on every row: {n_rows:,}.")
