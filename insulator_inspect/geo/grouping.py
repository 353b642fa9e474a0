"""Which entries of a bundle are one string.

Entries are taken in turn, and each is either a new string or an earlier one. A pairing also corrects the tags of its
photos, under which their other strings fall into place or do not. The likeliest ways to pair them are followed side
by side, and only what nearly all of them agree on counts.
"""

from __future__ import annotations

import math

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.geo.bundle import Bundle
from insulator_inspect.geo.matching import density
from insulator_inspect.geo.place import CENTRE_STD_M, LINE_LENGTH_STD

WAYS, UNLIKELY = 32, 1e-6
SURE = 0.9
ROOM = 2.25
"""The side of the cube that a string has to itself on a tower, in its own lengths."""
SEEN_BEFORE_ODDS = 8.0
"""For each photo that has shown a string already."""
BEST_ODDS = 200.0
"""No fit counts for more. Towers repeat themselves, so wrong pairings line up well too."""
SETTLED_PHOTOS = 3
LEVEL_STD = 0.35
"""In string lengths. Heights that compare less closely than this cannot tell one cross-arm from the next."""
SAME_SIDE_COSINE = 0.3


def same_strings(bundle: Bundle, fits: Array) -> list[list[int]]:
    """The sets of entries that are surely one string.

    `fits` scales the odds of each pair by what else is known of it; zero means that they are two strings.
    """
    length_m = max(float(np.median(bundle.values[:, 3])), 0.1)
    chances = _chances(bundle, fits, length_m)
    groups: dict[int, list[int]] = {}
    for entry in range(len(fits)):
        sure = (first for first in groups if chances[entry, first] > SURE and fits[entry, groups[first]].all())
        first = next((first for first in sure if _may_join(bundle, entry, first, length_m)), entry)
        groups.setdefault(first, []).append(entry)
    return [group for group in groups.values() if len(group) > 1]


def _may_join(bundle: Bundle, entry: int, first: int, length_m: float) -> bool:
    """Until some photos have settled a string, its copy on the next arm or the far circuit would fit as well."""
    if bundle.photos[first] >= SETTLED_PHOTOS:
        return True
    spread = _gaps(bundle.values[None], bundle.covariance[None], entry)[1][0, first]
    level_std_m = (bundle.up @ np.linalg.inv(spread)[:3, :3] @ bundle.up) ** -0.5
    return bool(level_std_m < LEVEL_STD * length_m and bundle.sights[entry] @ bundle.sights[first] > SAME_SIDE_COSINE)


def _chances(bundle: Bundle, fits: Array, length_m: float) -> Array:
    """How likely each pair of entries is one string."""
    count = len(fits)
    room = (ROOM * length_m) ** 3 * 2 * math.sqrt(math.pi) * LINE_LENGTH_STD * length_m
    # A row for each way. It names each entry's string by the first entry of that string.
    weights, firsts = np.ones(1), np.arange(count)[None]
    values, covariances = bundle.values[None], bundle.covariance[None]
    doubts = np.zeros((count, count))
    for entry in range(1, count):
        gaps, spreads = _gaps(values, covariances, entry)
        members = firsts[:, :entry, None] == np.arange(entry)
        priors = SEEN_BEFORE_ODDS * (bundle.photos[:entry] @ members)
        odds = np.minimum(priors * room * density(gaps, spreads), BEST_ODDS)
        odds *= np.where(members, fits[entry, :entry, None], 1).min(axis=1)
        shares = weights[:, None] * np.c_[odds, np.ones(len(odds))]
        ways, choices = np.unravel_index(np.argsort(-shares, axis=None, kind="stable"), shares.shape)
        weights, firsts = shares[ways, choices] / shares.sum(), firsts[ways]
        firsts[:, entry] = choices
        kept = min(WAYS, int((weights > UNLIKELY * weights[0]).sum()))
        # Ways that are given up might have come good, so what they hold against a pairing still counts.
        dropped = np.flatnonzero(weights[kept:] > 1e-4) + kept
        doubts[: entry + 1, : entry + 1] += _apart(weights[dropped], firsts[dropped, : entry + 1])
        weights, firsts, ways, choices = weights[:kept], firsts[:kept], ways[:kept], choices[:kept]
        values, covariances = values[ways], covariances[ways]
        for row in np.flatnonzero(choices < entry):
            way, choice = ways[row], choices[row]
            links = covariances[row, :, :, entry] - covariances[row, :, :, choice]
            gains = links @ np.linalg.inv(spreads[way, choice])
            values[row] -= gains @ gaps[way, choice]
            covariances[row] -= np.tensordot(gains, links, (2, 2))
    return 1 - doubts - _apart(weights / weights.sum(), firsts)


def _apart(weights: Array, firsts: Array) -> Array:
    """For each pair of entries, the weight of the ways in which they are two strings."""
    return np.tensordot(weights, firsts[:, :, None] != firsts[:, None], 1)


def _gaps(values: Array, covariances: Array, entry: int) -> tuple[Array, Array]:
    """For each way, from each earlier entry to this one, with the covariance."""
    own = np.einsum("wninj->wnij", covariances[:, : entry + 1, :, : entry + 1])
    shared = covariances[:, :entry, :, entry]
    spreads = own[:, -1:] + own[:, :-1] - shared - shared.swapaxes(-1, -2) + CENTRE_STD_M**2 * np.eye(4)
    return values[:, entry, None] - values[:, :entry], spreads
