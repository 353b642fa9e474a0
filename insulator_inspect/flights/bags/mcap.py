"""MCAP files. A whole one is read by rosbags; one without its index is walked record by record."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

from rosbags.rosbag2 import Reader

from insulator_inspect.flights.bags.compression import unpack
from insulator_inspect.flights.bags.records import MAX_RECORD_BYTES, Channel, IndexedFormat, Record, Report

MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _FOOTER = 3, 4, 5, 6, 2


class Mcap(IndexedFormat):
    reader = Reader

    def salvage(self, path: Path, report: Report) -> Iterator[Record]:
        schemas: dict[int, tuple[str, str]] = {}
        channels: dict[int, Channel] = {}
        with path.open("rb") as file:
            file.seek(len(MAGIC))
            for opcode, body in _unchunked(file, report):
                try:
                    if opcode == _MESSAGE:
                        channel_id, _, log_ns, _ = struct.unpack_from("<HIQQ", body)
                        yield Record(log_ns, channels[channel_id], body[22:])
                    elif opcode == _SCHEMA:
                        name, _, definition = _strings(body, 2, 3)
                        schemas[int.from_bytes(body[:2], "little")] = name, definition
                    elif opcode == _CHANNEL:
                        channel_id, schema_id = struct.unpack_from("<HH", body)
                        topic, encoding = _strings(body, 4, 2)
                        channels[channel_id] = Channel.named(
                            topic, *schemas.get(schema_id, ("", "")), encoding == "ros1"
                        )
                except (struct.error, KeyError):
                    report("has damaged records, which were passed over")


def _unchunked(file: IO[bytes], report: Report) -> Iterator[tuple[int, bytes]]:
    for opcode, body, whole in _records(file):
        if opcode == _FOOTER:
            return
        if opcode == _CHUNK:
            yield from _chunk(body, whole, report)
        elif whole:
            yield opcode, body
    report("is cut off; every whole message before the cut was read")


def _chunk(body: bytes, whole: bool, report: Report) -> Iterator[tuple[int, bytes]]:
    if len(body) < 40:
        return
    size, checksum, name_length = struct.unpack_from("<QII", body, 16)
    records = unpack(body[32 : 32 + name_length].decode(errors="replace"), body[40 + name_length :])
    inside = [(opcode, body) for opcode, body, complete in _records(BytesIO(records)) if complete]
    if whole and (len(records) != size or checksum not in (0, zlib.crc32(records))):
        # The channels that it declares are still needed for the chunks that follow.
        inside = [(opcode, body) for opcode, body in inside if opcode != _MESSAGE]
    if whole and size != sum(9 + len(body) for opcode, body in inside if opcode in (_SCHEMA, _CHANNEL, _MESSAGE)):
        report("has a damaged chunk, whose messages are lost")
    yield from inside


def _records(stream: IO[bytes]) -> Iterator[tuple[int, bytes, bool]]:
    """Opcode, body and whether it is all there. Zeros, which a file system leaves after a power cut, end them."""
    while len(head := stream.read(9)) == 9 and head[0]:
        opcode, length = struct.unpack("<BQ", head)
        if length > MAX_RECORD_BYTES:
            return
        body = stream.read(length)
        yield opcode, body, len(body) == length


def _strings(body: bytes, at: int, count: int) -> Iterator[str]:
    for _ in range(count):
        (length,) = struct.unpack_from("<I", body, at)
        yield body[at + 4 : at + 4 + length].decode(errors="replace")
        at += 4 + length
