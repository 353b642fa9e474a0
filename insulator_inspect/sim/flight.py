"""A flight along the simulated line, as the events that a real drone would give."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from insulator_inspect.core import boxes
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.boxes import enclosing
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.core.telemetry import Calibration
from insulator_inspect.flights import Flight
from insulator_inspect.geo.towers import Tower
from insulator_inspect.sim.canvas import Camera
from insulator_inspect.sim.line import Line, X, strings_of
from insulator_inspect.sim.plan import STANDARD, Plan
from insulator_inspect.sim.route import Route, focal_px
from insulator_inspect.sim.scene import Scene, aimed
from insulator_inspect.sim.sensors import RTK, Noise, Sensors, Site

__all__ = ["STANDARD", "SimulatedFlight", "TrueString"]

START_NS = 1_780_308_000 * 10**9
"""10:00 UTC on 1 June 2026."""
TELEMETRY_HZ = 20
_NUMBER_BITS = np.arange(32)


@dataclass(frozen=True)
class TrueString:
    """A string, placed at its centre."""

    name: str
    tower: str
    latitude: float
    longitude: float
    height_m: float
    material: str
    defects: tuple[str, ...]


class SimulatedFlight(Flight):
    """`plan` takes the fields of `Plan`. Without `render` the pictures are blank, for `TruthDetector`."""

    def __init__(self, seed: int = 0, *, noise: Noise = RTK, render: bool = True, **plan: Any) -> None:
        super().__init__()
        self.plan, self.noise, self._render = Plan(seed, **plan), noise, render
        self._line = Line(seed, self.plan.tower_count, self.plan.levels, self.plan.span_m, self.plan.defect_share)
        self._scene, self._route, self._site = Scene(self._line), Route(self.plan, self._line), Site(seed)
        self.frame_count: int = int(self._route.duration_s * self.plan.rate_hz) + 1

    @cached_property
    def towers(self) -> list[Tower]:
        feet = (self._site.geodetic(X * tower * self.plan.span_m) for tower in range(self.plan.tower_count))
        return [Tower(f"T{number}", *foot[:2]) for number, foot in enumerate(feet, 1)]

    @cached_property
    def truth(self) -> list[TrueString]:
        """Every string, healthy or not. `T2-R1` is the lowest on the right of the second tower."""
        names = [f"{side}{level + 1}" for side in "RL" for level in range(self.plan.levels)]
        return [
            TrueString(
                f"{tower.name}-{name}",
                tower.name,
                *self._site.geodetic(string.centre),
                string.disc.material,
                tuple(sorted({damage.label for damage in string.damage.values()})),
            )
            for number, tower in enumerate(self.towers)
            for name, string in zip(names, strings_of(self._line, number), strict=True)
        ]

    def picture(self, number: int) -> Picture:
        """A frame, with its number in the lowest bits of its first bytes for `number_of`."""
        blank = (self.plan.height, self.plan.width, 3)
        picture = self._scene.render(self._camera(number)) if self._render else np.zeros(blank, np.uint8)
        start = picture[0].reshape(-1)[: len(_NUMBER_BITS)]
        start[:] = start & 0xFE | (number >> _NUMBER_BITS) & 1
        return picture

    def number_of(self, picture: Picture) -> int:
        return int((picture[0].reshape(-1)[: len(_NUMBER_BITS)] & 1) @ (1 << _NUMBER_BITS))

    def true_boxes(self, number: int) -> Detections:
        return self._scene.truth(self._camera(number))

    def string_at(self, number: int, box: Array) -> TrueString | None:
        """The string that a box in this frame fits best, if it fits any."""
        views = self._scene.views(self._camera(number))
        outlines = np.reshape([enclosing(view.disc_boxes) for view in views], (-1, 4))
        overlaps = boxes.ious(np.reshape(box, (1, 4)), boxes.clip(outlines, self.plan.width, self.plan.height))[0]
        if overlaps.max(initial=0) < 0.2:
            return None
        string = views[overlaps.argmax()].string
        tower = round(string.centre[0] / self.plan.span_m)
        return self.truth[tower * 2 * self.plan.levels + strings_of(self._line, tower).index(string)]

    def _camera(self, number: int) -> Camera:
        state = self._route.at(number / self.plan.rate_hz)
        return aimed(self.plan.width, self.plan.height, focal_px(self.plan), state.position, state.line_from_gimbal)

    def __iter__(self) -> Iterator[Event]:
        plan, sensors = self.plan, Sensors(self._site, self.noise, self.plan.seed)
        rng, limit_s = np.random.default_rng([plan.seed, 5]), min(0.4 / plan.rate_hz, 0.05)
        yield Calibration(plan.width, plan.height, self._camera(0).matrix, (0.0,) * 5)
        tick = -2

        def telemetry(until_s: float) -> Iterator[Event]:
            nonlocal tick
            while tick <= until_s * TELEMETRY_HZ:
                yield from sensors.read(START_NS + tick * 10**9 // TELEMETRY_HZ, self._route.at(tick / TELEMETRY_HZ))
                tick += 1

        for number in range(self.frame_count):
            stamp_s = number / plan.rate_hz + np.clip(rng.normal(0, self.noise.stamp_s), -limit_s, limit_s)
            yield from telemetry(stamp_s)
            yield Frame(self.picture(number), START_NS + round(stamp_s * 1e9), f"simulator-{plan.seed}@{number}")
        yield from telemetry(self._route.duration_s + 0.2)
