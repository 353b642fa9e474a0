"""Names for the NumPy arrays that cross package borders."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

Picture = NDArray[Any]
"""Height x width x 3 bytes, in BGR order."""
