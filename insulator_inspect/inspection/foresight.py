"""A recording's frames are searched on other threads before their turn, since a search depends on no other frame."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from insulator_inspect.core.detections import Detections
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.flights.ahead import ahead

if TYPE_CHECKING:
    from insulator_inspect.detect import Detector


@dataclass(frozen=True, eq=False)
class Searched:
    frame: Frame
    found: Detections


def search(detector: Detector, frame: Frame) -> Searched:
    return Searched(frame, (detector.detect if frame.still else detector.find)(frame.image))


def search_ahead(detector: Detector, events: Iterable[Event]) -> Generator[Event | Searched, None, None]:
    """The events in order, with each frame searched."""
    jobs = (partial(search, detector, event) if isinstance(event, Frame) else event for event in events)
    if detector.lanes == 1:
        yield from (job() if callable(job) else job for job in jobs)
        return
    with detector.side_by_side():
        yield from ahead(jobs)
