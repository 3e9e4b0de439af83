"""Measures and wraps text without a font: by widths that Arial and its likes do not exceed."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

SIZE, LINE = 12, 15
_BOLD = 1.14
_BREAKS = tuple(map(re.compile, (" (?=and )", "[,:] | (?=or )", "(?<![<=>]) ", " ", "[-_]")))
_EMS = {"iljtf.,:;'|!()[]{}/\\-Ir ": 0.34, "mwMW@%": 1.02, "<=>+~^": 0.6}


@cache
def _ems(char: str) -> float:
    if not char.isascii():
        wide = unicodedata.east_asian_width(char) in "WF"
        return 1.3 if wide else 0.75 if char.islower() else 1.05
    usual = 0.79 if char.isupper() or char == "&" else 0.57
    return next((ems for chars, ems in _EMS.items() if char in chars), usual)


def width(text: str, *, bold: bool = False) -> float:
    return SIZE * sum(map(_ems, text)) * (_BOLD if bold else 1)


def room_for(texts: Iterable[str], *, bold: bool = False) -> float:
    """The width of a cell that holds any of these."""
    return max(width(text, bold=bold) for text in texts) + 2 * SIZE


def wrap(text: str, room: float) -> list[str]:
    """Lines that, joined, are the text."""
    lines, start, used = [], 0, 0.0
    for at, char in enumerate(text):
        used += SIZE * _ems(char)
        while used > room and char != " " and at > start:
            stop = _break(text, start, at)
            lines.append(text[start:stop])
            start, used = stop, width(text[stop : at + 1])
    return [*lines, text[start:]] if text else []


def _break(text: str, start: int, limit: int) -> int:
    """Between clauses if the line is then not too short, or else between words, or anywhere."""
    for pattern in _BREAKS:
        found = (match.end() for match in pattern.finditer(text, start, limit + len("and ")))
        stop = max((end for end in found if end <= limit), default=start)
        if stop - start > (limit - start) // 4:
            return stop
    return limit
