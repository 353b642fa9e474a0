"""Video files, with the flight data of their DJI subtitles."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import av
import numpy as np

from insulator_inspect.core.errors import FlightError, ImageError
from insulator_inspect.core.frame import Event, Frame, Skipped
from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.core.telemetry import FixLost, Telemetry
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.flights.ahead import Job, ahead
from insulator_inspect.flights.files import name_within
from insulator_inspect.flights.flight import Flight, FlightInfo
from insulator_inspect.flights.lenses import from_35mm_equivalent
from insulator_inspect.flights.pictures import MAX_PIXELS, check_size
from insulator_inspect.flights.progress import progress
from insulator_inspect.flights.stamps import clock_ns
from insulator_inspect.flights.subtitles import Subtitle, read_subtitles

# FFmpeg goes by content, and would follow a playlist that is named like a video to wherever it points.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpegts", "protocol_whitelist": "file"}
# PyAV before 19, which is all that Python 3.10 gets, must be told to accept tags that are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_PAUSE_NS = 10 * SECOND_NS


class VideoFlight(Flight):
    """One video, or a card's videos one after another."""

    def __init__(self, folder: Path, paths: list[Path], settings: SourceSettings) -> None:
        super().__init__()
        self._clips: list[_Clip] = []
        errors, undated_start_ns = [], _PAUSE_NS
        for path in paths:
            try:
                clip = _Clip(path, name_within(folder, path), self, settings.utc_offset_h)
            except FlightError as error:
                errors.append(error)
                continue
            if not clip.start_ns:
                clip.start_ns, undated_start_ns = undated_start_ns, undated_start_ns + clip.duration_ns + _PAUSE_NS
            self._clips.append(clip)
        if not self._clips:
            raise errors[0]
        self.problems += map(str, errors)
        self.frame_count = sum(clip.frame_count for clip in self._clips) or None

    def __iter__(self) -> Iterator[Event]:
        return ahead(self._jobs())

    def _jobs(self) -> Iterator[Job]:
        for number, clip in enumerate(self._clips):
            if not clip.has_subtitles and any(earlier.has_subtitles for earlier in self._clips[:number]):
                yield FixLost(clip.start_ns)  # Its clock may be another, by which the last position still looks fresh.
            yield from clip.jobs()

    def info(self) -> FlightInfo:
        info = FlightInfo("video", frames=sum(clip.count_frames() for clip in self._clips), problems=self.problems)
        info.count(item for clip in self._clips for _, item in clip.telemetry())
        info.duration_s = sum(clip.duration_ns for clip in self._clips) / SECOND_NS
        info.details = {"videos": [f"{clip.name} ({clip.size[0]}x{clip.size[1]})" for clip in self._clips]}
        return info


