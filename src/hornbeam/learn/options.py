"""Checks on a learner's options, with messages that name the option."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.data.table import listing
from hornbeam.errors import OptionError


class Options:
    def _whole(
        self, name: str, *, least: int, most: float = math.inf, optional: bool = True
    ) -> None:
        value = getattr(self, name)
        if not ((optional and value is None) or (_is_whole(value) and least <= value <= most)):
            limit = f", at least {least}" if least >= 0 else ""
            limit += f" and at most {most}" if most < math.inf else ""
            raise OptionError(f"{name} must be a whole number{limit}, not {value!r}")

    def _number(self, name: str, low: float, high: float, *, optional: bool = False) -> None:
        value = getattr(self, name)
        if not (
            (optional and value is None)
            or (isinstance(value, Real) and low <= float(value) <= high)
        ):
            limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise OptionError(f"{name} must be a number {limits}, not {value!r}")

    def _rows(self, name: str, *, least: int) -> None:
        value = getattr(self, name)
        share = isinstance(value, float | np.floating) and 0 < value <= 1
        if not (share or (_is_whole(value) and value >= least)):
            raise OptionError(
                f"{name} must be a whole number, at least {least}, or a share up to 1.0, "
                f"not {value!r}"
            )

    def _one_of(self, name: str, choices: Collection[object]) -> None:
        value = getattr(self, name)
        if not isinstance(value, str | bool | np.bool_) or value not in choices:
            raise OptionError(f"{name} must be one of {listing(list(choices))}, not {value!r}")


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
