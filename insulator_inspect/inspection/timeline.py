"""Give each frame a time that always advances, and a name by which it is known again in a replay."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.frame import Frame
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.geo.poses import UNSTAMPED_STEP_NS

DATED_NS = range(10**18, 5 * 10**18)
"""From 2001 to 2128. Other stamps count from a boot or the start of a simulation."""
BACK_S, GAP_S = 0.5, 5.0
"""A step further back or forward than this ends every track."""
CUT_LEVELS = 22


@dataclass(frozen=True)
class Reel:
    """An unbroken run of video frames, or one still."""

    stream: str
    """The topic, video or photo."""
    take: str
    """Tells recordings of one stream apart; empty for a live stream, which may be the replay of any."""
    session: int
    """Which opening of the inspection."""
    number: int

    def repeats(self, other: Reel) -> bool:
        """Whether the same ticks of the two are the same pictures, seen twice."""
        same_take = self.take == other.take or not (self.take and other.take)
        return self.stream == other.stream and same_take and self != other


@dataclass(frozen=True)
class Tick:
    reel: Reel
    ns: int
    """Which frame of the stream: its stamp, if it has one."""
    time_s: float
    """Since the reel began."""
    step_s: float
    """Since the reel's previous frame."""
    scene: bytes = b""
    """A thumbnail of a video frame."""


class Span(NamedTuple):
    stream: str
    take: str
    first_ns: int
    last_ns: int


class Timeline:
    def __init__(self, session: int) -> None:
        self.spans: list[Span] = []
        """The frames of the recording so far."""
        self.problem = ""
        self._session, self._reels, self._recorded = session, 0, False
        self._video: tuple[str, str] | None = None
        self._last: Tick | None = None
        self._shape: tuple[int, ...] = ()
        self._thumbnail: Array | None = None

    def restart(self, recorded: bool) -> None:
        """The next frame begins a flight: a recording from its start, or a live stream."""
        self._recorded, self._video, self._last, self.spans = recorded, None, None, []

    @property
    def last_reel(self) -> tuple[int, int]:
        return self._session, self._reels

    def cut(self) -> None:
        self._thumbnail = None

    def tick(self, frame: Frame) -> Tick:
        if frame.still:
            self.cut()
            tick = Tick(self._reel(frame.source, _fingerprint(frame)), 0, 0.0, 0.0)
        else:
            tick = self._last = self._video_tick(frame)
        if self._recorded:
            self._cover(Span(tick.reel.stream, tick.reel.take, tick.ns, tick.ns))
        return tick

    def _cover(self, span: Span) -> None:
        """A stray stamp, decades off, gets a span of its own."""
        if (
            self.spans
            and (last := self.spans[-1])[:2] == span[:2]
            and abs(span.last_ns - last.last_ns) <= GAP_S * SECOND_NS
        ):
            self.spans[-1] = last._replace(last_ns=max(last.last_ns, span.last_ns))
        else:
            self.spans.append(span)

    def _video_tick(self, frame: Frame) -> Tick:
        stream = frame.source.rpartition("@")[0] or frame.source.rstrip("0123456789")
        if self._video is None or self._video[0] != stream:
            # Every simulation has a frame at ten seconds, so an undated stream is known by its first picture.
            known = self._recorded or frame.stamp_ns not in DATED_NS
            self._video, self._last = (stream, _fingerprint(frame) if known else ""), None
        last, same_size, self._shape = self._last, self._shape == frame.image.shape, frame.image.shape
        tick_ns = frame.stamp_ns or (last.ns + UNSTAMPED_STEP_NS if last else 0)
        step_s = (tick_ns - last.ns) / SECOND_NS if last else 0.0
        if step_s < -BACK_S:
            self.problem = "time jumped back, as when a bag loops; frames seen twice are counted once"
        elif last and last.time_s > 60:
            self.problem = ""
        previous, self._thumbnail = self._thumbnail, _thumbnail(frame.image)
        same_scene = previous is not None and not _is_cut(previous, self._thumbnail)
        scene = self._thumbnail.tobytes()
        if last and same_scene and same_size and -BACK_S <= step_s <= GAP_S:
            step_s = step_s if step_s > 0 else UNSTAMPED_STEP_NS / SECOND_NS
            return Tick(last.reel, tick_ns, last.time_s + step_s, step_s, scene)
        return Tick(self._reel(*self._video), tick_ns, 0.0, max(step_s, 0), scene)

    def _reel(self, stream: str, take: str) -> Reel:
        self._reels += 1
        return Reel(stream, take, self._session, self._reels)


def _thumbnail(image: Picture) -> Array:
    samples = cv2.resize(image, (32, 24), interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.resize(samples, (8, 6), interpolation=cv2.INTER_AREA))


def _is_cut(first: Array, second: Array) -> bool:
    """Whether the scene is another, as when a camera switches lenses. A change of exposure keeps the pattern."""
    if cv2.norm(first, second, cv2.NORM_L1) < CUT_LEVELS * first.size:
        return False
    return bool(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] < 0.7)


def _fingerprint(frame: Frame) -> str:
    return str(frame.stamp_ns if frame.stamp_ns in DATED_NS else zlib.crc32(frame.image[::16, ::16].tobytes()))


def rfc3339(stamp_ns: int) -> str | None:
    if stamp_ns not in DATED_NS:
        return None
    time = datetime.fromtimestamp(stamp_ns // 10**6 / 1000, timezone.utc)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
