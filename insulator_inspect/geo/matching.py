"""Whether two places are one string.

Two passes with plain GNSS can disagree by more than neighbouring strings are apart, but they disagree alike about all
the strings of a tower. So a string is matched together with its companions, the strings seen at the same time: each
pairing proposes a shift between the passes, and the shifts that line up the most strings decide.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.geo.place import ATTITUDE, BIASES, Place, decorrelation

VOLUME_M3 = 4.5**3
"""The room that a string has to itself on a tower."""
GATE = 16.3
"""The chi-square that one true pair in a thousand exceeds."""
HYPOTHESES = 24
PATTERN_ODDS = 4.0
"""Once one string of a view is known, its companions have most likely been seen too."""
COPY_ODDS = 0.15
"""How much less likely such a copy is for each string in the pattern beyond two."""
SLACK_STD_M = 0.2
ASPECT_STD = 0.1
"""How much a string's apparent length changes from view to view, as a share."""
MOMENTARY = 0.5
"""The share of the attitude's variance that a single ray has to itself."""
DATUM_STD_M = 100.0
TAKEOFF_S = 1800.0
"""After this long, heights above take-off probably belong to another take-off."""


@dataclass(frozen=True)
class Gaps:
    """Between each of some places (rows) and each of some others (columns)."""

    vectors: Array
    own: Array
    """The covariance that each pair has to itself."""
    common: Array
    """A column for each error that neighbouring pairs share: how one standard deviation of it moves each gap."""

    @classmethod
    def between(cls, rows: Sequence[Place], columns: Sequence[Place]) -> Gaps:
        def pair(name: str) -> tuple[Array, Array]:
            first, second = (np.array([getattr(place, name) for place in side]) for side in (rows, columns))
            return first[:, None], second[None]

        (point_a, point_b), (reach_a, reach_b), (length_a, length_b) = pair("point"), pair("reach"), pair("length")
        (bias_a, bias_b), (datum_a, datum_b), (measured_a, measured_b) = pair("biases"), pair("datum"), pair("measured")
        elapsed_s = np.subtract(*pair("time_s"))

        # The side that knows the string's length better sets the other's distance.
        b_knows = length_b[..., 1] <= length_a[..., 1]
        scale_a = np.where(b_knows, length_b[..., 0] / length_a[..., 0], 1.0)[..., None]
        scale_b = np.where(~b_knows, length_a[..., 0] / length_b[..., 0], 1.0)[..., None]
        vectors = point_a + reach_a * (scale_a - 1) - point_b - reach_b * (scale_b - 1)
        reach_a, reach_b = reach_a * scale_a, reach_b * scale_b
        aspects = ASPECT_STD * np.stack([reach_a, reach_b], axis=-1)
        own = np.add(*pair("scatter")) + _square(aspects) + SLACK_STD_M**2 * np.eye(3)

        # The attitude of one moment is wrong on its own, even if the next photo follows at once.
        new = np.broadcast_to(decorrelation(abs(elapsed_s) + 3)[..., None, None], (*elapsed_s.shape, 1, BIASES)).copy()
        new[~(measured_a & measured_b), :, ATTITUDE] += MOMENTARY
        new = np.minimum(new, 1)
        lengths = np.maximum(np.minimum(length_a, length_b)[..., 1:], ASPECT_STD) * (reach_a - reach_b)
        # Heights of two datums are not comparable: only the pattern of the strings can align them.
        apart = (datum_a != datum_b) | (datum_a == "") | ((datum_a == "takeoff") & (abs(elapsed_s) > TAKEOFF_S))
        heights = DATUM_STD_M * apart[..., None] * rows[0].axes[:, 2]
        biases = np.sqrt(new) * bias_a, np.sqrt(new) * bias_b, np.sqrt(1 - new) * (bias_a - bias_b)
        return cls(vectors, own, np.concatenate([*biases, lengths[..., None], heights[..., None]], axis=-1))

    @cached_property
    def covariances(self) -> Array:
        return np.asarray(self.own + _square(self.common))

    def chi_squares(self) -> Array:
        return _chi_squares(self.vectors, self.covariances)

    def vagueness(self) -> Array:
        return np.asarray(np.linalg.det(self.covariances))


def chances(strings: Sequence[Place], known: Sequence[Place], odds: Array) -> Array:
    """The probability that `strings[0]` is each of `known`, which come from one earlier pass or photo.

    The other strings are its companions. `odds` is the prior for each pair against the string being a new one.
    """
    gaps = Gaps.between(strings, known)
    # Distances that rest on a guessed length may all be too short, which packs neighbours as much closer together.
    # They share that error, so it counts once for a pattern.
    doubts = np.minimum.outer(*([place.length.std for place in side] for side in (strings, known)))
    alone = odds * _likelihood_ratios(gaps.vectors, gaps.covariances) / (1 + doubts) ** 3
    likeliest = np.argsort(-alone, axis=None, kind="stable")[:HYPOTHESES]
    rows, columns = np.unravel_index(likeliest[alone.flat[likeliest] > 0], alone.shape)

    # A hypothesis is a pairing; it brings a shift with it, under which every other string may find a partner too.
    links = gaps.common @ gaps.common[rows, columns].swapaxes(1, 2)[:, None, None]
    gains = links @ np.linalg.inv(gaps.covariances[rows, columns])[:, None, None]
    shifts = (gains @ gaps.vectors[rows, columns][:, None, None, :, None])[..., 0]
    partners = odds * _likelihood_ratios(gaps.vectors - shifts, gaps.covariances - gains @ links.swapaxes(-1, -2))
    partners *= PATTERN_ODDS
    hypotheses = np.arange(len(rows))
    partners[hypotheses, rows], partners[hypotheses, :, columns] = 0, 0
    support = 1 + partners.sum(axis=2)
    # A set of n pairs is proposed by each of them, and must count once.
    pairs = 1 + (1 - 1 / support).sum(axis=1)
    patterns = support.prod(axis=1) / pairs
    weights = alone[rows, columns] * patterns
    # Towers are symmetrical, so a pattern of few strings fits just as well to a copy of it that was never seen.
    copies = (patterns - 1 / pairs) * np.minimum(COPY_ODDS ** (pairs - 2), 1)
    verdicts = partners[:, 0] / support[:, :1]
    verdicts[hypotheses[rows == 0], columns[rows == 0]] = 1
    return np.asarray(weights @ verdicts / (1 + weights.sum() + copies.sum()))


def _square(columns: Array) -> Array:
    return np.asarray(columns @ columns.swapaxes(-1, -2))


def _chi_squares(vectors: Array, covariances: Array) -> Array:
    return np.asarray((vectors * np.linalg.solve(covariances, vectors[..., None])[..., 0]).sum(axis=-1))


def _likelihood_ratios(vectors: Array, covariances: Array) -> Array:
    """How much likelier each gap is between two views of one string than between two strings of one tower."""
    return density(vectors, covariances) * VOLUME_M3


def density(vectors: Array, covariances: Array) -> Array:
    """Of a normal distribution about zero, for each vector with its own covariance."""
    return np.asarray(np.exp(-_chi_squares(vectors, covariances) / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariances)))
