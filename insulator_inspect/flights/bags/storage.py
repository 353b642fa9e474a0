"""One file of a bag: read by its index where that works, and salvaged where it does not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from insulator_inspect.core.errors import FlightError
from insulator_inspect.flights.bags import mcap, ros1, sqlite
from insulator_inspect.flights.bags.compression import ZSTD_MAGIC, pieces
from insulator_inspect.flights.bags.records import Channel, Contents, Format, Record, Report
from insulator_inspect.flights.progress import progress

_FORMATS: dict[bytes, Format] = {mcap.MAGIC: mcap.Mcap(), sqlite.MAGIC: sqlite.Sqlite(), ros1.MAGIC: ros1.Ros1()}


class StorageFile:
    """The format is told from the file's first bytes, since `metadata.yaml` may be missing or wrong."""

    def __init__(self, path: Path, report: Report) -> None:
        self.path = path
        self._report: Report = lambda damage: report(f"{path.name} {damage}")
        self._indexed = False
        with self._opened() as (kind, file):
            # The libraries raise all kinds of error on damage, and the answer to each is the same.
            with suppress(Exception):
                self.contents = kind.survey(file)
                self._indexed = True
            if not self._indexed:
                counts: Counter[Channel] = Counter()
                start_ns = 2**63
                for record in progress(kind.salvage(file, self._report), "messages"):
                    counts[record.channel] += 1
                    start_ns = min(start_ns, record.log_ns)
                self.contents = Contents(counts, start_ns)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        declared = sum(count for channel, count in self.contents.counts.items() if channel.topic in topics)
        if not declared:
            return
        given: Counter[str] = Counter()
        with self._opened() as (kind, file):
            if self._indexed:
                with suppress(Exception):
                    for record in kind.read(file, topics):
                        given[record.channel.topic] += 1
                        yield record
            if given.total() < declared:
                again = given.copy()
                for record in kind.salvage(file, self._report):
                    if again[record.channel.topic]:
                        again[record.channel.topic] -= 1
                    elif record.channel.topic in topics:
                        given[record.channel.topic] += 1
                        yield record
        if given.total() < declared:
            self._report(f"gave only {given.total()} of the {declared} messages asked of it")

    @contextmanager
    def _opened(self) -> Iterator[tuple[Format, Path]]:
        """A compressed file is unpacked only while it is read, so a split bag needs room for one part."""
        if not _head(self.path).startswith(ZSTD_MAGIC):
            yield self._format(self.path), self.path
            return
        with TemporaryDirectory() as folder:
            unpacked = Path(folder) / self.path.stem
            with self.path.open("rb") as source, unpacked.open("wb") as target:
                target.writelines(pieces("zstd", source))
            yield self._format(unpacked), unpacked

    def _format(self, file: Path) -> Format:
        head = _head(file)
        for magic, kind in _FORMATS.items():
            if head.startswith(magic):
                return kind
        raise FlightError(f"{self.path}: {'not an MCAP, SQLite or ROS 1 bag' if head else 'the file is empty'}")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)
