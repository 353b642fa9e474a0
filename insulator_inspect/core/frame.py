"""A picture on its way through the pipeline."""

from __future__ import annotations

from dataclasses import dataclass

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.telemetry import Calibration, CameraPose, Telemetry


@dataclass(frozen=True, eq=False)
class Frame:
    image: Picture
    stamp_ns: int
    """Nanoseconds since 1970, or 0 where the source gives no time."""
    source: str
    """Names this frame alike in every run: a photo's relative path, or `<topic or file>@<stamp or number>`."""
    still: bool = False
    """A photo on its own rather than part of a video."""
    pose: CameraPose | None = None
    """Set when the picture carries its own pose, as a tagged photo does; otherwise it comes from telemetry."""
    calibration: Calibration | None = None


@dataclass(frozen=True)
class Skipped:
    """A frame or message that could not be read, to be counted and named."""

    source: str
    reason: str


Event = Frame | Skipped | Telemetry
"""A flight is these, in the order in which they were recorded."""
