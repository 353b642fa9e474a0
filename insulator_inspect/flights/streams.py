"""H.264 and H.265 that arrive in messages."""

from __future__ import annotations

from collections import deque
from typing import Any

import av

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.errors import ImageError
from insulator_inspect.flights.pictures import MAX_PIXELS

_START_CODES = (b"\0\0\1", b"\0\0\0\1")
_LONGEST_PICTURE_BYTES = 64 << 20


class StreamDecoder:
    """Gives each picture with the stamp of the message in which it began.

    Most publishers send one picture a message, which is decoded at once. DJI cuts the stream anywhere; from the first
    such cut on, a picture is known to be whole only when the next one begins.
    """

    def __init__(self, codec: str) -> None:
        self._codec = codec
        self._whole = True
        self._previous = (b"", 0)
        self._restart()

    def _restart(self) -> None:
        self._context: Any = av.CodecContext.create(self._codec, "r")
        self._context.options = {"max_pixels": str(MAX_PIXELS)}
        self._starts: deque[tuple[int, int]] = deque()
        self._fed = self._parsed = 0
        self._started = False

    def decode(self, data: bytes, stamp_ns: int) -> list[tuple[int, Picture | ImageError]]:
        if not data:
            return []
        pictures = []
        if self._whole and self._previous[0].startswith(_START_CODES) and not data.startswith(_START_CODES):
            self._whole = False
            self._restart()
            pictures = self._feed(*self._previous)
        self._previous = (data, stamp_ns)
        return pictures + self._feed(data, stamp_ns)

    def finish(self) -> list[tuple[int, Picture | ImageError]]:
        """The pictures that the decoder still holds when a recording ends."""
        return self._decode(self._context.parse(None)) + self._pictures(None, self._previous[1])

    def _feed(self, data: bytes, stamp_ns: int) -> list[tuple[int, Picture | ImageError]]:
        if self._fed - self._parsed > _LONGEST_PICTURE_BYTES:
            self._restart()
            return [(stamp_ns, ImageError(f"the stream is not {self._codec}"))]
        self._starts.append((self._fed, stamp_ns))
        self._fed += len(data)
        return self._decode(self._context.parse(data) + (self._context.parse(None) if self._whole else []))

    def _decode(self, packets: list[Any]) -> list[tuple[int, Picture | ImageError]]:
        pictures = []
        for packet in packets:
            while len(self._starts) > 1 and self._starts[1][0] <= self._parsed:
                self._starts.popleft()
            self._parsed += packet.size
            packet.pts = self._starts[0][1]
            pictures += self._pictures(packet, packet.pts)
        return pictures

    def _pictures(self, packet: Any, stamp_ns: int) -> list[tuple[int, Picture | ImageError]]:
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError as error:
            # A listener joins in mid-stream, where nothing can be decoded until the next key frame.
            reason = error.strerror if self._started else "waiting for a key frame"
            return [(stamp_ns, ImageError(f"cannot decode {self._codec}: {reason}"))]
        self._started |= bool(frames)
        return [
            (
                frame.pts or 0,
                ImageError("the picture is damaged") if frame.is_corrupt else frame.to_ndarray(format="bgr24"),
            )
            for frame in frames
        ]