class _Clip:
    def __init__(self, path: Path, name: str, flight: Flight, utc_offset_h: float) -> None:
        self.name, self._path, self._report = name, path, flight.report
        with self._open() as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise FlightError(f"{path}: holds no video that can be decoded")
            stream = container.streams.video[0]
            self.size = stream.codec_context.width, stream.codec_context.height
            try:
                check_size(*self.size)
            except ImageError as error:
                raise FlightError(f"{path}: {error}") from error
            self.frame_count: int = stream.frames
            self.duration_ns: int = (container.duration or 0) * SECOND_NS // av.time_base
            created = container.metadata.get("creation_time", "")
        beside = (file for file in path.parent.iterdir() if file.name.lower() == f"{path.stem}.srt".lower())
        self._srt = min(beside, default=None)
        self.start_ns = 0
        with suppress(ValueError):
            self.start_ns = clock_ns(datetime.fromisoformat(created.replace("Z", "+00:00")))
        first = next(self._subtitles(), None)
        self.has_subtitles = first is not None
        if first and (now_ns := first.clock_ns(utc_offset_h)):
            self.start_ns = now_ns - first.offset_ns

    def jobs(self) -> Iterator[Job]:
        return map(itemgetter(1), heapq.merge(self.telemetry(), self._frames(), key=itemgetter(0)))

    def telemetry(self) -> Iterator[tuple[int, Telemetry]]:
        """With each item's offset into the video."""
        focal_mm, seen = None, FlightInfo("")
        for subtitle in self._subtitles():
            if (new_mm := subtitle.focal_mm()) and new_mm != focal_mm:
                focal_mm = new_mm
                yield subtitle.offset_ns, from_35mm_equivalent(*self.size, focal_mm)
            items = subtitle.telemetry(self.start_ns)
            seen.count(items)
            yield from ((subtitle.offset_ns, item) for item in items)
        if not seen.poses:
            source = f"{self._srt.name} has none" if self._srt else "it has no .SRT file beside it"
            self._report(f"{self.name} gives no position: {source}")
        elif not seen.directions:
            self._report(f"{self.name} gives no camera direction, so its findings are placed at the drone's position")

    def count_frames(self) -> int:
        count = 0
        with self._open() as container, suppress(av.FFmpegError):
            for packet in progress(container.demux(video=0), "frames", self.frame_count):
                count += bool(packet.size and not packet.is_discard)
        return count

    def _frames(self) -> Iterator[tuple[int, Job]]:
        number = offset_ns = packets = 0
        with self._open() as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
            period_ns = round(SECOND_NS / (stream.average_rate or 30))
            for packet in _packets(container, stream):
                packets += packet is not None
                try:
                    frames = stream.codec_context.decode(packet)
                except av.FFmpegError as error:
                    yield offset_ns, Skipped(f"{self.name}@{number}", f"cannot be decoded: {error.strerror}")
                    number += 1
                    continue
                for frame in frames:
                    offset_ns = (
                        number * period_ns
                        if frame.pts is None
                        else _nanoseconds(frame.pts - (stream.start_time or 0), stream)
                    )
                    yield offset_ns, partial(_frame, frame, self.start_ns + offset_ns, f"{self.name}@{number}")
                    number += 1
        # An edit list may hide frames on purpose, so it is the packets that are counted.
        if packets < self.frame_count or not number:
            self._report(f"{self.name} is cut off or damaged: {number} of its {self.frame_count} frames were read")

    def _subtitles(self) -> Iterator[Subtitle]:
        """From the file beside the video or, as Phantoms and the first Minis write them, from inside it."""
        if self._srt:
            try:
                yield from read_subtitles(self._srt)
            except (FlightError, OSError) as error:
                self._report(str(error))
            return
        with self._open() as container:
            for stream in container.streams.subtitles[:1]:
                for packet in _packets(container, stream):
                    if packet is not None and packet.pts is not None:
                        # MP4 puts two bytes of length before the text.
                        text = bytes(packet)[2 if "mov" in container.format.name else 0 :].decode(errors="replace")
                        yield Subtitle(_nanoseconds(packet.pts, stream), text + "\n")

    def _open(self) -> Any:
        try:
            return av.open(str(self._path.absolute()), container_options=_CONTAINERS, **_ANY_TAGS)
        except OSError as error:
            raise FlightError(f"{self._path}: {error.strerror}") from error
        except av.FFmpegError as error:
            raise FlightError(
                f"{self._path}: not a video, or its recording was cut off before its index was written"
            ) from error


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    """Up to the end or to damage, and then the None that empties a decoder."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)
    yield None


def _nanoseconds(ticks: int, stream: Any) -> int:
    return round(ticks * stream.time_base * SECOND_NS)


def _frame(frame: Any, stamp_ns: int, source: str) -> Frame | Skipped:
    if frame.is_corrupt:
        return Skipped(source, "the picture is damaged")
    return Frame(
        np.ascontiguousarray(np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))), stamp_ns, source
    )


class SubtitleFlight(Flight):
    """A subtitle file on its own, which can be described but not inspected."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def __iter__(self) -> Iterator[Event]:
        raise FlightError(f"{self._path}: subtitles hold no pictures; give the video of the same name")

    def info(self) -> FlightInfo:
        info, count = FlightInfo("subtitles"), 0
        for subtitle in read_subtitles(self._path):
            count += 1
            info.count(subtitle.telemetry(0))
            info.calibrated = info.calibrated or subtitle.focal_mm() is not None
            info.duration_s = subtitle.offset_ns / SECOND_NS
        if not count:
            raise FlightError(f"{self._path}: holds no subtitles")
        info.details = {"subtitles": count}
        return info
