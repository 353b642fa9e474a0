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
    """The rows of the defects that are new on this string, and just where a neighbour is known to have them."""
    own, labels, boxes = shot.tracks[index], shot.found.labels, shot.found.boxes
    return [
        row
        for row in shot.defect_rows(index)
        if labels[row] not in judge(sightings[own].looks).defects
        if any(
            _has(sightings[track.number], track, shot.time_s, labels[row], centres(boxes[row]))
            for track in tracks
            if track.number != own
        )
    ]


def _has(sighting: Sighting, track: Track, time_s: float, label: str, spot: Array) -> bool:
    hidden_s = time_s - track.seen_s
    box = np.add(track.box, np.tile(track.velocity, 2) * hidden_s)
    length = sizes(box).max()
    slack = UNSTEADY[0] * hidden_s * length
    if (abs(spot - centres(box)) > sizes(box) / 2 + slack).any() or label not in judge(sighting.looks).defects:
        return False
    shares = (
        (centres(np.array(defect["box"])) - then[:2]) / sizes(then)
        for evidence in sighting.evidence
        for then in [np.array(evidence.properties["box"])]
        for defect in evidence.properties["defects"]
        if defect["label"] == label
    )
    return any(np.linalg.norm(box[:2] + share * sizes(box) - spot) < GATE * length + slack for share in shares)
