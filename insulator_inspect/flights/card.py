"""A camera's card that holds both photos and videos."""

from __future__ import annotations

from collections.abc import Iterator

from insulator_inspect.core.frame import Event
from insulator_inspect.flights.flight import Flight, FlightInfo


class CardFlight(Flight):
    """The photos go first, so that one without tags never takes on a video's position or lens."""

    def __init__(self, photos: Flight, videos: Flight) -> None:
        super().__init__()
        self._parts = photos, videos
        self.frame_count = videos.frame_count and videos.frame_count + (photos.frame_count or 0)

    def __iter__(self) -> Iterator[Event]:
        for part in self._parts:
            yield from part
            for problem in part.problems:
                self.report(problem)

    def info(self) -> FlightInfo:
        photos, videos = (part.info() for part in self._parts)
        return FlightInfo(
            "photos and video",
            frames=photos.frames + videos.frames,
            poses=photos.poses + videos.poses,
            directions=photos.directions + videos.directions,
            calibrated=photos.calibrated or videos.calibrated,
            skipped=photos.skipped + videos.skipped,
            first_position=photos.first_position or videos.first_position,
            duration_s=videos.duration_s,
            details={"photos": photos.frames} | videos.details,
            problems=list(dict.fromkeys([*photos.problems, *videos.problems, *self.problems])),
        )
