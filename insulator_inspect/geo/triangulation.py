"""The point that several rays share."""

from __future__ import annotations

import math

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.geo.geodesy import ecef_from_enu, geodetic
from insulator_inspect.geo.place import CENTRE_STD_M, Place, bias_shifts, decorrelation

MIN_PARALLAX_RAD = math.radians(1.2)
"""Root mean square about the mean direction; an even sweep is 3.5 times as wide."""
MIN_DEPTH_M, MAX_DEPTH_M = 1.0, 500.0
MAX_DEPTH_ERROR = 0.15
"""The standard deviation of the distance as a share of it, beyond which the string's size says as much."""
PLAUSIBLE_LENGTHS = 0.15, 6.0
"""As multiples of the typical string. Anything else is a chance crossing."""
NOISE_RAD = math.radians(0.25)
"""The least that is assumed of box and attitude jitter, however well the rays happen to meet."""
MAX_NOISE_RAD = math.radians(3)
INDEPENDENT_RAYS = 8
"""Jitter is correlated from frame to frame, so more rays than this do not average it out further."""
WANDERING = [0, 1, 2, 3, 4]


def triangulate(rays: Array, datum: str, typical_length_m: float, separate: bool = False) -> Place | None:
    """None unless the rays really fix a point. `separate` rays come from different photos or passes, not one track."""
    if len(rays) < (2 if separate else 4):
        return None
    centre = rays["origin"].mean(axis=0)
    origins, direction = rays["origin"] - centre, rays["direction"]
    across = np.eye(3) - direction[:, :, None] * direction[:, None, :]
    pulls = (across @ origins[:, :, None])[:, :, 0]

    weights = np.ones(len(rays))
    for _ in range(5):
        normal = np.tensordot(weights, across, 1)
        if np.linalg.eigvalsh(normal)[0] < MIN_PARALLAX_RAD**2 * weights.sum():
            return None
        point = np.linalg.solve(normal, weights @ pulls)
        depths = np.maximum(((point - origins) * direction).sum(axis=1), 1e-3)
        misses = np.linalg.norm(across @ point - pulls, axis=1) / depths
        noise = max(float(np.sort(misses)[len(misses) // 2]) / 1.18, NOISE_RAD)  # The median of a Rayleigh variable.
        weights = np.maximum(1 - (misses / (5 * noise)) ** 2, 0) ** 2 / depths**2  # Tukey's biweight.
    inliers = weights > 0
    depth = float(depths[inliers].mean())
    length_m = float(np.sort((rays["size"] * depths)[inliers])[inliers.sum() // 2])
    if not (
        depths[inliers].min() > MIN_DEPTH_M
        and depth < MAX_DEPTH_M
        and noise < (3 if separate else 1) * MAX_NOISE_RAD
        and PLAUSIBLE_LENGTHS[0] < length_m / typical_length_m < PLAUSIBLE_LENGTHS[1]
    ):
        return None

    # How the point moves when one ray is pushed aside, and so with each source of error.
    gains = np.linalg.inv(np.tensordot(weights, across, 1)) @ (weights[:, None, None] * across)
    moves = gains @ bias_shifts(rays, depths, ecef_from_enu(*geodetic(centre)[:2]))
    jitter = gains * (noise * depths * math.sqrt(max(inliers.sum() / INDEPENDENT_RAYS, 1)))[:, None, None]
    times_s = rays["time_s"] - rays["time_s"][inliers].mean()
    span_s = float(np.ptp(times_s[inliers]))
    wandered = float(decorrelation(span_s))
    if separate:
        # A photo's tags are wrong on their own as well as together.
        own = np.concatenate([jitter, moves * np.array([*[math.sqrt(wandered + 0.05)] * 3, 0.7, 0.7, 1, 0])], axis=2)
        scatter = (own @ own.transpose(0, 2, 1)).sum(axis=0)
    else:
        drift = np.tensordot(times_s / max(span_s, 1e-3), moves[:, :, WANDERING], 1) * math.sqrt(2 * wandered)
        scatter = (jitter @ jitter.transpose(0, 2, 1)).sum(axis=0) + drift @ drift.T

    # In a hover the receiver's wander looks like a baseline, and the rays then meet just before the camera.
    sight = direction[inliers].mean(axis=0)
    offsets = origins[inliers] - origins[inliers].mean(axis=0)
    baseline_m = math.sqrt((offsets**2).sum(axis=1).mean() - ((offsets @ sight) ** 2).mean() + 1e-9)
    wander_m = float(rays["horizontal_std_m"].mean()) * math.sqrt(wandered + 0.02)
    if baseline_m < max(1.5 * wander_m, 0.25, 2 * noise * depth):
        return None
    if np.linalg.eigvalsh(scatter)[-1] > (MAX_DEPTH_ERROR * depth) ** 2:
        return None
    scatter += CENTRE_STD_M**2 * np.eye(3)
    time_s = float(rays["time_s"][inliers].mean())
    return Place(centre + point, "triangulation", datum, time_s, scatter, moves.sum(axis=0), np.zeros(3), length_m)
