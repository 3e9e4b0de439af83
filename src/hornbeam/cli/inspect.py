"""The `inspect` command, and its brief form for the commands that learn."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hornbeam.cli import options
from hornbeam.cli.terminal import notice
from hornbeam.text import aligned, printable

if TYPE_CHECKING:
    from hornbeam.cluster.shards import Shards
    from hornbeam.data.examples import Examples
    from hornbeam.read.options import Reading
    from hornbeam.read.training import Roles

_CLASSES_SHOWN = 12


@options.with_groups(roles=options.column_options, reading=options.layout_options)
def inspect(
    *, data: options.Data, as_json: options.Json = False, roles: "Roles", reading: "Reading"
) -> None:
    """Show how each column of DATA is read: its kind, gaps and values, and the classes."""
    from hornbeam.read.roles import giveaways
    from hornbeam.read.summary import summarise
    from hornbeam.read.training import read_training_file

    found = read_training_file(data, reading, roles)
    summary = summarise(found, roles.regression)
    print(json.dumps(summary, indent=1) if as_json else "\n".join(_lines(summary)), flush=True)
    if summary["classes"] and found.features and not found.weight:
        point_out_giveaways(giveaways(found.examples(regression=False, quiet=True)))


def load_examples(data: Path, reading: "Reading", roles: "Roles") -> "Examples":
    from hornbeam.read.roles import giveaways
    from hornbeam.read.training import read_training_file

    examples = read_training_file(data, reading, roles).examples(regression=roles.regression)
    n_gaps = sum(int((values != values).sum()) for values in examples.table.columns)
    describe(examples, examples.table.n_rows, f" Gaps: {n_gaps:,}. `inspect` says more.")
    point_out_giveaways(giveaways(examples))
    return examples


def describe(rows: "Examples | Shards", n_rows: int, more: str = "") -> None:
    kinds, classes = Counter(column.kind for column in rows.schema.columns), rows.schema.classes
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    notice(f"Rows: {n_rows:,}. Columns: {listed}.{more}")
    if classes:
        notice(_classes(dict(zip(classes, rows.class_totals().round(), strict=True))))


def point_out_giveaways(names: list[str]) -> None:
    for name in names[:5]:
        notice(
            f"Column {name!r} gives the target away. If it is not known beforehand, --ignore it."
        )


def _classes(counts: dict[Any, Any]) -> str:
    shown = [f"{label} ({int(count):,})" for label, count in list(counts.items())[:_CLASSES_SHOWN]]
    more = f" and {len(counts) - len(shown):,} more" if len(counts) > len(shown) else ""
    return f"Classes: {', '.join(shown)}{more}."


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    yield f"{summary['rows']:,} rows, {len(summary['columns']):,} columns"
    rows = [["column", "kind", "gaps", "role", "values"]]
    for column in summary["columns"]:
        values = " to ".join(column.get("range", ()))
        if "levels" in column:
            shown = [value[:24] for value in column["values"]]
            more = ["..."] * (column["levels"] > len(shown))
            values = f"{column['levels']:,}: {', '.join(shown + more)}"
        rows.append(
            [column["name"], column["kind"], f"{column['missing']:,}", column["role"], values]
        )
    yield from aligned(rows)
    if summary["classes"]:
        yield printable(_classes(summary["classes"]))
