"""Whether a string shows enough detail for "nothing found" to mean healthy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.chains import HIDDEN, ROD, Chain, Reading
from insulator_inspect.detect.grid import Lie
from insulator_inspect.detect.slots import MISCOUNT_EVERY
from insulator_inspect.detect.windows import GREY, Size, whole

MIN_LENGTH_PX = 48
MIN_WIDTH_PX = 12
LEAST_DIAMETER_PX = 14

_DARK, _BURNT_OUT = 55, 0.45
_MOST_NOISE, _LEAST_DETAIL = 0.33, 0.16
"""As shares of the contrast. Real strings as taken stay within all four."""
_END_ON = 0.27
"""A pitch of fewer diameters. Seen from the side it is about 0.55, so this is some 60 degrees from that."""
_MOST_UNREAD = 0.15
_MOST_BEYOND = 1.6
"""In diameters. A box often takes in the first coupling."""

_FILL = np.full(3, GREY, np.uint8)
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
_JUDGED_LENGTH_PX = 160
_MIN_CONTRAST = 4.0
_MIN_SHARPNESS = 0.18
"""Real strings fall below this once the blur reaches about a hundredth of their length."""


def large_enough(strings: Array) -> Array:
    sides = geometry.sizes(strings)
    return np.asarray((sides.max(-1) >= MIN_LENGTH_PX) & (sides.min(-1) >= MIN_WIDTH_PX))


def sharpness(picture: Picture, string: Array) -> float:
    """Fine detail over contrast, along the string, at a size where its discs are a few pixels apart."""
    x0, y0, x1, y1 = (int(edge) for edge in string.round())
    size = (x1 - x0, y1 - y0)
    window = whole(size, min(max(size), _JUDGED_LENGTH_PX), multiple=1)
    grey = cv2.cvtColor(window.cut(picture[y0:y1, x0:x1]), cv2.COLOR_BGR2GRAY)
    along = np.diff(grey.astype(np.float32), 2, axis=int(size[0] > size[1]))
    contrast = float(grey.std())
    return float(along.std()) / contrast if contrast > _MIN_CONTRAST else 0.0


def box_hindrance(picture: Picture, string: Array) -> str:
    """For a model without a reader, which has only the string's box to go by."""
    return "small" if not large_enough(string) else "" if sharpness(picture, string) > _MIN_SHARPNESS else "blurred"


class Quality(NamedTuple):
    """Of the part of a strip that its string fills, in grey levels."""

    highlights: float
    clipped: float
    """The share that is burnt out."""
    contrast: float
    noise: float
    detail: float
    """Of edges across the string, which are all that tells one disc from the next."""

    @classmethod
    def of(cls, pixels: Picture, points: Array, diameter_px: float) -> Quality:
        (x0, y0), (x1, y1) = np.array([points.min(0) - diameter_px / 2, points.max(0) + diameter_px / 2 + 3], int).clip(
            0
        )
        pixels = pixels[y0:y1, x0:x1]
        grey, shown = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), cv2.bitwise_not(cv2.inRange(pixels, _FILL, _FILL))
        counts = cv2.calcHist([grey], [0], shown, [256], [0, 256]).cumsum() + 1e-9
        shares = counts / counts[-1]
        # Immerkaer's estimate: this kernel cancels every edge that runs along or across the strip.
        residue = cv2.sepFilter2D(grey, cv2.CV_16S, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)
        noise = math.sqrt(math.pi / 2) / 6 * cv2.mean(np.abs(residue), shown)[0]
        edges = cv2.Sobel(grey, cv2.CV_16S, 1, 0)
        contrast, detail = (float(cv2.meanStdDev(values, mask=shown)[1][0, 0]) for values in (grey, edges))
        return cls(float(shares.searchsorted(0.98)), float(1 - shares[247]), contrast, noise, detail / 8)

    @property
    def exposure(self) -> str:
        return "dark" if self.highlights < _DARK else "bright" if self.clipped > _BURNT_OUT else ""

    @property
    def definition(self) -> str:
        noisy, blurred = self.noise > _MOST_NOISE * self.contrast, self.detail < _LEAST_DETAIL * self.contrast
        return "noisy" if noisy else "blurred" if blurred else ""


def judged(
    chains: Sequence[Chain], clear: bool, covered: bool, lie: Lie, quality: Quality, box: Array, size: Size
) -> Reading:
    """The chains, with every disc that could not have shown a gap hidden, and the first reason why.

    `clear` is whether the reader made them out plainly, and `covered` whether its hidden discs lie behind something.
    """
    discs = [chain for chain in chains if chain.material != ROD]
    openness = min((np.median(chain.pitches_px / chain.diameters_px) for chain in discs), default=1)
    small = lie.diameter_px < LEAST_DIAMETER_PX
    reason = "small" if small else quality.exposure or ("end_on" if openness < _END_ON else quality.definition)
    if reason := reason or ("" if clear and chains else "unclear"):
        return Reading(tuple(chain.hiding(range(len(chain))) for chain in chains), reason)

    cut = [_cut(chain, size) for chain in chains]
    short = [_short_of(box, chain, chains) for chain in chains]
    hidden = tuple(chain.hiding([*ends, *more]) for chain, ends, more in zip(chains, cut, short, strict=True))
    if any(cut):
        return Reading(hidden, "cut")
    if any(HIDDEN in chain.states for chain in hidden):
        return Reading(hidden, "covered" if covered or any(short) else "unclear")
    # Twins have equal counts, and no chain runs beside them unread.
    places = np.vstack([chain.places for chain in chains])
    unread = np.abs(lie.points @ (1, 1j) - (places @ (1, 1j))[:, None]).min(0) > 0.55 * lie.diameter_px
    counts = sorted(map(len, discs))
    unclear = discs and (counts[-1] - counts[0] > counts[0] // MISCOUNT_EVERY or unread.mean() > _MOST_UNREAD)
    return Reading(hidden, "unclear" if unclear else "")


def _cut(chain: Chain, size: Size) -> list[int]:
    """The discs at the picture's edge, and those at an end whose next cap would be."""
    places = chain.places.copy()
    places[[0, -1]] = chain.past_ends(0.9)
    room = np.minimum(places, size - places).min(1)
    return np.flatnonzero(room < 0.15 * chain.diameters_px).tolist()


def _short_of(box: Array, chain: Chain, chains: Sequence[Chain]) -> list[int]:
    """Its end discs, where the box goes on well beyond every chain: more discs may lie there, behind something."""
    along = chain.places[-1] - chain.places[0]
    along = along / np.linalg.norm(along).clip(1e-6)
    reach = (geometry.sizes(box) / 2 / np.abs(along).clip(1e-6)).min()
    read = np.hstack([(other.places - geometry.centres(box)) @ along for other in chains])
    slack = _MOST_BEYOND * chain.diameters_px.mean() + 0.1 * reach
    return [end for end, left in ((0, reach + read.min()), (len(chain) - 1, reach - read.max())) if left > slack]
