"""How long work tells its caller how far it is."""

from collections.abc import Callable
from typing import TypeAlias

# Is told the share of the job that was finished since it was last told. Any thread may call it.
Progress: TypeAlias = Callable[[float], None]


def silent(share: float) -> None:
    pass


def part(progress: Progress, size: float) -> Progress:
    """The progress of a step that is `size` of the whole job."""
    return lambda share: progress(share * size)
