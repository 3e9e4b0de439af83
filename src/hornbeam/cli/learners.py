"""From a learner's name and options, as they are typed, to the learner."""

import csv
import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hornbeam.errors import OptionError
from hornbeam.learn.catalogue import LearnerName, learner_class

if TYPE_CHECKING:
    from hornbeam.learn.learner import Learner

LearnerOption = Annotated[
    LearnerName | None,
    typer.Option(help="By default bct, or cart for a numeric target.", case_sensitive=False),
]


def make_learner(name: LearnerName | None, given: dict[str, Any], *, regression: bool) -> "Learner":
    name = name or ("cart" if regression else "bct")
    kind, options = learner_class(name), parsed_options(given)
    for key in options:
        if not kind.takes(key):
            raise OptionError(f"--{key.replace('_', '-')} does not apply to --learner {name}")
    if regression and name != "cart":
        raise OptionError(f"--learner {name} predicts only classes: use --learner cart")
    if regression:
        options.setdefault("criterion", "squared_error")
    return kind(**options)


def parsed_options(given: dict[str, Any]) -> dict[str, Any]:
    return {key: _parsed(key, value) for key, value in given.items() if value is not None}


def _parsed(key: str, value: Any) -> Any:
    """Some options take a whole number, a share or a word, or a table."""
    if key == "domains":
        return _domains(value)
    if not isinstance(value, str) or value == "balanced" or key == "positive":
        return value
    if key == "lef":
        stages = (stage.strip().partition(":") for stage in value.split(","))
        return [(name, _parsed("tolerance", slack or "0")) for name, _, slack in stages]
    if key not in ("class_weight", "costs"):
        for number in (int, float):
            try:
                return number(value)
            except ValueError:
                continue
        return None if value == "none" else value
    try:
        return json.loads(value) if value.lstrip().startswith(("{", "[")) else _pairs(key, value)
    except ValueError:
        form = "TRUE:PREDICTED=COST" if key == "costs" else "LABEL=WEIGHT"
        option = key.replace("_", "-")
        raise OptionError(f"--{option} takes {form},... or JSON, not {value!r}") from None


def _domains(declarations: list[str]) -> dict[str, list[str]]:
    """The values are a line of CSV, so one with a comma can be quoted."""
    domains: dict[str, list[str]] = {}
    for text in declarations:
        name, _, listed = text.partition("=")
        values = next(csv.reader(listed.splitlines(), skipinitialspace=True), [])
        if not values or not all(map(str.strip, values)):
            raise OptionError(f"--domains takes COLUMN=VALUE,VALUE,..., not {text!r}")
        domains.setdefault(name.strip(), []).extend(map(str.strip, values))
    return domains


def _pairs(key: str, text: str) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for pair in text.split(","):
        label, amount = pair.rsplit("=", 1)
        if key == "costs":
            true, predicted = label.split(":")
            table.setdefault(true.strip(), {})[predicted.strip()] = float(amount)
        else:
            table[label.strip()] = float(amount)
    return table
