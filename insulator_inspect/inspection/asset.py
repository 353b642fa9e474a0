"""One physical string, and its Feature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from insulator_inspect.geo.line import Line
from insulator_inspect.geo.locator import at_tower, best_ray, fuse
from insulator_inspect.geo.place import Place
from insulator_inspect.geo.rays import from_rows, to_rows
from insulator_inspect.geo.triangulation import triangulate
from insulator_inspect.inspection.evidence import Evidence
from insulator_inspect.inspection.looks import Verdict, judge
from insulator_inspect.inspection.severity import SeverityRule
from insulator_inspect.inspection.sighting import Sighting
from insulator_inspect.inspection.store import Feature, is_finding
from insulator_inspect.inspection.timeline import rfc3339

SCHEMA = 1
MAX_SIGHTINGS = 12
WEAK_PARALLAX = "the views are too few or too much alike to triangulate"


@dataclass(eq=False)
class Asset:
    id: str
    sightings: list[Sighting] = field(default_factory=list)
    feature: Feature = field(default_factory=dict)
    """As last stored; empty until then."""
    alert: Feature | None = None
    """As last announced."""
    _joint: tuple[Sequence[Place], Place | None] = (), None

    @property
    def announced(self) -> list[str]:
        return self.alert["properties"]["defects"] if self.alert and is_finding(self.alert) else []

    @property
    def dormant(self) -> bool:
        """Whether the last run did not find it. It keeps its sightings, so that a later run finds it under its id."""
        return bool(self.feature and self.feature["properties"]["status"] == "retracted")

    def add(self, *sightings: Sighting) -> None:
        self.sightings = [*(() if self.dormant else self.sightings), *sightings]

    def prune(self) -> None:
        """Bound the memory of a string that is seen again and again.

        What shows a defect or places it is kept, and else the latest, whose GNSS error the next view will share.
        """
        if len(self.sightings) <= MAX_SIGHTINGS:
            return
        shown = self.evidence(self.verdict())

        def worth(sighting: Sighting) -> tuple[bool, bool, bool, int]:
            needed = not sighting.ended or any(evidence is shown for evidence in sighting.evidence)
            return needed, sighting.flagged, bool(sighting.place and sighting.place.measured), sighting.views

        while len(self.sightings) > MAX_SIGHTINGS:
            self.sightings.remove(min(self.sightings, key=worth))

    def verdict(self) -> Verdict:
        voters = self.sightings
        if any(s.flagged for s in voters) and not any(place.measured for place in self.anchors()):
            # Photos that were joined by guessed distances may be of a neighbour, and must not outvote a defect.
            voters = [s for s in voters if s.suspect or not s.sparse]
        # A frame that is seen twice has one vote.
        looks = {(s.reel.stream, look.tick_ns): look for s in voters for look in s.looks}
        final = any(sighting.ended and sighting.looks for sighting in self.sightings)
        return judge(list(looks.values()), self.announced, final)

    def anchors(self) -> list[Place]:
        """Its places to match others against: each sighting's, and the one that they fix only together."""
        places = [sighting.place for sighting in self.sightings if sighting.place]
        if len(places) < 2 or any(place.method == "triangulation" for place in places):
            return places
        if self._joint[0] != places:
            self._joint = places, self._triangulate_sightings()
        return [*places, joint] if (joint := self._joint[1]) else places

    def _triangulate_sightings(self) -> Place | None:
        parts = [sighting.main_rays for sighting in self.sightings if sighting.place]
        datum = max((name for name, _ in parts), key=[name for name, _ in parts].count)
        rays = from_rows(np.vstack([to_rows(best_ray(rays)) for name, rays in parts if name == datum]))
        rays = rays[rays["direction"].any(axis=1) & (rays["cut"] == 0)]
        return triangulate(rays, datum, self.sightings[-1].length, separate=True)

    def place(self, line: Line) -> Place | None:
        anchors = self.anchors()
        if triangulated := [place for place in anchors if place.method == "triangulation"]:
            return fuse(triangulated)
        order = ("range", "tower", "size", "drone")
        fallbacks = (at_tower(place, line) for place in anchors)
        return min(fallbacks, key=lambda place: (order.index(place.method), place.error_m), default=None)

    def evidence(self, verdict: Verdict) -> Evidence | None:
        pictures = (evidence for sighting in self.sightings for evidence in sighting.evidence)
        return max(pictures, key=lambda evidence: evidence.rank(verdict.defects), default=None)

    def describe(self, verdict: Verdict, line: Line, severity: SeverityRule) -> Feature:
        """The Feature as things stand, still under the last revision."""
        place, evidence = self.place(line), self.evidence(verdict)
        first_ns = min((sighting.stamp_ns for sighting in self.sightings if sighting.stamp_ns), default=0)
        note = min((sighting.note for sighting in self.sightings), key=len)
        geometry, location = _location(place)
        properties = {
            "schema": SCHEMA,
            "inspection": self.id.partition("-")[0],
            "revision": self.alert["properties"]["revision"] if self.alert else 0,
            "revised": self.alert["properties"]["revised"] if self.alert else None,
            "status": "active",
            "merged_into": None,
            "condition": verdict.condition,
            "hindrance": verdict.hindrance or None,
            "defects": list(verdict.defects),
            "defect_counts": verdict.defects,
            "score": round(verdict.score, 3),
            "severity": severity(verdict.labels) if verdict.defects else None,
            "tower": line.tower_of(place) if place else None,
            **location,
            "location_note": note or (None if place and place.measured else WEAK_PARALLAX),
            "time": rfc3339(first_ns),
            "views": sum(sighting.views for sighting in self.sightings),
            "evidence": evidence.showing(verdict.defects) if evidence else None,
        }
        return {"type": "Feature", "id": self.id, "geometry": geometry, "properties": properties}


def _location(place: Place | None) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    properties: dict[str, Any] = dict.fromkeys(("error_m", "height_m", "vertical_error_m", "height_datum"))
    if place is None:
        return None, {"located_by": "none"} | properties
    latitude, longitude, height_m = place.geodetic
    coordinates = [round(longitude, 8), round(latitude, 8)]
    properties["error_m"] = round(place.error_m, 2)
    if place.datum and place.method != "drone":
        properties |= {
            "height_m": round(height_m, 2),
            "vertical_error_m": round(place.vertical_error_m, 2),
            "height_datum": place.datum,
        }
        if place.datum == "ellipsoid":  # The only height that GeoJSON allows.
            coordinates.append(properties["height_m"])
    return {"type": "Point", "coordinates": coordinates}, {"located_by": place.method} | properties
