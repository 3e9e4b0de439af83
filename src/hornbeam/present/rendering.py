"""Fills the templates. Everything that goes into one is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hornbeam.model.conditions import as_text
from hornbeam.model.outline import counted

_TEMPLATES = Environment(
    loader=PackageLoader("hornbeam.present"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {
    "px": lambda length: f"{length:.1f}".removesuffix(".0"),
    "percent": lambda share: "n/a" if share is None or share != share else f"{share:.1%}",
    "figure": lambda number: "n/a" if number is None or number != number else f"{number:,.6g}",
    "as_text": as_text,
    "counted": counted,
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
