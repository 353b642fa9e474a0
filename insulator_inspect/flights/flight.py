"""What every kind of recording offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from insulator_inspect.core.frame import Event, Frame, Skipped
from insulator_inspect.core.telemetry import Attitude, Calibration, CameraPose, Fix, Gimbal


@dataclass
class FlightInfo:
    """What a flight holds."""

    kind: str
    frames: int = 0
    poses: int = 0
    """Valid positions: of the vehicle, or of photos and subtitles."""
    directions: int = 0
    """Attitudes of the vehicle or the camera."""
    calibrated: bool = False
    skipped: int = 0
    first_position: Fix | None = None
    duration_s: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """What only this kind has, such as a bag's `messages` and `topics`."""
    problems: list[str] = field(default_factory=list)

    def count(self, items: Iterable[Event | CameraPose | None]) -> None:
        for item in items:
            if isinstance(item, Frame):
                self.frames += 1
                self.count([item.pose, item.calibration])
            elif isinstance(item, CameraPose):
                self.directions += item.enu_from_camera is not None
                self.count([item.fix])
            elif isinstance(item, Fix):
                self.poses += 1
                self.first_position = self.first_position or item
            self.directions += isinstance(item, Attitude) or (isinstance(item, Gimbal) and item.reference == "enu")
            self.calibrated |= isinstance(item, Calibration)
            self.skipped += isinstance(item, Skipped)


class Flight(ABC):
    """Events in the order in which they were recorded. It can be read again, and holds no file open in between."""

    frame_count: int | None = None

    def __init__(self) -> None:
        self.problems: list[str] = []
        """Damage and choices that the user should know of; complete once the flight has been read."""

    @abstractmethod
    def __iter__(self) -> Iterator[Event]: ...

    def info(self) -> FlightInfo:
        info = FlightInfo("flight", problems=self.problems)
        info.count(self)
        return info

    def report(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)
