"""Reads a training table from many files as if they were one. No step needs all the rows.

Each file gives an `Outline`, and those decide how cells are typed. Each typed piece gives a
`Census`, and those decide on spellings and classes.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from hornbeam.arrays import Floats
from hornbeam.data.table import listing
from hornbeam.errors import DataError
from hornbeam.read import roles
from hornbeam.read.census import Census, Settled
from hornbeam.read.columns import Agreed
from hornbeam.read.files import read_sheet
from hornbeam.read.labels import as_classes
from hornbeam.read.options import Reading, Sheet
from hornbeam.read.parquet import read_parquet
from hornbeam.read.pieces import Piece
from hornbeam.read.source import opened
from hornbeam.read.survey import Clue, agree, survey
from hornbeam.read.training import Plan, Roles, TrainingFile, plan_for

TOP_ROWS = 100_000  # of the table, to tell identifiers by


class Outline(NamedTuple):
    file: Piece
    names: list[str]
    plan: Plan
    clues: dict[str, Clue] | None  # None for Parquet, which has its own types
    n_rows: int


class TypedPiece(NamedTuple):
    piece: Piece
    found: TrainingFile
    notices: list[str]


def outline(piece: Piece, reading: Reading, given: Roles) -> Outline:
    """Of a whole file. Its notices wait for `type_piece`."""
    reading = given.applied_to(replace(reading, notify=_unsaid))
    with piece.blamed():
        sheet = _sheet(piece._replace(rows=piece.rows and range(0)), reading, given)
        plan = plan_for(sheet, reading, given)
        clues = None if sheet.typed else survey(sheet, plan.typing(reading))
    return Outline(piece, sheet.cells.columns, plan, clues, sheet.cells.height)


def agreement(outlines: Sequence[Outline], reading: Reading, given: Roles) -> dict[str, Agreed]:
    first, reading = outlines[0], given.applied_to(reading)
    for other in outlines[1:]:
        _refuse_unlike(first, other)
    if first.clues is not None:
        return agree({str(each.file): each.clues or {} for each in outlines}, reading)
    folders = pl.DataFrame([each.file.folders for each in outlines], infer_schema_length=None)
    if folders.is_empty():
        return {}
    as_text = set(first.plan.typing(reading).categorical).intersection(folders.columns)
    clues = survey(
        Sheet(folders.cast(pl.String)), replace(reading, categorical=as_text, numeric=())
    )
    return agree({"the folders' names": clues}, reading)


def type_piece(
    piece: Piece, reading: Reading, given: Roles, agreed: Mapping[str, Agreed]
) -> TypedPiece:
    """Spellings stay apart, since the commonest in this piece need not be so in all."""
    notices: list[str] = []
    reading = replace(given.applied_to(reading), notify=notices.append, merge_spellings=False)
    as_text = [n for n, each in agreed.items() if each.kind == "text" and n not in given.numeric]
    with piece.blamed():
        sheet = _sheet(piece, replace(reading, categorical=[*reading.categorical, *as_text]), given)
        found = plan_for(sheet, reading, given).typed(sheet, reading, agreed)
    labels = replace(sheet, cells=sheet.cells.get_column(found.target).to_frame())
    return TypedPiece(piece, replace(found, typed=found.typed._replace(sheet=labels)), notices)


def top_rows(typed: TypedPiece, n_rows: int) -> dict[str, pl.Series]:
    table = typed.found.typed.table.head(n_rows)
    return {name: table.get_column(name).alias("") for name in typed.found.features}


def identifiers(tops: Sequence[dict[str, pl.Series]]) -> dict[str, str | None]:
    """For each column, why it only names the rows, if it does."""
    reasons: dict[str, str | None] = dict.fromkeys(tops[0])
    for name in reasons:
        parts = [top[name] for top in tops if top[name].count()]
        if all(part.dtype in (pl.String, pl.Categorical) for part in parts):
            parts = [part.cast(pl.String) for part in parts]
        elif not all(part.dtype.is_numeric() for part in parts):
            continue
        if parts:
            column = pl.concat([part.to_frame() for part in parts], how="vertical_relaxed")
            reasons[name] = roles.why_identifier(column.to_series().alias(name))
    return reasons


def take_census(typed: TypedPiece, features: Sequence[str], merge_spellings: bool) -> Census:
    return Census.of(
        str(typed.piece), typed.found, features, Counter(typed.notices), merge_spellings
    )


def training_rows(typed: TypedPiece, settled: Settled) -> tuple[Any, pl.Series, Floats | None]:
    """What `gather_examples` takes."""
    found, known = typed.found, settled.labels
    table = {
        column.name: column.alias("").replace(settled.variants[column.name])
        if column.name in settled.variants and column.dtype == pl.String
        else column
        for column in found.typed.table
    }
    found = replace(found, typed=found.typed._replace(table=pl.DataFrame(table)))
    labels = found.labels(regression=True)
    if not settled.regression:  # after all the table's labels, so that each piece spells alike
        both = pl.concat([known, Census.labels_of(found)], how="vertical_relaxed")
        labels = as_classes(both["target"], both.get_column("text", default=None))[len(known) :]
    with typed.piece.blamed():
        return found.rows(settled.features, labels)


def _sheet(piece: Piece, reading: Reading, given: Roles) -> Sheet:
    with opened(piece) as source:
        if piece.rows is None:
            return piece.completed(read_sheet(source, reading, given.target_among))
        cells = read_parquet(source.plain_file or source.read(), piece.rows)
        return piece.completed(Sheet(cells, typed=True))


def _refuse_unlike(first: Outline, other: Outline) -> None:
    if (first.clues is None) != (other.clues is None):
        raise DataError(f"{other.file} and {first.file} must both be Parquet, or both be text.")
    for verb, own, rest in (("lacks", first, other), ("also has", other, first)):
        if odd := [name for name in own.names if name not in set(rest.names)]:
            raise DataError(
                f"{other.file}: its columns differ from those of {first.file}: it {verb} "
                f"{listing(odd)}"
            )
    if first.plan.target != other.plan.target:
        raise DataError(
            f"{other.file}: its last column is not that of {first.file}. Give --target."
        )


def _unsaid(message: str) -> None:
    pass
