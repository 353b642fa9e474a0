"""The architectures, by the names that recipes and model files use."""

from collections.abc import Callable

from insulator_inspect.networks.base import Network
from insulator_inspect.networks.pyramid import Pyramid

ARCHITECTURES: dict[str, Callable[..., Network]] = {"pyramid": Pyramid}
"""Each is called with the number of labels and a recipe's options, which are plain JSON values."""
