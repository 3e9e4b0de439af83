"""Counting hypotheses is #P-hard, so such work has a limit, past which it is refused."""

from hornbeam.errors import TooLargeError

MOST_STEPS = 1_000_000


class Budget:
    def __init__(self, steps: float = MOST_STEPS) -> None:
        self._limit = self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise too_large(f"{self._limit:,} steps")


def too_large(limit: str) -> TooLargeError:
    return TooLargeError(
        f"the version space is too large to count or to take a vote in: the limit is {limit}. "
        "Predictions, and whether a row is undecided, need no count"
    )
