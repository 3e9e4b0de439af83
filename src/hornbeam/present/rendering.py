"""Fills the templates. Everything that goes into one is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hornbeam.model.conditions import as_text
from hornbeam.model.outline import counted
from hornbeam.present.lettering import LINE, SIZE


def _figure(number: float | None) -> str:
    if number is None:
        return "n/a"
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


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
    "percent": lambda share: "n/a" if share is None else f"{share:.1%}",
    "figure": _figure,
    "as_text": as_text,
    "counted": counted,
}
_TEMPLATES.globals |= {"size": SIZE, "leading": LINE}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
