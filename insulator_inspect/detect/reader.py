"""A string read disc by disc: a survey of its box, a straightened strip, and second opinions on each doubtful cap."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array
from insulator_inspect.core.cells import STRIDE, USUAL_DIAMETER_PX
from insulator_inspect.core.chains import GAP, HIDDEN, ROD, SOUND, Chain, Reading
from insulator_inspect.core.detections import Detections
from insulator_inspect.detect.grid import Grid, Lie, find_lie
from insulator_inspect.detect.legibility import LEAST_DIAMETER_PX, Quality, judged
from insulator_inspect.detect.linking import link
from insulator_inspect.detect.runtimes.base import Runtime
from insulator_inspect.detect.slots import Slots
from insulator_inspect.detect.strips import CAP_CANVAS, FINE_SURVEY_CANVASES, Strip, survey
from insulator_inspect.detect.windows import Size

_UNREAD_DIAMETER_PX = 10
"""Narrower discs are not read at all."""
_SUSPECT = 0.22
"""A place that looks this much like a bare cap gets second opinions."""
_SURE_GAP = 0.65
_SPOILT_PRIOR = -0.12
"""Added to each cap's score in a view that is too small, dark, bright, noisy or blurred, where chance makes caps."""
_MOST_SUSPECTS = 6
_CAP_MIDDLE = np.array([CAP_CANVAS]) / 2
STILL_CAP_ZOOMS, VIDEO_CAP_ZOOMS = (1.2, 1.35, 1.05), (1.2,)
"""For each further view of a suspect. In video, later frames are views too."""
_MOST_STRIPS = 3
_SURE_ROD, _SURE_GLASS, _SURE_PRESENCE = 0.8, 0.85, 0.9
_CLEAR = 0.55
"""The least mean heat of a chain's discs for it to count as made out."""


@dataclass(frozen=True, eq=False)
class Read:
    reading: Reading
    presence: float = 0.0
    """How surely the box holds a chain or a rod, from 0 to 1."""
    diameter_px: float = 0.0
    gaps: Detections = field(default_factory=Detections.of)


