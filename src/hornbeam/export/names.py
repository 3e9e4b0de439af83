"""The texts that stand for a column's levels, and names that clash with no others."""

import datetime as dt
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from hornbeam.data.columns import match_levels
from hornbeam.data.schema import Column, Level

_TYPED = re.compile(r"[-+.]?\d[-+\d. :TZe]*|[-+]?inf|true|false", re.IGNORECASE)


def has_text(column: Column) -> bool:
    return any(isinstance(level, str) for level in column.levels)


def may_be_typed(column: Column) -> bool:
    """Whether some level could arrive as a number, a boolean or a time."""
    return any(_TYPED.fullmatch(str(level)) for level in column.levels)


def level_texts(column: Column) -> list[list[str]]:
    """For each level, the usual texts that `predict` takes for it."""
    texts = list(dict.fromkeys(text for level in column.levels for text in _spellings(level)))
    found: list[list[str]] = [[] for _ in column.levels]
    for text, at in zip(texts, match_levels(column.levels, texts), strict=True):
        if at == at:
            found[int(at)].append(text)
    return found


def _spellings(level: Level) -> list[str]:
    text = str(level)
    if whole := re.fullmatch(r"(-?\d+)(\.0)?", text):
        return [text, whole[1], f"{whole[1]}.0"]
    if text.lower() in ("true", "false"):
        return [text, text.lower(), text.title()]
    if text[4:5] == text[7:8] == "-":
        with suppress(ValueError):
            moment = dt.datetime.fromisoformat(text)
            full = moment.isoformat(" ", "microseconds")
            return [text, str(moment), moment.isoformat(), full, full.rstrip("0").rstrip(".")]
    return [text]


def unused(name: str, taken: Iterable[str], key: Callable[[str], str] = str) -> str:
    """The name, with as many underscores as set it apart."""
    keys = set(map(key, taken))
    while not name or key(name) in keys:
        name += "_"
    return name
