"""Unpack as much as is there: a recorder that loses power stops in the middle of a compressed block."""

from __future__ import annotations

import bz2
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import IO, Any

import lz4.frame
import zstandard

from insulator_inspect.flights.bags.records import MAX_RECORD_BYTES

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def pieces(compression: str, packed: IO[bytes]) -> Iterator[bytes]:
    """The unpacked bytes up to the end or the first damage, which whoever reads them will find."""
    stream: Any
    if compression == "zstd":
        stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    else:
        stream = {"lz4": lz4.frame.open, "bz2": bz2.open}.get(compression, lambda file: file)(packed)
    with suppress(EOFError, OSError, RuntimeError, zstandard.ZstdError):
        while piece := stream.read1(1 << 16):
            yield piece


def unpack(compression: str, packed: bytes) -> bytes:
    unpacked = BytesIO()
    for piece in pieces(compression, BytesIO(packed)):
        if unpacked.tell() + unpacked.write(piece) > MAX_RECORD_BYTES:
            break
    return unpacked.getvalue()
