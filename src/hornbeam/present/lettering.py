"""Measures and wraps text without a font: by widths that Arial and its likes do not exceed."""

import unicodedata
from functools import cache

SIZE, LINE = 12, 15
_BOLD = 1.14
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


def wrap(text: str, room: float) -> list[str]:
    """Lines that, joined, are the text. They break after a space, or else within a long word."""
    lines, start, space, used = [], 0, 0, 0.0
    for at, char in enumerate(text):
        used += SIZE * _ems(char)
        if char == " ":
            space = at + 1
        elif used > room and at > start:
            stop = space if space > start else at
            lines.append(text[start:stop])
            start, used = stop, width(text[stop : at + 1])
    return [*lines, text[start:]] if text else []
