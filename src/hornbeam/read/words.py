"""Text cells: which are gaps, and which are one value spelt in several ways."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

import polars as pl

_ERRORS = r"#(n/a|div/0!|value!|ref!|name\?|num!|null!|spill!|calc!|getting_data)"
_GAP_AMONG_WORDS = rf"^(\?|nan|NaN|<NA>|\\N|(?i:{_ERRORS}))$"
# As spreadsheets in other languages spell them, and as LibreOffice and a narrow column do.
_OTHER_ERRORS = r"#[^ ]{2,12}[!?]|#n/?[vdb]|err:[0-9]{3}|#{3,}"
_NOTHING = r"\?|n[/.]?a\.?|[+-]?nan|nat|null|none|<na>|\\N|[-\u2013\u2014.]|--"
_GAP = f"(?i)^({_NOTHING}|{_ERRORS}|{_OTHER_ERRORS})$"


def is_gap(column: pl.Series) -> pl.Series:
    """Among numbers, dates and booleans. Among words, `NA` may be Namibia."""
    return column.str.contains(_GAP).fill_null(True)


def blanked(column: pl.Series, where: pl.Series) -> pl.Series:
    return column.set(where.fill_null(False), None) if where.any() else column


def shortened(column: pl.Series) -> pl.Series:
    """All of a column's values, for a pattern to search. Many repeats are quicker to drop first."""
    repeats = len(column) > 10_000 and column.head(2000).n_unique() < 1000
    return column.unique() if repeats else column


def without_gaps(column: pl.Series) -> pl.Series:
    return blanked(column, column.str.contains(_GAP_AMONG_WORDS))


def spelling_key(text: str) -> str:
    """Codes of one letter (m and M, or the genotypes Aa and aa) are told apart by their case."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text if len(set(text.casefold())) == 1 else text.casefold()


def variants(column: pl.Series) -> dict[str, str]:
    distinct = column.drop_nulls().unique()
    apart = len(set(map(spelling_key, distinct))) == len(distinct)
    if apart and (distinct.str.normalize("NFC") == distinct).all():  # the usual case, uncounted
        return {}
    return variants_among(spelling_counts(column))


def spelling_counts(column: pl.Series) -> Counter[str]:
    """In the order of the rows, which settles ties."""
    known = column.drop_nulls()
    return Counter(dict(zip(known.unique(maintain_order=True), known.unique_counts(), strict=True)))


def variants_among(counts: Counter[str]) -> dict[str, str]:
    """For each spelling that is not its value's commonest, that one. Accents are composed."""
    keys, usual = {text: spelling_key(text) for text in counts}, dict[str, str]()
    for text, _ in counts.most_common():
        usual.setdefault(keys[text], unicodedata.normalize("NFC", text))
    return {text: usual[key] for text, key in keys.items() if text != usual[key]}


def merge_notice(name: str, variants: dict[str, str]) -> str:
    pairs = ", ".join(f"{text!a} as {variants[text]!a}" for text in list(variants)[:3])
    return (
        f"Merged spellings in {name!r}: {pairs}{' and more' * (len(variants) > 3)}. "
        "--no-merge-spellings keeps them apart."
    )


def respellings(given: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Text that is not known as it stands, but is a spelling of just one known text."""
    strange = [text for text in given if text not in known]
    keys = {text: spelling_key(text) for text in known} if strange else {}
    counts = Counter(keys.values())
    alike = {key: text for text, key in keys.items() if counts[key] == 1}
    return {text: alike[key] for text in strange if (key := spelling_key(text)) in alike}
