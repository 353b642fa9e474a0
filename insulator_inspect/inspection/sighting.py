"""All that one track, or one photo, saw of one string."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import NO_STRING
from insulator_inspect.geo.locator import locate
from insulator_inspect.geo.place import Length, Place
from insulator_inspect.geo.rays import from_rows, to_rows
from insulator_inspect.inspection.discs import DiscRow
from insulator_inspect.inspection.evidence import Evidence
from insulator_inspect.inspection.looks import Look, judge
from insulator_inspect.inspection.timeline import Reel, Tick
from insulator_inspect.inspection.tracker import EDGE

MAX_RAYS, MAX_TRAIL, MAX_LOOKS = 32, 16, 32
"""What is kept of a track of any length."""
SLIVER = 0.1
SAME_SCENE_LEVELS = 2
BRIEF_NS, BRIEF_BOX_STD = 10**9, 0.3
"""A track as short as this is often of a box that held part of a string, or two."""


@dataclass(eq=False)
class Sighting:
    reel: Reel
    stamp_ns: int
    length: Length
    """Of a typical string."""
    sparse: bool
    """Whether its frames are photos, or as far apart."""
    views: int = 0
    trail: list[list[float]] = field(default_factory=list)
    """Some of its frames, always with the first and the last: the tick, then the box as shares of the picture."""
    looks: list[Look] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    """The best for each set of defects that a look saw."""
    rays: dict[str, list[Array]] = field(default_factory=dict)
    """Rows of `RAY`, by height datum."""
    notes: dict[str, int] = field(default_factory=dict)
    """How often its poses lacked what; the empty note counts those that lacked nothing."""
    sight: Sequence[float] = ()
    """The direction in which it was last seen, if known."""
    scenes: tuple[bytes, bytes] = b"", b""
    """Thumbnails of its first and last frames."""
    ended: bool = False
    _place: Place | None = None

    def add_view(self, tick: Tick, box: list[float]) -> None:
        self.scenes = self.scenes[0] if self.views else tick.scene, tick.scene
        # The last entry is provisional; those before it are evenly spaced, and thinned by half as they fill up.
        stride = 1 << (self.views // (2 * MAX_TRAIL)).bit_length()
        if self.views and (self.views - 1) % stride:
            self.trail.pop()
        self.trail.append([tick.ns, *box])
        self.views += 1
        if len(self.trail) > 2 * MAX_TRAIL:
            del self.trail[1:-1:2]

    def add_look(self, look: Look) -> None:
        self.looks.append(replace(look, sight=self.sight))
        if len(self.looks) > MAX_LOOKS:
            self.looks.remove(min(self.looks[:-2], key=lambda old: old.detail))

    def add_ray(self, datum: str, row: Array, sight: Sequence[float]) -> None:
        if any(sight):
            if not self.sight:
                self.looks = [replace(look, sight=sight) for look in self.looks]
            self.sight = sight
        rows = self.rays.setdefault(datum, [])
        rows.append(row)
        self._place = None
        if len(rows) >= 2 * MAX_RAYS:
            self._thin(rows)

    def end(self, confirmed: dict[str, int]) -> None:
        self.ended = True
        self.evidence = sorted(self.evidence, key=lambda evidence: evidence.rank(confirmed))[-1:]
        for rows in self.rays.values():
            self._thin(rows)

    def _thin(self, rows: list[Array]) -> None:
        """Keep rays spread evenly along the path, so that a long hover does not crowd out the approach."""
        if len(rows) > MAX_RAYS:
            rays = from_rows(rows)
            steps = np.linalg.norm(np.diff(rays["origin"], axis=0), axis=1) + 0.02 * abs(np.diff(rays["time_s"]))
            travelled = np.r_[0, np.cumsum(steps + 1e-6)]
            kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], MAX_RAYS)))
            rows[:], self._place = to_rows(rays[kept]), None

    @property
    def note(self) -> str:
        return max(self.notes, key=self.notes.__getitem__, default="")

    @property
    def blank(self) -> bool:
        """Whether it says nothing of the string's condition."""
        return judge(self.looks, final=True).condition == "not_assessed"

    @property
    def flagged(self) -> bool:
        """Whether it confirms a defect by itself."""
        return judge(self.looks, final=True).condition == "flagged"

    @property
    def lone(self) -> bool:
        """Whether it is one photo rather than a track."""
        return self.sparse and self.views == 1

    @property
    def brief(self) -> bool:
        return self.span_ns[1] - self.span_ns[0] < BRIEF_NS

    @property
    def suspect(self) -> bool:
        return any(look.defects for look in self.looks)

    @property
    def mistaken(self) -> bool:
        """Whether every close look found that its box holds no string."""
        return bool(self.looks) and all(look.hindrance == NO_STRING for look in self.looks)

    @property
    def sliver(self) -> bool:
        """Whether it was never more than a harmless bit of something at the picture's edge."""
        return not self.suspect and all(
            min(x0, y0, 1 - x1, 1 - y1) < 2 * EDGE and max(x1 - x0, y1 - y0) < SLIVER
            for _, x0, y0, x1, y1 in self.trail
        )

    @property
    def span_ns(self) -> tuple[int, int]:
        return int(self.trail[0][0]), int(self.trail[-1][0])

    @property
    def main_rays(self) -> tuple[str, Array]:
        """The datum that most rays have, and those rays."""
        datum = max(self.rays, key=lambda name: len(self.rays[name]))
        return datum, from_rows(self.rays[datum])

    @property
    def place(self) -> Place | None:
        if self._place is None and self.rays:
            datum, rays = self.main_rays
            self._place = locate(rays, datum, self.length, BRIEF_BOX_STD * (self.brief and not self.sparse))
        return self._place

    def shared_ns(self, other: Sighting) -> int:
        """For how long both were in view; negative if never."""
        (first, last), (other_first, other_last) = self.span_ns, other.span_ns
        return min(last, other_last) - max(first, other_first)

    def distance(self, other: Sighting) -> float:
        """How far apart the boxes of the two were in the frames that they share, in string lengths."""
        if self.shared_ns(other) < 0:
            return math.inf
        mine, theirs = np.array(self.trail), np.array(other.trail)
        ticks = np.r_[mine[:, 0], theirs[:, 0]]
        ticks = ticks[(ticks >= max(mine[0, 0], theirs[0, 0])) & (ticks <= min(mine[-1, 0], theirs[-1, 0]))]
        first, second = (np.array([np.interp(ticks, t[:, 0], edge) for edge in t[:, 1:].T]) for t in (mine, theirs))
        return float(np.median(_box_distances(first, second))) if len(ticks) else math.inf

    def distance_after(self, other: Sighting) -> float:
        """The same for its first box and the other's last, if the camera still showed the same scene."""
        now, then = (np.frombuffer(scene, np.uint8).astype(int) for scene in (self.scenes[0], other.scenes[1]))
        if not len(now) or len(now) != len(then) or abs(now - then).mean() > SAME_SCENE_LEVELS:
            return math.inf
        return float(_box_distances(np.array(self.trail[0][1:]), np.array(other.trail[-1][1:])))

    def state(self) -> dict[str, Any]:
        """A snapshot for the store."""
        return {
            "reel": asdict(self.reel),
            "stamp_ns": self.stamp_ns,
            "length": self.length,
            "sparse": self.sparse,
            "views": self.views,
            "trail": list(self.trail),
            "looks": [vars(look) | {"discs": look.discs and vars(look.discs)} for look in self.looks],
            "evidence": [[shown.quality, shown.properties] for shown in self.evidence if not shown.exposures],
            "rays": {datum: np.array(rows).tolist() for datum, rows in self.rays.items()},
            "scenes": [scene.hex() for scene in self.scenes],
            "notes": dict(self.notes),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Sighting:
        parts: dict[str, Any] = {
            "reel": Reel(**state["reel"]),
            "length": Length(*state["length"]),
            "scenes": tuple(map(bytes.fromhex, state["scenes"])),
            "looks": [
                Look(**look | {"discs": look.get("discs") and DiscRow(**look["discs"])}) for look in state["looks"]
            ],
            "evidence": [Evidence(*shown) for shown in state["evidence"]],
            "rays": {datum: list(np.array(rows)) for datum, rows in state["rays"].items()},
        }
        return cls(**state | parts, ended=True)


def _box_distances(first: Array, second: Array) -> Array:
    """Boxes are columns."""
    return np.asarray(abs(first - second).max(axis=0) / np.maximum((first[2:] - first[:2]).max(axis=0), 1e-6))
