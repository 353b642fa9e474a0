"""The point that several rays share."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.geo.geodesy import ecef_from_enu, geodetic
from insulator_inspect.geo.place import BIASES, CENTRE_STD_M, Length, Place, bias_shifts, decorrelation

MIN_PARALLAX_RAD = math.radians(1.2)
"""Root mean square about the mean direction; an even sweep is 3.5 times as wide."""
MIN_DEPTH_M, MAX_DEPTH_M = 1.0, 500.0
MAX_DEPTH_ERROR = 0.15
"""The standard deviation of the distance as a share of it, beyond which the string's size says as much."""
PLAUSIBLE_LENGTHS = 0.2, 5.0
"""As multiples of the typical string. Anything else is a chance crossing."""
NOISE_RAD, MAX_NOISE_RAD = math.radians(0.15), math.radians(3)
"""The jitter of boxes and attitude is taken to be at least the first, however well the rays happen to meet."""
INDEPENDENT_RAYS = 10
"""Jitter is correlated from frame to frame, so more rays than this do not average it out further."""
WANDERING = 5
"""The first of the biases, those of position and attitude, also drift during a pass."""


@dataclass(frozen=True)
class _Fit:
    """Relative to the rays' mean origin."""

    point: Array
    across: Array
    """For each ray, the projection onto the plane across it."""
    misses_m: Array
    depths_m: Array
    noise_rad: float
    weights: Array
    """The inverse variance of each miss; zero for an outlier."""


def triangulate(rays: Array, datum: str, typical: Length, separate: bool = False) -> Place | None:
    """None unless the rays really fix a point. `separate` rays come from different photos or passes, not one track."""
    if len(rays) < (2 if separate else 4):
        return None
    centre = rays["origin"].mean(axis=0)
    fit = _intersect(rays["origin"] - centre, rays["direction"], rays["swing"])
    if fit is None:
        return None
    inliers = fit.weights > 0
    kept, depths_m = rays[inliers], fit.depths_m[inliers]
    depth_m, length_m = float(depths_m.mean()), float(np.sort(kept["size"] * depths_m)[len(kept) // 2])
    span_s = float(np.ptp(kept["time_s"]))
    wandered = float(decorrelation(span_s))
    # In a hover the receiver's wander looks like a baseline, and the rays then meet just before the camera.
    wander_m = float(kept["horizontal_std_m"].mean()) * math.sqrt(wandered + 0.02)
    if not (
        depths_m.min() > MIN_DEPTH_M
        and depth_m < MAX_DEPTH_M
        and fit.noise_rad < (3 if separate else 1) * MAX_NOISE_RAD
        and PLAUSIBLE_LENGTHS[0] < length_m / typical.metres < PLAUSIBLE_LENGTHS[1]
        and _baseline_m(kept) > max(1.5 * wander_m, 0.25, 2 * fit.noise_rad * depth_m)
    ):
        return None

    weights = fit.weights / max(len(kept) / INDEPENDENT_RAYS, 1)
    scatter = np.linalg.inv(np.tensordot(weights, fit.across, 1))
    shifts = bias_shifts(rays, fit.depths_m, ecef_from_enu(*geodetic(centre)[:2]))
    # How each bias of each ray moves the point.
    moves = scatter @ (weights[:, None, None] * fit.across) @ shifts
    point, biases, time_s = centre + fit.point, moves.sum(axis=0), float(kept["time_s"].mean())
    if separate:
        # A photo's tags are wrong on their own as well as together.
        own = moves * np.array([*[math.sqrt(wandered + 0.05)] * 3, 0.7, 0.7, 1, 0])
        scatter = scatter + (own @ own.transpose(0, 2, 1)).sum(axis=0)
    else:
        progress = (rays["time_s"] - time_s) / max(span_s, 1e-3)
        drift = np.tensordot(progress, moves[:, :, :WANDERING], 1) * math.sqrt(2 * wandered)
        scatter = scatter + drift @ drift.T
    if np.linalg.eigvalsh(scatter)[-1] > (MAX_DEPTH_ERROR * depth_m) ** 2:
        return None

    if not separate:
        # Rays with a wrong heading no longer quite meet, so a wide sweep measures part of that bias and takes it out.
        slopes = fit.across @ (biases - shifts)
        unknown = np.linalg.inv(np.eye(BIASES) + np.einsum("n,nib,nic->bc", weights, slopes, slopes))
        point = point - biases @ unknown @ np.einsum("n,nib,ni->b", weights, slopes, fit.misses_m)
        scatter, biases = scatter + biases @ (unknown - unknown @ unknown) @ biases.T, biases @ unknown
    scatter = scatter + CENTRE_STD_M**2 * np.eye(3)
    return Place(point, "triangulation", datum, time_s, scatter, biases, np.zeros(3), Length(length_m, 0))


def _intersect(origins: Array, directions: Array, swings: Array) -> _Fit | None:
    """Least squares of the angles by which the rays miss, with Tukey's weights against outliers."""
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    pulls = (across @ origins[:, :, None])[:, :, 0]
    # Timing is seldom as good as claimed, so rays taken while the camera swings count for little.
    swinging = 4 * (swings**2).sum(axis=1)
    fit, weights = None, 1 / (NOISE_RAD**2 + swinging)
    for _ in range(5):
        normal = (weights @ across.reshape(-1, 9)).reshape(3, 3)
        if np.linalg.eigvalsh(normal)[0] <= MIN_PARALLAX_RAD**2 * weights.sum():
            return None
        point = np.linalg.solve(normal, weights @ pulls)
        depths_m, misses_m = np.maximum(((point - origins) * directions).sum(axis=1), 1e-3), across @ point - pulls
        squares = (misses_m**2).sum(axis=1) / depths_m**2
        noise_rad = max(math.sqrt(np.sort(squares)[len(squares) // 2]) / 1.18, NOISE_RAD)  # A Rayleigh's median.
        variances = noise_rad**2 + swinging
        weights = np.maximum(1 - squares / (25 * variances), 0) ** 2 / (variances * depths_m**2)
        previous, fit = fit, _Fit(point, across, misses_m, depths_m, noise_rad, weights)
        if previous and math.dist(point, previous.point) < 0.01:
            break
    return fit


def _baseline_m(rays: Array) -> float:
    """The spread of the origins across the line of sight."""
    offsets = rays["origin"] - rays["origin"].mean(axis=0)
    along = offsets @ rays["direction"].mean(axis=0)
    return math.sqrt(max((offsets**2).sum(axis=1).mean() - (along**2).mean(), 0))
