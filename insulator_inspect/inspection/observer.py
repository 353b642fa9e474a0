"""From frames to sightings: detect, track, look closely, and cast rays once the poses are in."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.frame import Frame
from insulator_inspect.core.settings.inspection import InspectionSettings
from insulator_inspect.core.telemetry import Calibration, CameraPose
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.geo.camera import Lens
from insulator_inspect.geo.poses import NO_DIRECTION, Moment, PoseHistory
from insulator_inspect.geo.rays import cast, to_rows
from insulator_inspect.inspection.attention import Attention, sharpness
from insulator_inspect.inspection.crossings import borrowed, shares_box
from insulator_inspect.inspection.evidence import Photographer
from insulator_inspect.inspection.foresight import search
from insulator_inspect.inspection.logbook import Logbook
from insulator_inspect.inspection.register import FLEETING_VIEWS, Register
from insulator_inspect.inspection.shot import Shot
from insulator_inspect.inspection.sighting import Sighting
from insulator_inspect.inspection.timeline import Reel, Tick
from insulator_inspect.inspection.tracker import Tracker

if TYPE_CHECKING:
    from insulator_inspect.detect import Detector

RAY_STEP_S = 0.12
"""Rays closer in time than this add cost but no baseline."""
WAIT_S = 1.1
"""How long a frame waits for the pose that follows it."""
REVIEW_S, SETTLED_REVIEW_S = 0.7, 3.0
"""How often a finding in view is located again: at first, and later."""
LOG_S = 0.5
HOLD_S = 4.0
"""How long a confirmed defect may wait to be told from one that is already on the list."""
BETTER = 1.1
CAUSES = ("position", "attitude", "calibration", "clocks")
"""The problems that spoil a geotag, the gravest first."""

Answer = Callable[[Detections], object]


@dataclass(frozen=True, eq=False)
class _Observation:
    """A frame without its pixels, waiting for its pose."""

    time_s: float
    moment: Moment
    pose: CameraPose | None
    calibration: Calibration | None
    boxes: Array
    cut: list[bool]
    sightings: list[Sighting]


class Observer:
    def __init__(
        self, detector: Detector, settings: InspectionSettings, lens: Lens, register: Register, logbook: Logbook
    ) -> None:
        self.poses, self.lens = PoseHistory(settings), lens
        self.camera: CameraPose | None = None
        self.problems: dict[str, str] = {}
        self.counters = dict.fromkeys(("strings", "tracks", "looks", "posed_frames"), 0)
        self._detector, self._register, self._logbook = detector, register, logbook
        self._tracker, self._attention = Tracker(), Attention()
        self._sightings: dict[int, Sighting] = {}
        self._waiting: deque[_Observation] = deque()
        self._lost: list[int] = []
        """Tracks that are over but for the poses of their last frames."""
        self._reviews: dict[Sighting, tuple[float, float]] = {}
        """For each track that has shown a defect: when it first did so, and when it is next reviewed."""
        self._reel: Reel | None = None
        self._observed_s = self._logged_s = -np.inf

    def see(self, frame: Frame, tick: Tick, found: Detections | None, answer: Answer | None) -> Detections:
        """`found` is given where the frame has been searched already. `answer` gets the result at the first moment."""
        if tick.reel != self._reel:
            self.flush()
            self._reel = tick.reel
        self._register.stamp_ns = frame.stamp_ns
        # Before the network runs, while the poses are as they were when the frame came.
        moment = Moment(frame.stamp_ns) if frame.pose else self.poses.moment(frame.stamp_ns)
        shot = Shot(frame, tick, search(self._detector, frame).found if found is None else found)
        ended, fresh = self._track(shot)
        chosen = self._look(shot)
        tracks = np.full(len(shot.found) + 1, -1)
        tracks[shot.rows] = shot.tracks
        detections = replace(shot.found, tracks=np.maximum(tracks[:-1], tracks[shot.found.parents]))
        if answer:
            answer(detections)

        self._record_looks(shot, chosen)
        height, width = frame.image.shape[:2]
        if fresh or shot.time_s - self._observed_s >= RAY_STEP_S:
            self._observed_s = shot.time_s
            calibration = self.lens.calibration(width, height, frame.calibration)
            sightings = [self._sightings[track] for track in shot.tracks]
            self._waiting.append(
                _Observation(shot.time_s, moment, frame.pose, calibration, shot.boxes, shot.cut, sightings)
            )
        if frame.still:
            self.flush()
        else:
            self._cast_rays(shot.time_s)
            self._lost += ended
            self._end_lost()
            self._review(shot.time_s)
        return detections

    def flush(self) -> None:
        """End every track, with the poses that there are."""
        self._cast_rays(np.inf)
        self._lost = list(self._sightings)
        self._end_lost()
        self._tracker.clear()
        self._observed_s = self._logged_s = -np.inf

    def _track(self, shot: Shot) -> tuple[list[int], bool]:
        """The tracks that have ended, and whether any has begun."""
        height, width = shot.frame.image.shape[:2]
        shot.tracks, ended = self._tracker.update(shot.boxes, shot.time_s, (width, height))
        known = len(self._sightings)
        for track, (x0, y0, x1, y1) in zip(shot.tracks, shot.boxes.tolist(), strict=True):
            if track not in self._sightings:
                length = self._register.typical_length(self.poses.settings.string_length_m)
                self._sightings[track] = Sighting(shot.tick.reel, shot.frame.stamp_ns, length, shot.sparse)
            self._sightings[track].sparse |= shot.sparse
            self._sightings[track].add_view(shot.tick, [x0 / width, y0 / height, x1 / width, y1 / height])
        self.counters["strings"] += len(shot.tracks)
        self.counters["tracks"] += len(self._sightings) - known
        return ended, len(self._sightings) > known

    def _look(self, shot: Shot) -> list[int]:
        """The strings that have had a close look in this frame."""
        if shot.frame.still:
            return list(range(len(shot.rows)))
        limit = len(shot.rows) if shot.sparse else self.poses.settings.looks_per_frame
        if chosen := self._attention.choose(shot, self._sightings, limit):
            shot.found = self._detector.examine(shot.frame.image, shot.found, shot.rows[chosen])
        return chosen

    def _record_looks(self, shot: Shot, chosen: list[int]) -> None:
        settings, photographer = self.poses.settings, Photographer(shot)
        self.counters["looks"] += len(chosen)
        for index, track in enumerate(shot.tracks):
            sighting = self._sightings[track]
            if index in chosen:
                shot.borrowed += borrowed(shot, index, self._tracker.tracks, self._sightings)
                sighting.add_look(look := shot.look(index, settings.still_score))
                if not shot.frame.still:
                    self._attention.looked(shot, index, sighting)
                if look.defects or sighting in self._reviews:
                    self._reviews[sighting] = self._reviews.get(sighting, (shot.time_s,))[0], shot.time_s
                mixed = shot.is_crossed(index) or shares_box(shot, index, self._tracker.tracks)
                _keep_evidence(sighting, shot, index, photographer, mixed)
            elif not sighting.evidence and (shot.sparse or sighting.views == FLEETING_VIEWS):
                _keep_evidence(sighting, shot, index, photographer)

    def _cast_rays(self, now_s: float) -> None:
        while self._waiting:
            seen = self._waiting[0]
            if not (seen.pose or now_s - seen.time_s >= WAIT_S or self.poses.has_passed(seen.moment)):
                return
            self._waiting.popleft()
            pose = self.camera = seen.pose or self.poses.at(seen.moment)
            if seen.pose:
                problems = {"attitude": seen.pose.note or NO_DIRECTION} if seen.pose.enu_from_camera is None else {}
            else:
                problems = self.poses.problems
            self.problems = problems = problems | ({} if seen.calibration else {"calibration": self.lens.problem})
            self._logbook.count_problems(problems)
            note = next((problems[key] for key in CAUSES if key in problems), "")
            for sighting in seen.sightings:
                sighting.notes[note] = sighting.notes.get(note, 0) + 1
            if pose:
                self._add_rays(seen, pose)

    def _add_rays(self, seen: _Observation, pose: CameraPose) -> None:
        self.counters["posed_frames"] += 1
        if seen.time_s - self._logged_s >= LOG_S:
            self._logged_s = seen.time_s
            self._logbook.fly(pose, seen.calibration)
        if not seen.sightings:
            return
        time_s = seen.moment.stamp_ns / SECOND_NS
        rays = cast(pose, seen.calibration, seen.boxes, np.array(seen.cut), time_s, self.poses.settings)
        datum = "" if pose.fix.height_m is None else pose.fix.datum
        for sighting, row, sight in zip(seen.sightings, to_rows(rays), rays["direction"].tolist(), strict=True):
            sighting.add_ray(datum, row, sight)

    def _end_lost(self) -> None:
        for track in list(self._lost):
            sighting = self._sightings[track]
            if any(sighting in seen.sightings for seen in self._waiting):
                continue
            self._lost.remove(track)
            self._register.settle(sighting, self._sightings.values())
            del self._sightings[track]
            self._reviews.pop(sighting, None)
            self._attention.forget(track)

    def _review(self, now_s: float) -> None:
        for sighting, (suspected_s, due_s) in self._reviews.items():
            # A first alert without a position, when one is a moment away, would only be followed by a second.
            posed = sighting.notes or not self._waiting
            if now_s >= due_s and posed:
                may_wait = now_s - suspected_s < HOLD_S
                self._reviews[sighting] = suspected_s, now_s + (REVIEW_S if may_wait else SETTLED_REVIEW_S)
                self._register.review(sighting, self._sightings.values(), may_wait)


def _keep_evidence(sighting: Sighting, shot: Shot, index: int, photographer: Photographer, mixed: bool = False) -> None:
    """Keep this view if it is the best so far of the defects that it shows, or of none.

    A `mixed` box holds two strings. It is larger for that, and may show the wrong one best.
    """
    labels = shot.suspected(index)
    quality = shot.details[index] * sharpness(shot.frame.image, shot.boxes[index]) ** 0.5
    rivals = [evidence for evidence in sighting.evidence if evidence.labels == labels]
    if not rivals or (quality > BETTER * rivals[0].quality and not mixed):
        others = [evidence for evidence in sighting.evidence if evidence.labels != labels]
        sighting.evidence = [*others, photographer.take(index, quality)]
