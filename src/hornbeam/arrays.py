"""Names for the array types that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# A structured array and one of its elements. The dtype stands beside the code that owns it.
Records: TypeAlias = Any
Record: TypeAlias = Any


def enlarged(array: Array, size: int) -> Array:
    """The array itself if it has `size` rows, else a copy with room for twice as many."""
    if len(array) >= size:
        return array
    larger = np.empty((2 * size, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
