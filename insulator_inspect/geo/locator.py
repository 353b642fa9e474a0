"""The best honest position that a string's rays give. No ray is ever intersected with the ground."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.units import PLANE_95
from insulator_inspect.geo.geodesy import ecef_from_enu, geodetic
from insulator_inspect.geo.line import Line
from insulator_inspect.geo.place import CENTRE_STD_M, Length, Method, Place, bias_shifts
from insulator_inspect.geo.triangulation import MAX_DEPTH_M, NOISE_RAD, triangulate

MAX_HEADING_STD_RAD = math.radians(12)
"""A direction vaguer than this counts only if triangulation bears it out."""
RANGE_STD_M = 0.7
CUT_STD = 0.3
"""The further doubt, as a share of the distance, when only part of the string is in the picture."""
ARM_M = 7.0
"""How far from its tower's axis a string typically hangs."""
SIGHT_M = 75.0
"""How far from the drone a string may be when nothing tells its distance."""


def best_ray(rays: Array) -> Array:
    """The one ray (in an array) that says most alone: aimed, of a whole string, ranged, and among the nearest."""
    for preferred in (lambda r: r["direction"].any(axis=1), lambda r: r["cut"] == 0, lambda r: r["range_m"] > 0):
        rays = rays[mask] if (mask := preferred(rays)).any() else rays
    rays = rays[rays["horizontal_std_m"] <= 2 * rays["horizontal_std_m"].min()]
    # Not the very largest box, which is the one that noise enlarged most.
    return rays[np.argsort(rays["size"], kind="stable")[[len(rays) * 2 // 3]]]


def locate(rays: Array, datum: str, length: Length, box_std: float = 0.0) -> Place:
    """By triangulation, a measured range, apparent size or the drone's position, whichever comes first.

    `box_std` is the share by which a box may be longer or shorter than its string.
    """
    whole = rays[rays["direction"].any(axis=1) & (rays["cut"] == 0)]
    if place := triangulate(whole, datum, length):
        return place
    ray = best_ray(rays)
    size, range_m = float(ray["size"][0]), float(ray["range_m"][0])
    depth_m = min(length.metres / size, MAX_DEPTH_M) if size else 0.0
    if not ray["direction"].any() or ray["heading_std_rad"][0] > MAX_HEADING_STD_RAD:
        sight_m = depth_m * (1 + 2 * length.std) or SIGHT_M
        place = _along(ray, 0.0, 0.0, "drone", datum, length)
        return replace(place, scatter=(sight_m / PLANE_95) ** 2 * np.eye(3))
    # A laser easily slips past a thin string and measures the ground behind it.
    if 0.3 * depth_m < range_m < 3 * depth_m:
        return _along(ray, range_m, RANGE_STD_M, "range", datum, Length(size * range_m, 0))
    place = _along(ray, depth_m, depth_m * math.hypot(box_std, CUT_STD * ray["cut"][0]), "size", datum, length)
    return replace(place, reach=ray["direction"][0] * depth_m)


def at_tower(place: Place, line: Line) -> Place:
    """Take a distance that was judged by size from the one listed tower that the ray passes instead."""
    if place.method != "size":
        return place
    depth_m = float(np.linalg.norm(place.reach))
    direction, origin = place.reach / depth_m, place.point - place.reach
    ahead = direction @ place.axes[:, :2]
    if (level := math.hypot(*ahead)) < 0.3:
        return place
    offsets = line.around(*geodetic(origin)[:2])[1]
    along, aside = offsets @ ahead / level, abs(offsets @ [ahead[1], -ahead[0]]) / level
    sideways = np.array([ahead[1], -ahead[0], 0]) / level
    slack_m = 2 * ARM_M + 2 * math.sqrt(sideways @ place.covariance @ sideways)
    passed = along[(aside < slack_m) & (along > 0.35 * depth_m * level) & (along < 3 * depth_m * level + ARM_M)]
    if len(passed) != 1:
        return place
    scale = float(passed[0]) / level / depth_m
    biases = place.biases * [1, 1, 1, scale, scale, 1, scale]
    across = np.eye(3) - np.outer(direction, direction)
    scatter = across @ place.scatter @ across + (0.7 * ARM_M / level) ** 2 * np.outer(direction, direction)
    point = origin + place.reach * scale
    return replace(place, point=point, method="tower", scatter=scatter, biases=biases, reach=np.zeros(3))


def fuse(places: Sequence[Place]) -> Place:
    """The weighted mean of those in the best one's datum. Passes share biases, so the error is their mean too."""
    best = min(places, key=lambda place: place.error_m)
    places = [place for place in places if place.datum == best.datum]
    if len(places) == 1:
        return best
    weights = np.array([place.error_m**-2 for place in places])

    errors = np.average([place.scatter + place.biases @ place.biases.T for place in places], 0, weights)
    point = np.average([place.point for place in places], 0, weights)
    return replace(best, point=point, scatter=errors, biases=0 * best.biases)


def aside_std_m(depth_m: Array | float, cut: Array | float, length_m: Array | float) -> Array:
    """How far beside its string's centre a single ray passes, with perfect telemetry."""
    return np.asarray(np.sqrt(CENTRE_STD_M**2 + (2 * NOISE_RAD * depth_m) ** 2 + (cut * length_m / 4) ** 2))


def _along(ray: Array, depth_m: float, depth_std_m: float, method: Method, datum: str, length: Length) -> Place:
    origin, direction = ray["origin"][0], ray["direction"][0]
    biases = bias_shifts(ray, np.array([depth_m]), ecef_from_enu(*geodetic(origin)[:2]))[0]
    aside_m = aside_std_m(depth_m, ray["cut"][0], length.metres)
    scatter = aside_m**2 * np.eye(3) + depth_std_m**2 * np.outer(direction, direction)
    point = origin + direction * depth_m
    return Place(point, method, datum, float(ray["time_s"][0]), scatter, biases, np.zeros(3), length)
