"""The drone's instruments: true states in, telemetry with errors out."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.telemetry import Attitude, Fix, Gimbal
from insulator_inspect.geo.geodesy import LocalFrame, ecef_from_enu
from insulator_inspect.sim.route import State
from insulator_inspect.sim.scene import looking

ORIGIN = LocalFrame(47.0, 8.0, 500.0, "ellipsoid")
"""The foot of the first tower."""


@dataclass(frozen=True)
class Noise:
    """Standard deviations. A bias is drawn once and holds for the flight; the rest is drawn for each message."""

    position_m: float = 0.015
    position_bias_m: float = 0.02
    angle_deg: float = 0.1
    heading_bias_deg: float = 0.3
    heading_offset_deg: float = 0.0
    """A bias of exactly this size, to the left or the right."""
    stamp_s: float = 0.004


RTK = Noise()
HEADING_BIAS = replace(RTK, heading_offset_deg=2.5)
PLAIN_GNSS = replace(RTK, position_m=0.1, position_bias_m=1.5, heading_bias_deg=1.5)
EXACT = Noise(0, 0, 0, 0, 0, 0)
NOISES = {"rtk": RTK, "heading_bias": HEADING_BIAS, "plain_gnss": PLAIN_GNSS, "exact": EXACT}


class Site:
    """Where on Earth the line's frame lies."""

    def __init__(self, seed: int) -> None:
        self.enu_from_line = looking(np.random.default_rng([seed, 3]).uniform(0, 2 * np.pi), 0)

    def geodetic(self, point: Array) -> tuple[float, float, float]:
        return ORIGIN.geodetic(self.enu_from_line @ point)


class Sensors:
    """Every standard deviation that they report includes the bias, as an honest receiver's would."""

    def __init__(self, site: Site, noise: Noise, seed: int) -> None:
        self._site, self._noise, self._rng = site, noise, np.random.default_rng([seed, 4])
        self._bias_m = self._position_error(noise.position_bias_m)
        offset_deg = noise.heading_offset_deg * self._rng.choice([-1, 1])
        self._heading_bias_deg = self._rng.normal(offset_deg, noise.heading_bias_deg)
        self._position_std_m = max(float(np.hypot(noise.position_m, noise.position_bias_m)), 0.001)
        heading_std_deg = np.linalg.norm([noise.angle_deg, noise.heading_bias_deg, noise.heading_offset_deg])
        self._heading_std_rad = float(np.radians(max(float(heading_std_deg), 0.001)))

    def _position_error(self, std_m: float) -> Array:
        return self._rng.normal(0, std_m, 3) * (1, 1, 2)

    def read(self, stamp_ns: int, state: State) -> tuple[Fix, Attitude, Gimbal]:
        place = self._site.geodetic(state.position + self._bias_m + self._position_error(self._noise.position_m))
        # North and up at the drone turn away from those at the origin as the line goes on.
        enu_from_line = ecef_from_enu(*place[:2]).T @ ORIGIN.axes @ self._site.enu_from_line
        error = looking(*np.radians(self._rng.normal([self._heading_bias_deg, 0, 0], self._noise.angle_deg)))
        return (
            Fix(stamp_ns, *place, ORIGIN.datum, self._position_std_m, 2 * self._position_std_m),
            Attitude(stamp_ns, error @ enu_from_line @ state.line_from_body, self._heading_std_rad),
            Gimbal(stamp_ns, state.line_from_body.T @ state.line_from_gimbal, "body"),
        )
