"""ROS 2 bags in SQLite. They are queried directly, because rosbags ignores the journal that a power cut leaves."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from insulator_inspect.flights.bags.records import Channel, Contents, Record, Report

MAGIC = b"SQLite format 3\0"
_SELECT = "SELECT timestamp, topic_id, data FROM messages"
_LONGEST_GAP = 20_000
"""Unreadable rows in a row, after which nothing more is looked for."""


class Sqlite:
    def survey(self, path: Path) -> Contents:
        with _connect(path) as database:
            channels = _channels(database)
            counts, starts = dict.fromkeys(channels.values(), 0), []
            for topic_id, number, start_ns in database.execute(
                "SELECT topic_id, count(*), min(timestamp) FROM messages GROUP BY 1"
            ):
                counts[channels[topic_id]] += number
                starts.append(int(start_ns))
            return Contents(counts, min(starts, default=0))

    def read(self, path: Path, topics: Collection[str]) -> Iterator[Record]:
        with _connect(path) as database:
            channels = {key: channel for key, channel in _channels(database).items() if channel.topic in topics}
            query = f"{_SELECT} WHERE topic_id IN ({','.join('?' * len(channels))}) ORDER BY timestamp"
            for log_ns, topic_id, data in database.execute(query, list(channels)):
                yield Record(int(log_ns), channels[topic_id], bytes(data))

    def salvage(self, path: Path, report: Report) -> Iterator[Record]:
        """Row by row, so that a lost page costs only its own messages."""
        report("is cut off or damaged; every whole message was read")
        with suppress(sqlite3.Error, UnicodeError), _connect(path, damaged=True) as database:
            channels, last = _channels(database), 0
            for row_id in count(1):
                if row_id > last + _LONGEST_GAP:
                    return
                with suppress(sqlite3.Error):
                    match database.execute(f"{_SELECT} WHERE id = ?", (row_id,)).fetchone():
                        case int(log_ns), int(topic_id), bytes(data) if topic_id in channels:
                            last = row_id
                            yield Record(log_ns, channels[topic_id], data)


@contextmanager
def _connect(path: Path, damaged: bool = False) -> Iterator[sqlite3.Connection]:
    """The recording is never written to. Replaying a journal does write, so that is done on a copy."""
    journals = [path.with_name(path.name + end) for end in ("-wal", "-journal")]
    journals = [journal for journal in journals if journal.is_file() and journal.stat().st_size]
    with ExitStack() as stack:
        uri = f"{path.absolute().as_uri()}?immutable=1"
        if journals:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            for file in (path, *journals):
                shutil.copyfile(file, folder / file.name)
            uri = (folder / path.name).as_uri()
        database = stack.enter_context(closing(sqlite3.connect(uri, uri=True, check_same_thread=False)))
        if damaged:
            database.execute("PRAGMA writable_schema = ON")  # Accepts a file that is shorter than its header says.
        yield database


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions = {}
    with suppress(sqlite3.Error):  # The table came after Humble.
        definitions = dict(database.execute("SELECT topic_type, encoded_message_definition FROM message_definitions"))
    topics = database.execute("SELECT id, name, type FROM topics")
    return {key: Channel.named(str(name), str(kind), str(definitions.get(kind, ""))) for key, name, kind in topics}
