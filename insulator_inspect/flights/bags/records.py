"""What every storage format is read as."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

MAX_RECORD_BYTES = 1 << 30
"""For one message or one chunk, unpacked."""

Report = Callable[[str], None]


@dataclass(frozen=True)
class Channel:
    topic: str
    type: str
    definition: str = ""
    ros1: bool = False

    @classmethod
    def named(cls, topic: str, kind: str, definition: str, ros1: bool = False) -> Channel:
        """With ROS 1's names spelt as ROS 2 spells them."""
        kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
        return cls("/" + topic.lstrip("/"), kind, definition, ros1)


class Record(NamedTuple):
    log_ns: int
    channel: Channel
    data: bytes


class Contents(NamedTuple):
    counts: dict[Channel, int]
    start_ns: int


class Format(Protocol):
    """`survey` and `read` trust the file's index and may raise anything; `salvage` trusts nothing."""

    def survey(self, path: Path) -> Contents: ...

    def read(self, path: Path, topics: Collection[str]) -> Iterator[Record]: ...

    def salvage(self, path: Path, report: Report) -> Iterator[Record]: ...


class IndexedFormat:
    """The `survey` and `read` of a format that rosbags reads."""

    reader: Any
    ros1 = False

    def survey(self, path: Path) -> Contents:
        counts: dict[Channel, int] = {}
        with self.reader(path) as reader:
            for connection in reader.connections:
                channel = self._channel(connection)
                counts[channel] = counts.get(channel, 0) + connection.msgcount
            if sum(counts.values()) != reader.message_count:
                raise ValueError("the index does not add up")
            return Contents(counts, reader.start_time)

    def read(self, path: Path, topics: Collection[str]) -> Iterator[Record]:
        with self.reader(path) as reader:
            channels = {connection.id: self._channel(connection) for connection in reader.connections}
            if wanted := [connection for connection in reader.connections if channels[connection.id].topic in topics]:
                for connection, log_ns, data in reader.messages(wanted):
                    yield Record(log_ns, channels[connection.id], data)

    def _channel(self, connection: Any) -> Channel:
        return Channel.named(connection.topic, connection.msgtype, connection.msgdef.data, self.ros1)
