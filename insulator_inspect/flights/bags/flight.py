"""A bag as a flight."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import Any, get_args

import yaml

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Event, Skipped
from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.flights.ahead import Job, ahead
from insulator_inspect.flights.autopilots.base import Role
from insulator_inspect.flights.bags.decoding import MessageDecoder
from insulator_inspect.flights.bags.records import Record
from insulator_inspect.flights.bags.storage import StorageFile
from insulator_inspect.flights.cameras import PICTURE_TYPES
from insulator_inspect.flights.flight import Flight, FlightInfo
from insulator_inspect.flights.frames import FrameReader
from insulator_inspect.flights.messages import TelemetryReader
from insulator_inspect.flights.progress import progress
from insulator_inspect.flights.topics import choose_topics, similar


class BagFlight(Flight):
    """The storage files that are there are the truth; `metadata.yaml` only serves to tell what is missing."""

    def __init__(self, path: Path, files: list[Path], settings: SourceSettings) -> None:
        super().__init__()
        self._path, self._settings = path, settings
        self._decoder = MessageDecoder()
        self._files = self._open(files)
        self._counts: Counter[str] = Counter()
        self._types: dict[str, str] = {}
        for file in self._files:
            for channel, count in file.contents.counts.items():
                self._counts[channel.topic] += count
                self._types[channel.topic] = channel.type
        self._declared = self._read_metadata({file.parent for file in files}) if path.is_dir() else None

        spoken = {topic: kind for topic, kind in self._types.items() if self._counts[topic]}
        self._topics = choose_topics(spoken, settings, samples=self._samples(spoken))
        if settings.image_topic and self._topics.camera not in spoken:
            cameras = ", ".join(similar(settings.image_topic, spoken)) or "none"
            raise FlightError(f"{path}: no messages on {settings.image_topic}; its camera topics are: {cameras}")
        for name in ("camera_info", *get_args(Role)):
            if (topic := getattr(settings, f"{name}_topic")) and "/" + topic.lstrip("/") not in spoken:
                raise FlightError(f"{path}: no messages on {name}_topic {topic}; {self._listing()}")
        if self._topics.refusals:
            raise FlightError(f"{path}: {'; '.join(self._topics.refusals.values())}")
        self.problems += self._topics.notes
        self.frame_count = self._counts[self._topics.camera or ""]

    def __iter__(self) -> Iterator[Event]:
        if self._topics.camera is None:
            damage = "".join(f"; {problem}" for problem in self.problems)
            raise FlightError(f"{self._path}: no camera topic to inspect; {self._listing()}{damage}")
        return ahead(self._jobs(self._records({self._topics.camera, *self._topics.telemetry}), self._topics.camera))

    def info(self) -> FlightInfo:
        """Reads every message, to count what is really there, but decodes no picture."""
        topics, read = self._topics, Counter[str]()
        times: list[int] = []

        def telemetry() -> Iterator[Record]:
            wanted = topics.telemetry
            for record in progress(self._records(self._types), "messages", self._counts.total()):
                read[record.channel.topic] += 1
                times[1:] = [record.log_ns]  # The first and the latest.
                if record.channel.topic in wanted:
                    yield record

        info = FlightInfo("bag", problems=self.problems)
        info.count(job for job in self._jobs(telemetry(), None) if not callable(job))
        info.frames = read[topics.camera or ""]
        info.duration_s = (times[-1] - times[0]) / SECOND_NS if times else None
        info.details = {
            "messages": read.total(),
            "declared_messages": self._counts.total() if self._declared is None else self._declared,
            "camera": topics.camera,
            "camera_info": topics.camera_info,
            "autopilot": topics.autopilot,
            **{role: topics.of(role) for role in get_args(Role)},
            "topics": {topic: {"type": kind, "messages": read[topic]} for topic, kind in sorted(self._types.items())},
        }
        return info

    def _jobs(self, records: Iterator[Record], camera: str | None) -> Iterator[Job]:
        telemetry, frames = TelemetryReader(self._topics, self._settings), FrameReader(camera or "")
        for record in records:
            topic = record.channel.topic
            try:
                message = self._decoder.decode(record)
                if topic == camera:
                    yield from telemetry.see_camera(message, record.log_ns)
                    yield from frames.jobs(message)
                else:
                    yield from telemetry.read(topic, message, record.log_ns)
            except (FlightError, AttributeError) as error:  # A bag may define a known type without the known fields.
                self.report(f"{topic} has messages that cannot be read: {error}")
                yield Skipped(f"{topic}@{record.log_ns}", str(error))
        yield from frames.finish()
        for problem in telemetry.problems:
            self.report(problem)

    def _records(self, topics: Collection[str]) -> Iterator[Record]:
        """In order of time, whether the files follow one another or were recorded side by side."""

        def lazily(file: StorageFile) -> Iterator[tuple[int] | Record]:
            yield (file.contents.start_ns,)  # Keeps the file closed until its time has come.
            yield from file.records(topics)

        merged = heapq.merge(*map(lazily, self._files), key=itemgetter(0))
        return (record for record in merged if isinstance(record, Record))

    def _open(self, paths: list[Path]) -> list[StorageFile]:
        files, errors = [], []
        # A recorder that is stopped while it compresses a file leaves both forms.
        for path in (path for path in paths if path.suffix != ".zstd" or path.with_suffix("") not in paths):
            try:
                files.append(StorageFile(path, self.report))
            except FlightError as error:
                errors.append(error)
        if not files:
            raise errors[0]
        self.problems += map(str, errors)
        return files

    def _read_metadata(self, folders: set[Path]) -> int | None:
        """The number of messages declared, with a report of any shortfall."""
        total = None
        for folder in sorted(folders):
            if not any(folder.glob("*.mcap*")) and not any(folder.glob("*.db3*")):
                continue
            found = sum(sum(file.contents.counts.values()) for file in self._files if file.path.parent == folder)
            try:
                metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
                declared = int(metadata["message_count"])
                names = [Path(name).name for name in metadata["relative_file_paths"]]
            except (OSError, yaml.YAMLError, TypeError, KeyError, ValueError, RecursionError):
                self.report(f"{folder.name} has no readable metadata.yaml, so its recording may have been interrupted")
                continue
            total = (total or 0) + declared
            if found < declared:
                missing = "".join(f"; {name} is missing" for name in names if not (folder / name).exists())
                self.report(f"{folder.name} declares {declared} messages but holds {found}{missing}")
        return total

    def _samples(self, types: dict[str, str]) -> dict[str, Any]:
        samples = {}
        for topic in (topic for topic, kind in types.items() if kind in PICTURE_TYPES):
            with suppress(FlightError, StopIteration):
                samples[topic] = self._decoder.decode(next(self._records({topic})))
        return samples

    def _listing(self) -> str:
        topics = ", ".join(
            f"{topic} ({kind}, {self._counts[topic]} messages)" for topic, kind in sorted(self._types.items())
        )
        return f"its topics are {topics}" if topics else "it has no topics"
