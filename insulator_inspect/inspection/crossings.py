"""Whose defect it is, where one string passes in front of another.

One picture cannot say, least of all when the two share a box. The frames before it can.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.boxes import centres, sizes
from insulator_inspect.inspection.looks import judge
from insulator_inspect.inspection.shot import Shot
from insulator_inspect.inspection.sighting import Sighting
from insulator_inspect.inspection.tracker import GATE, UNSTEADY, Track


def borrowed(shot: Shot, index: int, tracks: Sequence[Track], sightings: Mapping[int, Sighting]) -> list[int]:
    """The rows of the defects that are new on this string, and just where a neighbour is known to be damaged."""
    own, labels, boxes = shot.tracks[index], shot.found.labels, shot.found.boxes
    return [
        row
        for row in shot.defect_rows(index)
        if labels[row] not in judge(sightings[own].looks).defects
        if any(
            _is_damaged_at(sightings[track.number], *_expected(track, shot.time_s), centres(boxes[row]))
            for track in tracks
            if track.number != own
        )
    ]


def shares_box(shot: Shot, index: int, tracks: Sequence[Track]) -> bool:
    """Whether a string that has just gone missing should be in this one's box."""
    spot = centres(shot.boxes[index])
    return any(track.missed and track.age_s and _covers(*_expected(track, shot.time_s), spot) for track in tracks)


def _expected(track: Track, time_s: float) -> tuple[Array, float]:
    """Its box, and how many pixels off that may be."""
    hidden_s = time_s - track.seen_s
    box = np.add(track.box, np.tile(track.velocity, 2) * hidden_s)
    return box, UNSTEADY[0] * hidden_s * sizes(box).max()


def _covers(box: Array, slack: float, spot: Array) -> bool:
    return bool((abs(spot - centres(box)) <= sizes(box) / 2 + slack).all())


def _is_damaged_at(sighting: Sighting, box: Array, slack: float, spot: Array) -> bool:
    """Under any label, since a defect that is half hidden is easily taken for another kind."""
    if not _covers(box, slack, spot):
        return False
    confirmed = judge(sighting.looks).defects
    shares = (
        (centres(np.array(defect["box"])) - then[:2]) / sizes(then)
        for evidence in sighting.evidence
        for then in [np.array(evidence.properties["box"])]
        for defect in evidence.showing(confirmed)["defects"]
    )
    reach = GATE * sizes(box).max() + slack
    return any(np.linalg.norm(box[:2] + share * sizes(box) - spot) < reach for share in shares)
