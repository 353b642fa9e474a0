"""Where the drone is, and where it looks, at each moment of a flight pattern. Angles are in the line's frame."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.sim.line import ARM_M, SPACING_M, STRING_M, Line
from insulator_inspect.sim.plan import Plan
from insulator_inspect.sim.scene import looking

LOOK_AHEAD_RAD = np.radians(28)
"""Seen from abeam, the far circuit hides behind the tower."""
ELEVATION_RAD = np.radians(12)
TURN_RAD_S = np.radians(45)
HOVER_S = 6.0
SMOOTHING_S = np.linspace(-0.7, 0.7, 9)

Waypoint = tuple[float, float, float, float, float]
"""x, y, the camera's yaw and its pitch below the working angle, and the speed on the way there."""


def focal_px(plan: Plan) -> float:
    """The lens that fits the nearer circuit into the picture's height from the usual distance."""
    return plan.height * 17 / (SPACING_M * (plan.levels - 1) + STRING_M + 1.2)


@dataclass(frozen=True, eq=False)
class State:
    position: Array
    line_from_body: Array
    line_from_gimbal: Array


class Route:
    def __init__(self, plan: Plan, line: Line) -> None:
        patterns = {"pass": _pass, "both_sides": _both_sides, "orbit": _orbit, "hover": _hover, "head_on": _head_on}
        points = np.array(list(patterns[plan.pattern](plan)))
        steps = np.abs(np.diff(points, axis=0))
        seconds = np.maximum(np.hypot(steps[:, 0], steps[:, 1]) / points[1:, 4], steps[:, 2:4].max(1) / TURN_RAD_S)
        self._times = np.cumsum([0, *np.where(seconds > 0, seconds, HOVER_S)])
        self._columns = points[:, :4].T.copy()
        rise_m = plan.distance_m * np.tan(ELEVATION_RAD)
        self._height_m = line.middle_m + rise_m
        self._pitch_rad = -np.arctan2(rise_m, (plan.distance_m - ARM_M / 2) / np.cos(LOOK_AHEAD_RAD))
        self._phases = np.random.default_rng([plan.seed, 2]).uniform(0, 2 * np.pi, 7)
        self.duration_s = float(self._times[-1])

    def at(self, time_s: float) -> State:
        samples = np.array([np.interp(time_s + SMOOTHING_S, self._times, column) for column in self._columns])
        x, y, yaw, dip = samples.mean(1)
        sway = np.sin(time_s * np.array([0.7, 1.1, 0.9, 1.3, 1.7, 2.1, 1.5]) + self._phases)
        # The drone crosses the line above the earth wire, and tilts the camera to keep the strings in view.
        climb_m = 10 * np.exp(-((y / 7) ** 4))
        gimbal = looking(yaw + 0.003 * sway[3], self._pitch_rad - dip - 0.04 * climb_m + 0.002 * sway[4])
        body = looking(yaw + 0.05 * sway[0], 0.04 * sway[5], 0.04 * sway[6] - 0.03)
        return State(np.array([x, y, self._height_m + climb_m]) + 0.05 * sway[:3], body, gimbal)


def _towers_m(plan: Plan) -> Array:
    return np.arange(plan.tower_count) * plan.span_m


def _pass(plan: Plan) -> Iterator[Waypoint]:
    yaw, lead_m = np.pi / 2 - LOOK_AHEAD_RAD, min(plan.distance_m * 1.35, plan.span_m * 0.7)
    for x in _towers_m(plan):
        yield x - lead_m, -plan.distance_m, yaw, 0, plan.cruise_m_s
        yield x + 2, -plan.distance_m, yaw, 0, plan.speed_m_s


def _both_sides(plan: Plan) -> Iterator[Waypoint]:
    yield from _pass(plan)
    end_m = _towers_m(plan)[-1]
    for x, y, yaw, dip, speed_m_s in _pass(plan):
        yield end_m - x, -y, yaw + np.pi, dip, speed_m_s


def _orbit(plan: Plan) -> Iterator[Waypoint]:
    for turn, x in enumerate(_towers_m(plan)):
        for step, yaw in enumerate(np.linspace(0.5, 2.5, 37) * np.pi + 2 * np.pi * turn):
            speed_m_s = plan.speed_m_s if step else plan.cruise_m_s
            yield x - plan.distance_m * np.cos(yaw), -plan.distance_m * np.sin(yaw), yaw, 0, speed_m_s


def _approaches(plan: Plan, start_m: float) -> Iterator[Waypoint]:
    """Straight at each tower in turn, looking at the ground in between so that no view gains parallax."""
    yaw, end_m = np.pi / 2 - LOOK_AHEAD_RAD, plan.distance_m / np.cos(LOOK_AHEAD_RAD)
    for tower, x in enumerate(_towers_m(plan)):
        start, end = ((x - reach * np.cos(yaw), -reach * np.sin(yaw)) for reach in (end_m + start_m, end_m))
        if tower:
            yield *start, yaw, 1.2, plan.cruise_m_s
        yield *start, yaw, 0, plan.speed_m_s
        yield *end, yaw, 0, plan.speed_m_s
        if tower < plan.tower_count - 1:
            yield *end, yaw, 1.2, plan.speed_m_s


def _hover(plan: Plan) -> Iterator[Waypoint]:
    return _approaches(plan, 0)


def _head_on(plan: Plan) -> Iterator[Waypoint]:
    return _approaches(plan, plan.distance_m)
