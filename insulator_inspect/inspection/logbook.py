"""What is stored about the flight itself: its path, the towers that came into view, and the summary."""

from __future__ import annotations

import json
import math
import threading
from collections.abc import Mapping
from dataclasses import asdict, astuple
from typing import Any

from insulator_inspect.core.frame import Skipped
from insulator_inspect.core.telemetry import Calibration, CameraPose, Fix
from insulator_inspect.geo.geodesy import LocalFrame, ecef
from insulator_inspect.geo.line import Line
from insulator_inspect.inspection.store import Store
from insulator_inspect.inspection.timeline import rfc3339
from insulator_inspect.inspection.writer import Writer

PATH_STEP_M = 3.0
EXAMPLES = 20


class Logbook:
    def __init__(self, store: Store, writer: Writer, line: Line) -> None:
        meta = store.meta()
        self.summary = store.summary()
        self.origin = LocalFrame(*meta["origin"]) if "origin" in meta else None
        self.frames = self.skipped = 0
        """Of this flight."""
        self._writer, self._line = writer, line
        self._flights: dict[str, dict[str, Any]] = meta.get("by_flight", {})
        self._flight = ""
        self._examples: list[tuple[str, str]] = []
        self._problems: dict[str, tuple[str, int]] = {}
        self._poses = 0
        self.remarks: list[str] = []
        self._span_ns: tuple[int, ...] = ()
        self._last_point = ecef(0, 0)
        self._in_view: set[str] = set()
        self._lock = threading.Lock()

    def begin(self, flight: str) -> None:
        """A flight's figures replace those of an earlier run under the same name."""
        with self._lock:
            self._flight, self.frames, self.skipped, self._examples, self._problems = flight, 0, 0, [], {}
            self._poses, self.remarks = 0, []

    def rename(self, key: str, name: str) -> None:
        """Know the flight by its first frame, which a copy or a renamed folder still has."""
        self._flight = key
        if name and name not in self.summary.flights:
            self.summary.flights.append(name)

    def list_towers(self) -> None:
        """Replace the stored list; a tower that has not moved stays as seen."""
        towers = self._line.towers
        names = json.dumps([tower.name for tower in towers])
        self._writer.put(("DELETE FROM towers WHERE name NOT IN (SELECT value FROM json_each(?))", [(names,)]))
        upsert = """INSERT INTO towers VALUES (?, ?, ?, 0) ON CONFLICT (name) DO UPDATE SET
            in_view = in_view AND (latitude, longitude) = (excluded.latitude, excluded.longitude),
            latitude = excluded.latitude, longitude = excluded.longitude"""
        self._writer.put((upsert, [astuple(tower) for tower in towers]))

    def count(self, stamp_ns: int) -> None:
        self.frames += 1
        if stamp_ns:
            self._span_ns = min((stamp_ns, *self._span_ns)), max((stamp_ns, *self._span_ns))

    def skip(self, skipped: Skipped) -> None:
        with self._lock:
            self.skipped += 1
            self._examples = [*self._examples, (skipped.source, skipped.reason)][:EXAMPLES]

    def start_at(self, fix: Fix) -> None:
        self.origin = self.origin or LocalFrame(fix.latitude, fix.longitude, float(fix.height_m or 0), fix.datum)

    def fly(self, pose: CameraPose, calibration: Calibration | None) -> None:
        fix = pose.fix
        self.start_at(fix)
        point = ecef(fix.latitude, fix.longitude)
        if math.dist(point, self._last_point) > PATH_STEP_M:
            self._last_point = point
            row = min(max(fix.stamp_ns, 0), 2**63 - 1), fix.latitude, fix.longitude
            self._writer.put(("INSERT OR IGNORE INTO path VALUES (?, ?, ?)", [row]))
        if self._line.towers and (names := set(self._line.in_view(pose, calibration)) - self._in_view):
            self._in_view |= names
            self._writer.put(("UPDATE towers SET in_view = 1 WHERE name = ?", [(name,) for name in names]))

    def count_problems(self, problems: Mapping[str, str]) -> None:
        """Those of one frame's pose."""
        self._poses += 1
        for key, text in problems.items():
            self._problems[key] = text, self._problems.get(key, ("", 0))[1] + 1

    def _problem_lines(self) -> list[str]:
        """Leaves out what only passed, such as the wait for the first fix."""
        shares = [(text, count / self._poses) for text, count in self._problems.values()]
        lines = [
            text if share > 0.95 else f"in {share:.0%} of the frames, {text}" for text, share in shares if share > 0.01
        ]
        return [*self.remarks, *lines]

    def save(self, **meta: object) -> None:
        summary = self.summary
        with self._lock:
            if self.frames or self.skipped:
                self._flights[self._flight] = {
                    "frames": self.frames,
                    "skipped": self.skipped,
                    "examples": list(self._examples),
                    "problems": self._problem_lines(),
                }
        flights = list(self._flights.values())
        summary.frames, summary.skipped = (sum(flight[name] for flight in flights) for name in ("frames", "skipped"))
        summary.skipped_examples = [example for flight in flights for example in flight["examples"]][:EXAMPLES]
        summary.problems = list(dict.fromkeys(problem for flight in flights for problem in flight["problems"]))
        times = sorted(filter(None, (summary.first_time, summary.last_time, *map(rfc3339, self._span_ns))))
        summary.first_time, summary.last_time = (times[0], times[-1]) if times else (None, None)
        meta |= (
            asdict(summary) | {"by_flight": self._flights} | ({"origin": astuple(self.origin)} if self.origin else {})
        )
        self._writer.put(("REPLACE INTO meta VALUES (?, ?)", [(key, json.dumps(value)) for key, value in meta.items()]))
