"""Names for the array types that the algorithms pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def frozen(values: NDArray) -> NDArray:
    """A read-only view, as memory maps are, so that Numba compiles a kernel for one signature."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
