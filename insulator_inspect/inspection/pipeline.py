"""The one pipeline behind the live node and every recorded flight."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from insulator_inspect.core.detections import Detections
from insulator_inspect.core.errors import SettingsError, StoreError
from insulator_inspect.core.frame import Event, Frame, Skipped
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Calibration, CameraPose, Fix
from insulator_inspect.geo.camera import Lens
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.geo.line import Line
from insulator_inspect.geo.poses import PoseHistory
from insulator_inspect.geo.towers import Tower, read_towers
from insulator_inspect.inspection.foresight import Searched, search_ahead
from insulator_inspect.inspection.logbook import Logbook
from insulator_inspect.inspection.observer import Answer, Observer
from insulator_inspect.inspection.register import Register
from insulator_inspect.inspection.severity import SeverityRule
from insulator_inspect.inspection.store import Feature, Store
from insulator_inspect.inspection.timeline import Timeline
from insulator_inspect.inspection.writer import Writer

if TYPE_CHECKING:
    from insulator_inspect.detect import Detector

SAVE_FRAMES = 100
SKIPPED_IDS = 1000
"""After a crash, numbering leaps this far: with a full disk, ids may have been announced but never stored."""


@dataclass(frozen=True)
class Status:
    counters: dict[str, int]
    problems: dict[str, str]
    """What is wrong now and what to do about it, by kind."""


class Inspection:
    """One output folder, new or resumed.

    Frames are fed from one thread; telemetry, `update`, `features` and `status` may come from others. `on_alert` gets
    each new, changed, merged or retracted finding on the writer's thread, once it is stored.
    """

    def __init__(
        self,
        output_dir: str | Path,
        settings: Settings | None = None,
        detector: Detector | None = None,
        on_alert: Callable[[Feature], object] | None = None,
    ) -> None:
        self.folder = Path(output_dir).expanduser()
        self.settings = settings = settings or Settings()
        # Whatever can be wrong with the settings comes up before the folder is touched.
        lens = Lens(settings)
        towers = read_towers(settings.towers) if settings.towers else None
        if detector is None:
            from insulator_inspect.detect import Detector

            detector = Detector.from_settings(settings)
        self.detector = detector
        self._severity = self._severity_rule(settings)

        with ExitStack() as resources:
            resources.enter_context(closing(_claim(self.folder)))
            store = resources.enter_context(Store(self.folder, create=True))
            meta, listed = store.meta(), [Tower(*row[:3]) for row in store.rows("SELECT * FROM towers ORDER BY rowid")]
            self.id: str = meta["inspection"]
            self._session: int = meta.get("session", 0) + 1
            self._writer = resources.enter_context(closing(Writer(self.folder, store.alerts(), on_alert)))
            line = Line(listed if towers is None else towers, settings.tower_radius_m)
            first_number = max(store.last_number(), meta.get("first_number", 0)) + 1 + SKIPPED_IDS * meta.get("open", 0)
            self._register = Register(store, self._writer, line, self._severity, first_number)
            self._logbook = Logbook(store, self._writer, line)
            self._observer = Observer(detector, settings, lens, self._register, self._logbook)
            self._timeline = Timeline(self._session)
            self._frames = self._skipped = 0
            self._last_skipped: Skipped | None = None

            if line.towers != listed:
                self._logbook.list_towers()
            if line.towers != listed or self._logbook.summary.severity_rules != self._severity.rules:
                self._register.refresh()
            self._logbook.begin(f"live {self._session}")
            self._logbook.summary.model = Path(settings.model).name
            self._save(session=self._session, open=True, first_number=first_number - 1)
            self._resources: ExitStack | None = resources.pop_all()

    def __enter__(self) -> Inspection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def feed(self, event: Event, answer: Answer | None = None) -> Detections | None:
        """Take in one event. A frame's detections come back at once; its findings follow through `on_alert`.

        `answer` is called with the detections sooner still, before the frame's evidence and geotags are worked out.
        """
        match event:
            case Frame():
                return self._see(event, answer=answer)
            case Skipped():
                self._skipped, self._last_skipped = self._skipped + 1, event
                self._logbook.skip(event)
            case Calibration():
                self._observer.lens.reported = event
            case _:
                self._observer.poses.add(event)
                if isinstance(event, Fix):
                    self._logbook.start_at(event)
        return None

    def run(self, flight: Iterable[Event], name: str = "", on_event: Callable[[Event], object] | None = None) -> None:
        """Go through a whole recording. What an earlier run found in its frames, and this one did not, is retracted.

        The flight is read a few frames ahead, perhaps on another thread, so each frame needs an array of its own.
        """
        self.flush()
        self._timeline.restart(recorded=True)
        self._observer.poses = PoseHistory(self.settings)
        before, named = self._timeline.last_reel, False
        self._logbook.begin(name or "recording")
        with closing(search_ahead(self.detector, flight)) as events:
            for event in events:
                if isinstance(event, Searched):
                    self._see(event.frame, event.found)
                else:
                    self.feed(event)
                if not named and self._timeline.spans:
                    self._logbook.rename(" ".join(self._timeline.spans[0][:2]), name)
                    named = True
                if on_event:
                    on_event(event.frame if isinstance(event, Searched) else event)
        self._observer.flush()
        self._register.withdraw(self._timeline.spans, before)
        self._register.reconsider()
        self._logbook.remarks = list(getattr(flight, "problems", ()))
        self._save()
        self._timeline.restart(recorded=False)
        self._logbook.begin(f"live {self._session}")

    def flush(self) -> None:
        """End every track, so that all that was seen is stored and announced. For when frames stop coming."""
        self._observer.flush()
        self._timeline.cut()
        self._save()

    def close(self) -> None:
        resources, self._resources = self._resources, None
        if resources:
            with resources:
                self._observer.flush()
                self._register.reconsider()
                self._save(open=False)

    def update(self, settings: Settings) -> None:
        """Apply the settings that may change in flight."""
        self._severity = self._severity_rule(settings)
        self.settings = self._observer.poses.settings = settings
        self.detector.min_score = settings.min_score

    def features(self) -> list[Feature]:
        """The active findings, each as last announced."""
        return self._writer.findings()

    def status(self) -> Status:
        counters = {"frames": self._frames, "skipped": self._skipped, **self._observer.counters}
        counters |= {"findings": self._writer.finding_count, "alerts": self._writer.alerts_sent}
        problems = self._observer.problems | {"time": self._timeline.problem, "disk": self._writer.problem}
        if skipped := self._last_skipped:
            problems["frames"] = f"skipped {skipped.source}: {skipped.reason}"
        return Status(counters, {key: text for key, text in problems.items() if text})

    @property
    def camera(self) -> CameraPose | None:
        """The pose of a recent frame."""
        return self._observer.camera

    @property
    def origin(self) -> LocalFrame | None:
        """East, north and up from the inspection's first fix."""
        return self._logbook.origin

    def _see(self, frame: Frame, found: Detections | None = None, answer: Answer | None = None) -> Detections:
        if self._resources is None:
            raise StoreError(f"the inspection in {self.folder} is closed")
        self._writer.check()
        if self._severity.rules != self._register.severity.rules:
            self._register.severity = self._severity
            self._register.refresh()
        detections = self._observer.see(frame, self._timeline.tick(frame), found, answer)
        self._frames += 1
        self._logbook.count(frame.stamp_ns)
        if self._frames % SAVE_FRAMES == 0:
            self._save()
            self._last_skipped = None
        return detections

    def _severity_rule(self, settings: Settings) -> SeverityRule:
        rule = SeverityRule.from_settings(settings)
        if unknown := rule.unknown_labels(self.detector.labels):
            raise SettingsError(f"the severity rule names {unknown[0]!r}, which the model does not report")
        return rule

    def _save(self, **meta: object) -> None:
        self._logbook.summary.severity_rules = self._register.severity.rules
        self._logbook.save(**meta)


def _claim(folder: Path) -> sqlite3.Connection:
    """Be the folder's only writer. SQLite's lock works on every system, and goes with the process that holds it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(folder / ".lock", timeout=0, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"cannot use {folder} as an inspection folder: {error}") from error
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        cause = "another inspection is writing to it" if "locked" in str(error) else error
        raise StoreError(f"cannot use {folder}: {cause}") from error
    return lock
