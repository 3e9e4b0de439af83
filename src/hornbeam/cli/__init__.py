"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
import sys
import warnings
from typing import Annotated

import typer

import hornbeam
from hornbeam.cli.explain import explain
from hornbeam.cli.export import export
from hornbeam.cli.fit import fit
from hornbeam.cli.inspect import inspect
from hornbeam.cli.judge import compare, evaluate
from hornbeam.cli.report import report
from hornbeam.cli.terminal import notice
from hornbeam.cli.trace import trace
from hornbeam.cli.use import predict, show
from hornbeam.errors import HornbeamError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (fit, predict, show, inspect, evaluate, compare, explain, trace, report, export):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        print(f"hornbeam {hornbeam.__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Learn classifiers that people can read."""


def main() -> None:
    """Exits with 1 for input that cannot be used, 2 for a wrong command, and 130 for Ctrl-C."""
    gc.set_threshold(200_000)  # imports and compiling make many objects, and little garbage
    warnings.showwarning = lambda message, *_, **__: notice(f"Warning: {message}")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="hornbeam")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("there is not enough memory for this table")
    except HornbeamError as error:
        _fail(str(error))


def _fail(message: str) -> None:
    notice(f"Error: {message}")
    sys.exit(1)
