"""Where the strings of some photos are, solved together.

A photo's tags are a few degrees and metres off, so one string's place is vague. But they are off alike for every string
in the photo, and nearly so in the next, so the gaps between the places are known far better than the places.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.geo.geodesy import ecef_from_enu, geodetic
from insulator_inspect.geo.locator import aside_std_m
from insulator_inspect.geo.matching import ASPECT_STD, DATUM_STD_M, MOMENTARY, TAKEOFF_S
from insulator_inspect.geo.place import ANY_LENGTH, LINE_LENGTH_STD, bias_shifts, decorrelation

CUT_SHARE, CUT_ASPECT_STD = 0.6, 0.5
"""How much of a string that the picture's edge cuts typically shows, and the doubt about that as a share."""
OWN_SHARES = np.array([0.02, 0.02, 0.02, MOMENTARY, MOMENTARY, 1, 0])
"""Of the variance of each of the `BIASES`, the share that a photo has to itself."""


@dataclass(frozen=True)
class Bundle:
    values: Array
    """A row for each string: its centre, in metres along the ECEF axes from some point nearby, and its length."""
    covariance: Array
    """String, value, string, value."""
    photos: Array
    """How many show each string,"""
    sights: Array
    """and the mean of the directions in which they look."""
    up: Array


def adjust(rays: Array, datums: Sequence[str], strings: Array, typical_m: float) -> Bundle:
    """Generalised least squares. Each ray is of the string with the index in `strings`."""
    count, rows = strings.max() + 1, np.arange(len(rays))
    origins, directions = rays["origin"] - rays["origin"][0], rays["direction"]
    axes = ecef_from_enu(*geodetic(rays["origin"][0])[:2])
    sizes = rays["size"] / np.where(rays["cut"], CUT_SHARE, 1)
    # A camera stands back from a string's centre by its length over its apparent size.
    design = np.zeros((len(rays), 3, count, 4))
    design[rows, :, strings, :3] = np.eye(3)
    design[rows, :, strings, 3] = -directions / sizes[:, None]
    design = design.reshape(-1, 4 * count)
    # The strings of a tower are about equally long, even where that length is not the line's typical one.
    prior = np.zeros((4 * count, 4 * count))
    prior[3::4, 3::4] = np.linalg.inv(ANY_LENGTH.std**2 + LINE_LENGTH_STD**2 * np.eye(count)) / typical_m**2

    correlations = _correlations(rays)
    levels = _levels(rays["time_s"], datums)
    offsets = np.equal.outer(levels, levels) & (levels != levels[0])
    heights = np.kron(DATUM_STD_M**2 * offsets, np.outer(axes[:, 2], axes[:, 2]))
    along = directions[:, :, None] * directions[:, None]
    lengths_m = np.full(count, typical_m)
    for _ in range(2):  # Errors grow with the distance, which the first round finds.
        depths_m = lengths_m[strings] / sizes
        shifts = bias_shifts(rays, depths_m, axes)
        errors = np.einsum("rib,sjb,rsb->risj", shifts, shifts, correlations, order="C")
        aside_m = aside_std_m(depths_m, rays["cut"], lengths_m[strings])
        ahead_m = depths_m * np.where(rays["cut"], CUT_ASPECT_STD, ASPECT_STD)
        errors[rows, :, rows] += aside_m[:, None, None] ** 2 * np.eye(3) + ahead_m[:, None, None] ** 2 * along
        weighted = np.linalg.solve(errors.reshape(heights.shape) + heights, design).T
        covariance = np.linalg.inv(weighted @ design + prior)
        values = (covariance @ (weighted @ origins.ravel() + prior.sum(axis=1) * typical_m)).reshape(count, 4)
        lengths_m = np.maximum(values[:, 3], typical_m / 4)
    sights = np.array([directions[strings == string].mean(axis=0) for string in range(count)])
    return Bundle(values, covariance.reshape(count, 4, count, 4), np.bincount(strings), sights, axes[:, 2])


def _correlations(rays: Array) -> Array:
    """Ray, ray, bias."""
    times_s = rays["time_s"]
    elapsed_s = np.subtract.outer(times_s, times_s)
    one_photo = (elapsed_s == 0) & (rays["origin"][:, None] == rays["origin"]).all(axis=-1)
    # Undated photos may be any time apart.
    lasting = np.where(np.outer(times_s, times_s), 1 - decorrelation(elapsed_s), one_photo)
    return np.asarray(one_photo[..., None] * OWN_SHARES + lasting[..., None] * (1 - OWN_SHARES))


def _levels(times_s: Array, datums: Sequence[str]) -> Array:
    """A number for each ray, the same where heights can be compared."""
    order = np.sort(times_s)
    takeoffs = np.searchsorted(order[1:][np.diff(order) > TAKEOFF_S], times_s, "right")
    names = [f"{datum}{takeoff * (datum == 'takeoff')}" for datum, takeoff in zip(datums, takeoffs, strict=True)]
    return np.unique(names, return_inverse=True)[1]
