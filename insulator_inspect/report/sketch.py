"""The geometry of the report's map, which is plain SVG so that it needs no script and prints sharply."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.inspection.reviewed import Reviewed
from insulator_inspect.inspection.store import TowerCoverage
from insulator_inspect.report.contents import Contents, position, urgency

WIDTH = 720
_HEIGHTS = 170, 330
_MARGIN = 50
_LEAST_SPAN_M = 60.0
_SURROUNDINGS_M = 2000.0
"""A list may hold a whole grid. Towers not seen widen the map only by this much, or by the flight's own length."""


@dataclass(frozen=True)
class Sketch:
    """Positions are x and y in SVG units."""

    height: float
    units_per_m: float
    north_deg: float
    """Clockwise from up."""
    path: list[list[list[float]]]
    towers: list[tuple[TowerCoverage, list[float], bool]]
    """Each with its position and whether there is room for its name."""
    findings: list[tuple[Reviewed, list[float]]]
    width: int = WIDTH

    @property
    def scale_bar_m(self) -> int:
        most = 140 / self.units_per_m
        power = 10 ** math.floor(math.log10(most))
        return int(max(step * power for step in (1, 2, 5) if step * power <= most))


def sketch(contents: Contents) -> Sketch | None:
    """None if nothing has a position."""
    findings = sorted(filter(position, contents.findings), key=urgency, reverse=True)
    layers = [
        np.array(places, float).reshape(-1, 2)
        for places in (
            [(tower.latitude, tower.longitude) for tower in contents.towers],
            [position(finding) for finding in findings],
            *([point[::-1] for point in stretch] for stretch in contents.path),
        )
    ]
    everything = np.vstack(layers)
    if not len(everything):
        return None
    frame = LocalFrame(*everything[-1])
    towers, *flown = [frame.enu(*layer.T)[:, :2] if len(layer) else layer for layer in layers]
    shown = np.vstack(flown)
    if len(shown):
        reach = max(_SURROUNDINGS_M, np.ptp(shown, axis=0).max())
        near = ((towers > shown.min(0) - reach) & (towers < shown.max(0) + reach)).all(1)
        shown = np.vstack([shown, towers[near]])
    else:
        shown = towers

    # North is up, unless laying the line across the page shows it much larger.
    east, north = np.linalg.svd(shown - shown.mean(0), full_matrices=False)[2][0]
    along = math.atan(north / east) if east else math.pi / 2
    angle = along if _scale(_turned(shown, along)) > 1.3 * _scale(shown) else 0.0
    shown = _turned(shown, angle)
    scale, centre = _scale(shown), (shown.min(0) + shown.max(0)) / 2
    height = round(max(np.ptp(shown[:, 1]) * scale + 2 * _MARGIN, _HEIGHTS[0]))

    def placed(points: Array) -> list[list[float]]:
        return ((_turned(points, angle) - centre) * (scale, -scale) + (WIDTH / 2, height / 2)).round(1).tolist()

    return Sketch(
        height,
        scale,
        math.degrees(angle),
        [placed(stretch) for stretch in flown[1:]],
        _labelled(contents.towers, placed(towers), height),
        list(zip(findings, placed(flown[0]), strict=True)),
    )


def _turned(points: Array, angle: float) -> Array:
    return points @ np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _scale(points: Array) -> float:
    room = np.array([WIDTH, _HEIGHTS[1]]) - 2 * _MARGIN
    return float((room / np.maximum(np.ptp(points, axis=0), _LEAST_SPAN_M)).min())


def _labelled(
    towers: list[TowerCoverage], points: list[list[float]], height: float
) -> list[tuple[TowerCoverage, list[float], bool]]:
    labels: list[tuple[float, float, float]] = []
    placed = []
    for tower, (x, y) in sorted(zip(towers, points, strict=True), key=lambda pair: pair[0].state == "clear"):
        if 0 < x < WIDTH and 0 < y < height:
            half_width = 3.5 * len(tower.name) + 4
            fits = all(abs(x - at_x) > half_width + half or abs(y - at_y) > 26 for at_x, at_y, half in labels)
            if fits:
                labels.append((x, y, half_width))
            placed.append((tower, [x, y], fits))
    return placed
