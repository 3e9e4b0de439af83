"""The groups of options that several commands take. Each function turns its group into a value."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

from hornbeam.cli.terminal import notice
from hornbeam.errors import OptionError

if TYPE_CHECKING:
    from hornbeam.cli.cluster import Site
    from hornbeam.read.options import Reading
    from hornbeam.read.training import Roles

Command: TypeAlias = Callable[..., None]
Data = Annotated[
    Path,
    typer.Argument(
        help="A CSV, Parquet, Excel, ARFF, C4.5 or Orange file; - is standard input.",
        show_default=False,
        allow_dash=True,
    ),
]
Files = Annotated[
    Path,
    typer.Argument(
        help="A CSV, Parquet, Excel, ARFF, C4.5 or Orange file; - is standard input. On a cluster, "
        "also a folder or a quoted pattern of Parquet or CSV files.",
        show_default=False,
        allow_dash=True,
    ),
]
ModelFile = Annotated[Path, typer.Argument(help="A model saved by fit.", show_default=False)]
Out = Annotated[Path | None, typer.Option(help="Write to this file, not the screen.")]
Json = Annotated[bool, typer.Option("--json", help="Report as JSON.")]

_FILE, _COLUMNS, _SEARCH = "Reading the file", "Columns", "Search"
_CONCEPTS, _CLUSTER = "Find-S and Candidate-Elimination", "Dask cluster"


def with_groups(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command each group's options in place of the parameter of that name."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{option: given.pop(option) for option in members[name]})
            command(**given)

        parameters = [
            option.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for option in (members[name].values() if name in groups else [own])
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {option.name: option.annotation for option in parameters}
        return run

    return decorate


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def cluster_options(
    workers: Annotated[int | None, _option(_CLUSTER, "Start so many worker processes.")] = None,
    scheduler: Annotated[str | None, _option(_CLUSTER, "Join the one at this address.")] = None,
) -> "Site | None":
    if workers is None and scheduler is None:
        return None
    from hornbeam.cli.cluster import Site

    return Site(workers, scheduler)


def layout_options(
    header: Annotated[
        bool | None, _option(_FILE, "Whether the first line names the columns.")
    ] = None,
    sheet: Annotated[str | None, _option(_FILE, "A workbook's sheet, by name or number.")] = None,
    skip_lines: Annotated[int | None, _option(_FILE, "The lines above the header.")] = None,
    skip_row: Annotated[
        list[str] | None, _option(_FILE, "A row to drop, from 1; -1 is the last.")
    ] = None,
    pad_rows: Annotated[bool, _option(_FILE, "Fill short rows with gaps.", "--pad-rows")] = False,
    missing: Annotated[
        list[str] | None, _option(_FILE, "A word or number that means a gap.")
    ] = None,
    decimal: Annotated[Literal[".", ","] | None, _option(_FILE, "The decimal mark.")] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, _option(_FILE, "How to read 01/02/2024.")
    ] = None,
) -> "Reading":
    from hornbeam.read.options import Reading

    try:
        rows = [int(row) for row in skip_row if row != "none"] if skip_row else None
    except ValueError:
        raise OptionError("--skip-row takes the number of a row, or none") from None
    return Reading(
        header=header, sheet=sheet, skip_lines=skip_lines, skip_rows=rows, pad_rows=pad_rows,
        missing=missing or (), decimal=decimal, dates=dates, notify=functools.cache(notice),
    )  # fmt: skip


def column_options(
    target: Annotated[
        str | None, _option(_COLUMNS, "The column to predict; else the last.")
    ] = None,
    regression: Annotated[
        bool | None, _option(_COLUMNS, "What the target holds.", "--regression/--classification")
    ] = None,
    categorical: Annotated[
        list[str] | None, _option(_COLUMNS, "A column of categories, or all.")
    ] = None,
    numeric: Annotated[
        list[str] | None, _option(_COLUMNS, "A column whose words are gaps.")
    ] = None,
    ignore: Annotated[list[str] | None, _option(_COLUMNS, "A column to leave out.")] = None,
    keep: Annotated[list[str] | None, _option(_COLUMNS, "A column that is no identifier.")] = None,
    weight: Annotated[str | None, _option(_COLUMNS, "The column of the rows' weights.")] = None,
    merge_spellings: Annotated[bool, _option(_COLUMNS, "Take Yes and yes as one value.")] = True,
) -> "Roles":
    from hornbeam.read.training import Roles

    return Roles(
        target=target, regression=regression, categorical=categorical or (), numeric=numeric or (),
        ignore=ignore or (), keep=keep or (), weight=weight, merge_spellings=merge_spellings,
    )  # fmt: skip


def learner_options(
    prune: Annotated[
        bool | None, _option("Size", "--no-prune grows in full.", "--prune/--no-prune")
    ] = None,
    max_depth: Annotated[int | None, _option("Size", "The most tests on a path.")] = None,
    max_conditions: Annotated[int | None, _option("Size", "The most conditions in all.")] = None,
    min_samples_leaf: Annotated[str | None, _option("Size", "The least rows in a leaf.")] = None,
    cv: Annotated[int | None, _option("Size", "Folds for choosing it, in BCT and CART.")] = None,
    class_weight: Annotated[
        str | None, _option("Mistakes", "balanced, or LABEL=WEIGHT,...")
    ] = None,
    costs: Annotated[
        str | None, _option("Mistakes", "TRUE:PREDICTED=COST,... Others cost 1.")
    ] = None,
    max_selectors: Annotated[int | None, _option(_SEARCH, "The most in a test or rule.")] = None,
    star_size: Annotated[int | None, _option(_SEARCH, "The beam's width in BCT and CN2.")] = None,
    criterion: Annotated[
        str | None, _option(_SEARCH, "CART: gini, entropy. CN2: m-estimate, laplace, entropy.")
    ] = None,
    significance: Annotated[
        float | None, _option(_SEARCH, "A level, as 0.01, for ID3, CN2 or the plain form of BCT.")
    ] = None,
    ordered: Annotated[bool | None, _option("CN2", "A list of rules, or else a set.")] = None,
    value_sets: Annotated[bool | None, _option("CN2", "Let a selector name several.")] = None,
    maxstar: Annotated[int | None, _option("AQ", "The complexes kept in a star: 5.")] = None,
    lef: Annotated[str | None, _option("AQ", "The preference, as positives:0.1,selectors.")] = None,
    truncation: Annotated[float | None, _option("AQ", "A rule's least share of its class.")] = None,
    sizing: Annotated[str | None, _option("CART", "auto, errors or log_loss.")] = None,
    standard_errors: Annotated[float | None, _option("CART", "More gives a smaller tree.")] = None,
    ccp_alpha: Annotated[float | None, _option("CART", "Prune as scikit-learn does.")] = None,
    max_leaf_nodes: Annotated[int | None, _option("CART", "Grow best first, to this size.")] = None,
    min_samples_split: Annotated[str | None, _option("CART", "The least rows to split.")] = None,
    min_weight_fraction_leaf: Annotated[
        float | None, _option("CART", "A leaf's least share of the weight.")
    ] = None,
    min_impurity_decrease: Annotated[float | None, _option("CART", "A test's least gain.")] = None,
    max_features: Annotated[str | None, _option("CART", "Columns drawn at each node.")] = None,
    confidence: Annotated[str | None, _option("C4.5", "Lower prunes more: 0.25, or none.")] = None,
    subtree_raising: Annotated[bool | None, _option("C4.5", "On by default.")] = None,
    subsets: Annotated[bool | None, _option("C4.5", "Let values share a branch.")] = None,
    min_gain: Annotated[float | None, _option("ID3", "The least gain, in bits.")] = None,
    positive: Annotated[str | None, _option(_CONCEPTS, "The positive label.")] = None,
    domains: Annotated[
        list[str] | None, _option(_CONCEPTS, "COLUMN=VALUE,VALUE,... Can be repeated.")
    ] = None,
    n_jobs: Annotated[int | None, typer.Option(help="Threads; by default, all cores.")] = None,
    random_state: Annotated[int | None, typer.Option(help="Seeds folds and other draws.")] = None,
) -> dict[str, Any]:
    return dict(locals())