@dataclass(frozen=True)
class Reader:
    """For the strings of one picture."""

    runtime: Runtime
    held: Any
    size: Size
    gap_score: float
    gap_column: int
    """Among the close look's scores."""
    cap_zooms: Sequence[float]

    def confirms(self, box: Array) -> bool:
        """Whether a survey alone shows plainly that a doubtful box holds a string."""
        lie = find_lie(self._grid(survey(box)), box)
        return bool(lie and lie.presence > _SURE_PRESENCE and lie.diameter_px >= LEAST_DIAMETER_PX)

    def read(self, box: Array) -> Read:
        grid = self._grid(survey(box))
        lie = find_lie(grid, box)
        if grid.strip.zoom < 1 and not (lie and lie.span > 0.7 and lie.diameter_px * grid.strip.zoom > STRIDE):
            lie = find_lie(grid := self._grid(survey(box, FINE_SURVEY_CANVASES)), box)
        if lie and lie.diameter_px < _UNREAD_DIAMETER_PX:
            return Read(Reading(hindrance="small"), lie.presence, lie.diameter_px)

        rows: list[Slots] = []
        for attempt in range(_MOST_STRIPS):
            if not (lie := lie and find_lie(grid := self._grid(lie.strip(box)), box)):
                break
            rows = [row for places in link(grid, lie) if (row := Slots.along(grid, places))]
            if len(beyond := self._runs_off(grid.strip, rows)):
                box = geometry.clip(geometry.enclosing(np.vstack([box, np.tile(beyond, 2)])), *self.size)
            elif attempt or _suits(grid.strip, lie, box):
                break
        pixels = self.runtime.pixels(self.held, grid.strip)
        if not lie:
            corners = grid.strip.to_canvas(box[[0, 1, 2, 1, 0, 3, 2, 3]].reshape(4, 2))
            return Read(Reading(hindrance=Quality.of(pixels, corners, 0).exposure or "unclear"))

        quality = Quality.of(pixels, grid.centres(lie.cells), lie.diameter_px * grid.strip.zoom)
        rod, glass = (float(grid.scores[kind][lie.cells].mean()) for kind in ("rod", "glass"))
        if rod > 0.5 and not any(row.clarity > _CLEAR and row.count > 3 for row in rows):
            chains, gaps, clear = _rod(grid, lie), Detections.of(), rod > _SURE_ROD
            covered = True
        else:
            chains, gaps = self._chains(grid.strip, lie, rows, "glass" if glass > _SURE_GLASS else "porcelain", quality)
            clear = all(row.clarity > _CLEAR for row in rows) and not len(beyond)
            covered = any(row.is_covered for row in rows)
        reading = judged(chains, clear, covered, lie, quality, box, self.size)
        return Read(reading, lie.presence, lie.diameter_px, gaps)

    def _runs_off(self, strip: Strip, rows: list[Slots]) -> Array:
        """Points well ahead of the chains that leave the strip but not the picture: the box held only a part."""
        ends = np.vstack([np.empty((0, 2)), *(row.next_places for row in rows if row.clarity > _CLEAR)])
        outward = ends - np.array(strip.canvas) / 2
        off = np.abs(outward[:, 0]) > strip.canvas[0] / 2 - 0.4 * USUAL_DIAMETER_PX
        return strip.to_source((ends + outward * (0.8, 0))[off & self._in_picture(strip, ends)])

    def _in_picture(self, strip: Strip, points: Array) -> Array:
        places = strip.to_source(points)
        return np.asarray(np.minimum(places, self.size - places).min(1) > 0.4 * USUAL_DIAMETER_PX / strip.zoom)

    def _grid(self, strip: Strip) -> Grid:
        return Grid(strip, *self.runtime.run("reader", self.held, strip))

    def _chains(
        self, strip: Strip, lie: Lie, rows: list[Slots], material: str, quality: Quality
    ) -> tuple[list[Chain], Detections]:
        spoilt = lie.diameter_px < LEAST_DIAMETER_PX or quality.exposure or quality.definition
        self._weigh_caps(strip, rows, _SPOILT_PRIOR if spoilt else 0)
        chains, gaps = [], []
        for row in rows:
            span, states = row.states(max(self.gap_score, _SUSPECT))
            places, diameters = strip.to_source(row.places[span]), row.diameters[span] / strip.zoom
            chain = Chain(places, diameters, tuple(states), material)
            chains += [chain, chain.behind()] if row.doubled else [chain]
            for index in (index for index, state in enumerate(states) if state == GAP):
                gaps.append(Detections.of(geometry.clip(chain.gap_box(index), *self.size), GAP, row.bare[span][index]))
        return chains, Detections.join(gaps)

    def _weigh_caps(self, strip: Strip, rows: list[Slots], view_prior: float) -> None:
        """Average each suspect's score with those that err otherwise: of other views, and of the close look."""
        suspects, whole = [], [row for row in rows if self._in_picture(strip, row.next_places).all()]
        for row in whole:
            row.catch_up(whole)
        for row in rows:
            priors = row.priors(whole if row in whole else []) + view_prior
            row.bare[:] = (row.bare + priors).clip(0, 1) * (row.bare > 0)
            near = range(row.first - 2, row.last + 3)
            suspects += [(row.bare[index], priors[index], row, index) for index in near if row.bare[index] > _SUSPECT]
        for first, prior, row, index in sorted(suspects, key=lambda suspect: -suspect[0])[:_MOST_SUSPECTS]:
            x, y = strip.to_source(row.places[index]).tolist()
            zoom, opinions = strip.zoom * USUAL_DIAMETER_PX / float(row.diameters[index]), [first - prior]
            for turns, factor in enumerate(self.cap_zooms, 1):
                grid = self._grid(view := Strip((x, y), strip.angle_rad + turns * math.pi, zoom * factor, CAP_CANVAS))
                opinions.append(grid.highest("bare")[grid.cells_at(_CAP_MIDDLE)[0]])
                if turns == 1 and row.first < index < row.last:  # The close look is blind to a gap at an end.
                    opinions.append(self._boxed_gap(view))
                row.bare[index] = np.clip(sum(opinions) / len(opinions) + prior, 0, 1)
                if not _SUSPECT < row.bare[index] < _SURE_GAP:
                    break

    def _boxed_gap(self, view: Strip) -> float:
        boxes, scores = self.runtime.run("look", self.held, view)
        here = (np.abs(geometry.centres(boxes) - _CAP_MIDDLE) < 0.55 * USUAL_DIAMETER_PX).all(1)
        return float(scores[here, self.gap_column].max(initial=0))


def _suits(strip: Strip, lie: Lie, box: Array) -> bool:
    """Whether a strip that was cut by a rough estimate is near enough to the one that its own cells ask for."""
    better, half = lie.strip(box), np.array(strip.canvas) / 2
    margins = (half - np.abs(strip.to_canvas(lie.points) - half).max(0)) / (lie.diameter_px * strip.zoom)
    level = abs(math.sin(better.angle_rad - strip.angle_rad)) < 0.17
    return bool(level and (margins > (0.9, 0.3)).all() and 0.78 < better.zoom / strip.zoom < 1.28)


def _rod(grid: Grid, lie: Lie) -> list[Chain]:
    """A point for each diameter of its length."""
    x, y = grid.centres(lie.cells).T
    stations = np.linspace(x.min(), x.max(), max(2, round(np.ptp(x) / (lie.diameter_px * grid.strip.zoom))))
    nearest = np.abs(x - stations[:, None]).argmin(1)
    seen = (np.abs(x[nearest] - stations) < 2 * STRIDE) & (grid.scores["hidden"][lie.cells[nearest]] < 0.5)
    line = np.linalg.lstsq(np.vander(x, 2), y, rcond=None)[0]
    places = grid.strip.to_source(np.column_stack([stations, np.polyval(line, stations)]))
    return [Chain(places, np.full(len(places), lie.diameter_px), tuple(np.where(seen, SOUND, HIDDEN).tolist()), ROD)]
