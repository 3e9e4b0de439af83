"""What Hornbeam raises and warns about. Each message names the cause and is fit to show a user."""


class HornbeamError(ValueError):
    """Something given to Hornbeam cannot be used."""


class DataError(HornbeamError):
    """A table, a file or its labels cannot be used."""


class CellTypeError(DataError, TypeError):
    """A cell holds something that is not a number, text, a boolean or a date."""


class EmptyVersionSpaceError(DataError):
    """No conjunction fits the rows. They are counted from 1."""

    row: int  # the one that emptied the space
    rows: tuple[int, ...]  # no conjunction fits these, though one fits any fewer of them


class TooLargeError(HornbeamError):
    """An exact answer, or a picture, would go past a stated limit."""


class OptionError(HornbeamError):
    """A learner's option has a value that it cannot take."""


class ClusterError(HornbeamError):
    """A Dask cluster cannot be reached, or cannot finish the work."""


class ModelError(HornbeamError):
    """A model file is damaged, or comes from a later version."""


class HornbeamWarning(UserWarning):
    """The result stands, but the user should know how it came about."""


class UnseenWarning(HornbeamWarning):
    """Counts, by column, the values that training did not have."""

    def __init__(self, counts: dict[str, int]) -> None:
        super().__init__(counts)
        self.counts = counts

    def __str__(self) -> str:
        listed = ", ".join(f"{count:,} in {name!r}" for name, count in self.counts.items())
        return f"values never seen in training go where a gap goes: {listed}"
