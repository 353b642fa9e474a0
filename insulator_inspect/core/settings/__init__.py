"""Every setting, defined once. ROS parameters, flags and the documentation follow from these fields."""

from dataclasses import dataclass

from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.core.settings.inspection import InspectionSettings
from insulator_inspect.core.settings.node import NodeSettings
from insulator_inspect.core.settings.sources import SourceSettings


@dataclass(frozen=True)
class Settings(NodeSettings, InspectionSettings, SourceSettings, DetectorSettings):
    """All groups together."""
