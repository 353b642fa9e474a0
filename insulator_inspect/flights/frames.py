"""A camera topic's messages as frames."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.errors import ImageError
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.flights import stills
from insulator_inspect.flights.images import codec_of, decode_image
from insulator_inspect.flights.stamps import frame_id, stamp_ns

if TYPE_CHECKING:
    from collections.abc import Callable

    from insulator_inspect.flights.streams import StreamDecoder


def is_still(message: Any) -> bool:
    return frame_id(message).startswith(stills.MARK)


class FrameReader:
    """Bad data becomes a `Skipped`, never an exception."""

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self._count = 0
        self._streams: dict[str, StreamDecoder] = {}

    def read(self, message: Any) -> list[Frame | Skipped]:
        """One event for a picture; none or several for a piece of H.264 or H.265, which must all come, in order."""
        return [job() if callable(job) else job for job in self.jobs(message)]

    def jobs(self, message: Any) -> list[Frame | Skipped | Callable[[], Frame | Skipped]]:
        """As `read`, but decoding that can be done on any thread is left to the caller."""
        stamp = stamp_ns(message)
        codec = codec_of(message)
        if codec is None:
            return [partial(_decode, message, stamp, self._name(stamp))]
        if codec not in self._streams:
            from insulator_inspect.flights.streams import StreamDecoder

            self._streams[codec] = StreamDecoder(codec)
        return [self._event(*decoded) for decoded in self._streams[codec].decode(bytes(message.data), stamp)]

    def finish(self) -> list[Frame | Skipped]:
        """What a stream's decoder still holds at the end."""
        return [self._event(*decoded) for stream in self._streams.values() for decoded in stream.finish()]

    def _event(self, stamp: int, picture: Picture | ImageError) -> Frame | Skipped:
        source = self._name(stamp)
        return Skipped(source, str(picture)) if isinstance(picture, ImageError) else Frame(picture, stamp, source)

    def _name(self, stamp: int) -> str:
        self._count += 1
        return f"{self.topic}@{stamp or self._count}"


def _decode(message: Any, stamp: int, source: str) -> Frame | Skipped:
    try:
        fields: dict[str, Any] = {"source": source, **stills.unpack(frame_id(message))}
        return Frame(decode_image(message), stamp, **fields)
    except ImageError as error:
        return Skipped(source, str(error))
