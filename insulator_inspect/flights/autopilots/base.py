"""How an autopilot is described."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.core.telemetry import Attitude, Fix, FixLost, Gimbal, Range
from insulator_inspect.flights.transforms import TransformTree

Role = Literal["position", "attitude", "gimbal", "range"]
Measurement = Fix | FixLost | Attitude | Gimbal | Range


@dataclass(frozen=True)
class Context:
    """What is known besides the message being read."""

    stamp_ns: int
    latest: Mapping[str, Any]
    """The last message of each source, by the source's name."""
    transforms: TransformTree
    settings: SourceSettings


@dataclass(frozen=True)
class Source:
    roles: tuple[Role, ...]
    """Empty for a topic that only qualifies another."""
    name: str
    """A regular expression for the topic's name below the autopilot's root."""
    type: str
    read: Callable[[Any, Context], Iterable[Measurement]] = lambda message, context: ()


@dataclass(frozen=True)
class Autopilot:
    name: str
    root: str
    """A regular expression that matches the part of a topic's name which all of one vehicle's topics share."""
    sources: tuple[Source, ...]
    """Best first."""
