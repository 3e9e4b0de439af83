"""A learner's recorded work, for a terminal, Markdown, JSON or a notebook."""

import dataclasses
import html
import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from hornbeam.data.examples import Examples
from hornbeam.errors import HornbeamError, OptionError
from hornbeam.learn.learner import Learner
from hornbeam.learn.record import Recorder, Step, Value
from hornbeam.model.base import Model
from hornbeam.text import aligned, printable

MOST_STEPS = 50
_LONGEST_TEXT = 300


@dataclasses.dataclass(frozen=True, repr=False)
class Trace:
    """`str(trace)` is for a terminal. If the learner gave up, `error` says why."""

    steps: list[Step]
    omitted: dict[str, int]  # steps past the limit, by kind
    model: Model | None
    error: str | None = None

    def __str__(self) -> str:
        blocks = ["\n".join(map(printable, _text_lines(step))) for step in self.steps]
        return "\n\n".join([*blocks, *map(printable, self._remarks()), *self._result()])

    def __repr__(self) -> str:
        return f"<Trace of {len(self.steps)} steps>"

    def to_markdown(self) -> str:
        blocks = ["\n\n".join(_markdown_blocks(step)) for step in self.steps]
        model = ("\n".join(f"    {line}" for line in text.splitlines()) for text in self._result())
        ending = [f"### Result\n\n{text}" for text in model]
        return "\n\n".join([*blocks, *map(_escaped, self._remarks()), *ending]) + "\n"

    def to_json(self) -> str:
        steps = [_each_value(_finite, vars(step)) for step in self.steps]
        model = None if self.model is None else str(self.model)
        whole = {"steps": steps, "omitted": self.omitted, "model": model, "error": self.error}
        return json.dumps(whole, indent=1, ensure_ascii=True)

    def _repr_html_(self) -> str:
        parts = [part for step in self.steps for part in _html_blocks(step)]
        parts += [_tag("p", remark) for remark in self._remarks()]
        parts += [f"<pre>{html.escape(text)}</pre>" for text in self._result()]
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _remarks(self) -> Iterator[str]:
        for kind, count in self.omitted.items():
            yield f"Not shown: {count:,} more of the {kind} steps. max_steps sets the limit."
        if self.error is not None:
            yield self.error

    def _result(self) -> list[str]:
        return [] if self.model is None else [str(self.model)]


def record(learner: Learner, examples: Examples, max_steps: int = MOST_STEPS) -> Trace:
    if not isinstance(max_steps, int) or max_steps < 1:
        raise OptionError(f"max_steps must be a whole number, at least 1, not {max_steps!r}")
    recorder = Recorder(max_steps)
    model, failure = None, None
    try:
        model = learner.fit(examples, recorder=recorder).model
    except HornbeamError as error:
        if not recorder.steps:
            raise
        failure = str(error)
    steps = [Step(**_each_value(_clipped, vars(step))) for step in recorder.steps]
    return Trace(steps, recorder.omitted, model, failure)


def _each_value(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each_value(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_value(change, item) for item in value]
    return change(value)


def _clipped(value: Any) -> Any:
    """A row has a value for every column, and there may be thousands."""
    too_long = isinstance(value, str) and len(value) > _LONGEST_TEXT
    return f"{value[: _LONGEST_TEXT - 100]} ... {value[-95:]}" if too_long else value


def _finite(value: Any) -> Any:
    """JSON has no infinity."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _words(value: Value) -> str:
    if isinstance(value, list):
        return "; ".join(value) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if 0 < abs(value) < 1e-4:
            return f"{value:.2g}"
        return f"{value + 0.0:.4f}".removesuffix(".0000")
    return "" if value is None else str(value)


def _grid(step: Step) -> list[list[str]]:
    headings = list(dict.fromkeys(key for row in step.table for key in row))
    rows = [[_words(row.get(key)) for key in headings] for row in step.table]
    return [headings, *rows] if rows else []


def _text_lines(step: Step) -> Iterator[str]:
    yield step.title
    for key, value in step.facts.items():
        if isinstance(value, list) and len(_words(value)) > 80:
            yield from (f"  {key}:", *(f"    {item}" for item in value))
        else:
            yield f"  {key}: {_words(value)}"
    yield from (f"    {line}" for line in aligned(_grid(step)))
    if step.outcome:
        yield f"  {step.outcome}"


def _escaped(text: str) -> str:
    """Markdown that shows the text as it is."""
    marks = r"[\\`*\[\]|$~#!@]|<(?=\S)(?!=)|&(?=\S)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+>]"
    return re.sub(marks, r"\\\g<0>", printable(text))


def _markdown_blocks(step: Step) -> Iterator[str]:
    yield f"### {_escaped(step.title)}"
    if step.facts:
        yield "\n".join(f"- {_escaped(f'{k}: {_words(v)}')}" for k, v in step.facts.items())
    if grid := [list(map(_escaped, row)) for row in _grid(step)]:
        grid.insert(1, ["---"] * len(grid[0]))
        yield "\n".join(f"| {' | '.join(row)} |" for row in grid)
    if step.outcome:
        yield _escaped(step.outcome)


def _tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(printable(text))}</{name}>"


def _html_blocks(step: Step) -> Iterator[str]:
    yield _tag("h4", step.title)
    yield f"<ul>{''.join(_tag('li', f'{k}: {_words(v)}') for k, v in step.facts.items())}</ul>"
    rows = (
        f"<tr>{''.join(_tag('td' if at else 'th', cell) for cell in row)}</tr>"
        for at, row in enumerate(_grid(step))
    )
    yield f"<table>{''.join(rows)}</table>{_tag('p', step.outcome)}"
