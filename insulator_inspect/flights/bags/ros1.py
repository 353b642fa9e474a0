"""ROS 1 bags. A whole one is read by rosbags; one without its index is walked record by record."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

from rosbags.rosbag1 import Reader

from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.flights.bags.compression import unpack
from insulator_inspect.flights.bags.records import MAX_RECORD_BYTES, Channel, IndexedFormat, Record, Report

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\2", b"\5", b"\7"


class Ros1(IndexedFormat):
    reader = Reader
    ros1 = True

    def salvage(self, path: Path, report: Report) -> Iterator[Record]:
        report("is cut off or damaged; every whole message was read")
        channels: dict[bytes, Channel] = {}
        with path.open("rb") as file:
            file.seek(len(MAGIC))
            for header, body in _unchunked(file):
                try:
                    if header["op"] == _MESSAGE:
                        seconds, nanoseconds = struct.unpack("<II", header["time"])
                        yield Record(seconds * SECOND_NS + nanoseconds, channels[header["conn"]], body)
                    elif header["op"] == _CONNECTION:
                        fields = _fields(body)
                        texts = header["topic"], fields["type"], fields["message_definition"]
                        topic, kind, definition = (text.decode(errors="replace") for text in texts)
                        channels[header["conn"]] = Channel.named(topic, kind, definition, ros1=True)
                except (struct.error, KeyError):
                    report("has damaged records, which were passed over")


def _unchunked(file: IO[bytes]) -> Iterator[tuple[dict[str, bytes], bytes]]:
    for header, body, whole in _records(file):
        if header.get("op") == _CHUNK:
            compression = header.get("compression", b"").decode(errors="replace")
            # The chunk that was being written says that it is empty, and runs to the end of the file.
            chunk = BytesIO(unpack(compression, body or file.read(MAX_RECORD_BYTES)))
            yield from ((header, body) for header, body, whole in _records(chunk) if whole)
        elif whole:
            yield header, body


def _records(stream: IO[bytes]) -> Iterator[tuple[dict[str, bytes], bytes, bool]]:
    while header := _fields(_sized(stream)[0]):
        yield header, *_sized(stream)


def _fields(block: bytes) -> dict[str, bytes]:
    stream, fields = BytesIO(block), {}
    while (field := _sized(stream))[0] and field[1]:
        name, _, value = field[0].partition(b"=")
        fields[name.decode(errors="replace")] = value
    return fields


def _sized(stream: IO[bytes]) -> tuple[bytes, bool]:
    """The bytes that follow their length, and whether they are all there."""
    head = stream.read(4)
    length = int.from_bytes(head, "little")
    body = stream.read(length) if length <= MAX_RECORD_BYTES else b""
    return body, len(head) == 4 and len(body) == length
