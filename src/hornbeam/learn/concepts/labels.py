"""Which label is the positive one, and what to call a class that has no rows yet."""

import math
from collections.abc import Sequence
from typing import Any

from hornbeam.data.columns import match_levels
from hornbeam.data.joining import united
from hornbeam.data.schema import Level
from hornbeam.data.table import listing
from hornbeam.errors import DataError, OptionError

_NEGATIVE_OF = {"yes": "no", "true": "false", "1": "0", "+": "-"}
_POSITIVE_OF = {no: yes for yes, no in _NEGATIVE_OF.items()} | {"-1": "1", "\N{MINUS SIGN}": "+"}
# Alone, these words might be names: x and y.
_ONLY_IN_PAIRS = {("n", "y"), ("f", "t"), ("negative", "positive")}


def two_classes(labels: Sequence[Level], positive: Any) -> tuple[tuple[Level, ...], int]:
    """Both classes, in order, and the position of the positive one."""
    if len(labels) > 2:
        raise DataError(
            f"Only binary classification is supported: a concept has two labels, not "
            f"{listing(labels)}. Relabel the rows as in the concept or not"
        )
    chosen = _obvious(labels) if positive is None else _named(labels, positive)
    classes = united(labels, [chosen])
    if len(classes) == 1:
        classes = united(classes, [_other_than(chosen)])
    return classes, classes.index(chosen)


def _obvious(labels: Sequence[Level]) -> Level:
    found = [label for label in labels if _word(label) in _NEGATIVE_OF]
    if len(found) == 1:
        return found[0]
    if tuple(sorted(map(_word, labels))) in _ONLY_IN_PAIRS:
        return max(labels, key=_word)
    if len(labels) == 1 and _word(labels[0]) in _POSITIVE_OF:
        return _spelt_like(labels[0], _POSITIVE_OF[_word(labels[0])])
    raise OptionError(
        f"which label is the positive one? The rows have {listing(labels)}: name it with "
        "positive=, or --positive on the command line"
    )


def _named(labels: Sequence[Level], positive: Level) -> Level:
    at = match_levels(labels, [positive])[0]
    if not math.isnan(at):
        return labels[int(at)]
    if len(labels) == 1 and _word(labels[0]) != _word(positive):  # there is no positive row yet
        if isinstance(labels[0], str):
            return str(positive)
        if _word(positive).lstrip("-").isdecimal() or _word(positive) in ("true", "false"):
            return _spelt_like(labels[0], _word(positive))
    raise OptionError(f"positive names {positive!r}, but the labels are {listing(labels)}")


def _other_than(positive: Level) -> Level:
    if _word(positive) in _NEGATIVE_OF:
        return _spelt_like(positive, _NEGATIVE_OF[_word(positive)])
    return f"not {positive}" if isinstance(positive, str) else type(positive)(not positive)


def _word(label: Level) -> str:
    return str(label).strip().lower().removesuffix(".0")


def _spelt_like(model: Level, word: str) -> Level:
    if isinstance(model, str):
        return word.upper() if model.isupper() else word.title() if model.istitle() else word
    return type(model)(int({"true": "1", "false": "0"}.get(word, word)))
