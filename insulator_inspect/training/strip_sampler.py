"""What the disc reader is shown while it learns."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.cells import STRIDE, USUAL_DIAMETER_PX
from insulator_inspect.core.chains import ROD
from insulator_inspect.core.detections import STRING
from insulator_inspect.detect.strips import survey
from insulator_inspect.sim.discs import random_metal
from insulator_inspect.sim.pictures import compressed
from insulator_inspect.training.lessons import Discs, Lesson
from insulator_inspect.training.library import Library, Lottery
from insulator_inspect.training.mining import DECOY, FALSE_STRING
from insulator_inspect.training.views import warp

_HEIGHT = 64
_SPLICES = {"spliced gap": 0.14, "spliced end": 0.1}
_AIMS = {"gap": 0.24, "end": 0.17, "disc": 0.07, DECOY: 0.15, "survey": 0.1, FALSE_STRING: 0.04, "ground": 0.02}
_AIMS |= _SPLICES
_RENDERED_SHARES = {"gap": 0.66, DECOY: 0.1, FALSE_STRING: 0.2, "ground": 0.1}
_RENDERED_SHARE = 0.42
_LEAST_DIAMETER_PX = 11
_SIDE_ON = 0.43
"""With a pitch of this many diameters, no shell reaches past the joint to the next."""


class Strips:
    """Stretches of straightened string, most at a gap or an end, and whole strings as the survey sees them."""

    def __init__(self, library: Library, labels: Sequence[str], side: int) -> None:
        self._library, self._size = library, (side, _HEIGHT)
        self._discs = list(map(Discs, library.photos, library.sizes))
        self._lotteries = {}
        for aim in _AIMS:
            eligible = [len(self._candidates(aim, index)) > 0 for index in range(len(library.photos))]
            if any(eligible):
                self._lotteries[aim] = Lottery(library.photos, eligible, _RENDERED_SHARES.get(aim, _RENDERED_SHARE))
        self._chances = np.array([_AIMS[aim] for aim in self._lotteries])

    def _candidates(self, aim: str, index: int) -> Array:
        """The discs of a photo that serve an aim; for a decoy or the ground, boxes."""
        discs, photo = self._discs[index], self._library.photos[index]
        if aim == "ground":
            return np.zeros(int(photo.knows(STRING)))
        if aim == FALSE_STRING:
            return photo.boxes(aim)
        if aim == DECOY:
            return photo.boxes(DECOY) if len(discs.places) else np.zeros(0)
        if aim == "survey":
            return np.flatnonzero(discs.in_photo)
        wanted = {"gap": discs.bare, "end": discs.is_end}.get(aim, True)
        if aim in _SPLICES:
            side_on = (np.hypot(*discs.steps.T) > _SIDE_ON * discs.diameters_px) & (discs.materials != ROD)
            # Sound ends come from the same photos, or a seam would tell of a gap.
            real = discs.bare.any() and photo.knows(STRING) and not discs.complete
            wanted = side_on & ~discs.hidden & ~discs.is_end & (discs.bare == (aim == "spliced gap")) & real
        least_px = np.where(discs.materials == ROD, 7, _LEAST_DIAMETER_PX)
        return np.flatnonzero(wanted & discs.in_photo & (discs.diameters_px >= least_px))

    def __call__(self, rng: Generator) -> Lesson:
        aim = str(rng.choice(list(self._lotteries), p=self._chances / self._chances.sum()))
        index = self._lotteries[aim].draw(rng)
        levels = self._library.levels(index)
        centre, angle, zoom = self._place(aim, index, np.array(levels[0].shape[1::-1]), rng)
        stretch, shear = math.exp(rng.uniform(-0.13, 0.13)), rng.normal(0, 0.06)
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        lens = rng.choice((-1, 1), (2, 1)) * np.array([[stretch, shear], [0, 1 / stretch]]) @ turn * zoom
        shift = np.array(self._size) * (0.5 + rng.uniform(-1, 1, 2) * (0.33, 0.2)) - lens @ centre
        sharp = rng.uniform(-1.3, 0) if rng.random() < 0.2 else rng.uniform(0, 1)
        lesson = self._discs[index].lesson(warp(levels, lens, shift, self._size, sharp), lens, shift)
        if aim in _SPLICES:
            lesson = self._spliced(lesson, index, centre, lens, shift, sharp, rng)
        elif aim in ("end", "disc", DECOY) and not self._discs[index].complete and rng.random() < 0.25:
            lesson = _behind_steel(lesson, rng)
        return lesson._replace(picture=_spoilt(lesson.picture, rng))

    def _spliced(
        self, lesson: Lesson, index: int, place: Array, lens: Array, shift: Array, sharp: float, rng: Generator
    ) -> Lesson:
        """The string as if it ended with the disc at `place`: what lies beyond its real end is moved up to there.

        Few photos show a bare cap beside real couplings, and this makes such a picture of every gap.
        """
        discs, side = self._discs[index], int(rng.integers(2))
        row = int(np.linalg.norm(discs.places - place, axis=1).argmin())
        end = discs.ends[row, side]
        turn = complex(*discs.steps[row]) / complex(*discs.steps[end])
        turn *= discs.diameters_px[row] / discs.diameters_px[end] / abs(turn)
        end_lens = lens @ np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        end_shift = lens @ place + shift - end_lens @ discs.places[end]
        picture = warp(self._library.levels(index), end_lens, end_shift, self._size, sharp)
        beyond = discs.lesson(picture, end_lens, end_shift)

        outward = lens @ discs.steps[row] * (1 if side else -1)
        pixels = np.indices(self._size).T + 0.5 - (lens @ place + shift + outward * rng.uniform(0.45, 0.6))
        share = (pixels @ outward / np.linalg.norm(outward) / 3 + 0.5).clip(0, 1).astype(np.float32)
        past = share[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE] > 0.5
        maps = (np.where(past, far, near) for far, near in zip(beyond[1:], lesson[1:], strict=True))
        return Lesson(cv2.blendLinear(picture, lesson.picture, share, 1 - share), *maps)

    def _place(self, aim: str, index: int, extent: Array, rng: Generator) -> tuple[Array, float, float]:
        """The point to look at, the direction that will lie level, and the zoom."""
        discs, photo = self._discs[index], self._library.photos[index]
        if aim == "ground":
            return rng.uniform(0, extent), rng.uniform(0, math.pi), math.exp(rng.uniform(-1.5, 0.9))
        chosen = rng.choice(self._candidates(aim, index))
        if aim == FALSE_STRING:
            view = survey(chosen)
            return np.array(view.centre), view.angle_rad + rng.normal(0, 0.3), view.zoom * rng.uniform(0.7, 1.5)
        centre = geometry.centres(chosen) if aim == DECOY else discs.places[chosen]
        row = np.linalg.norm(discs.places - centre, axis=1).argmin()
        angle, strings = math.atan2(*discs.steps[row, ::-1]), photo.boxes(STRING)
        if aim != "survey" or not len(strings):
            zoom = USUAL_DIAMETER_PX / discs.diameters_px[row] * math.exp(rng.normal(0.06, 0.2))
            return centre, angle + rng.normal(0, 0.08), min(zoom, 3)
        string = strings[np.abs((centre - geometry.centres(strings)) / geometry.sizes(strings)).max(1).argmin()]
        # Real strings are often longer than a rendered picture, so their discs come out smaller.
        zoom = survey(string).zoom * math.exp(rng.uniform(-0.9 if discs.complete else -0.3, 0.4))
        return centre, angle + rng.uniform(-0.9, 0.9), max(zoom, 2.5 / discs.diameters_px[row])


def _behind_steel(lesson: Lesson, rng: Generator) -> Lesson:
    """Real labels mark no disc as surely hidden, so without this only rendered discs would ever be."""
    size, angle, half = lesson.picture.shape[1::-1], rng.uniform(-1.1, 1.1), rng.uniform(6, 24)
    across = (np.indices(size).T - rng.uniform((0.1, 0.5), (0.9, 0.5)) * size) @ (math.cos(angle), math.sin(angle))
    flanges = np.where(across > rng.uniform(-half, half), 1, rng.uniform(0.5, 1.1))
    stains = cv2.resize(rng.normal(1, rng.uniform(0.02, 0.15), (6, 14)), size, interpolation=cv2.INTER_CUBIC)
    steel = ((flanges * stains)[..., None] * random_metal(rng) * rng.uniform(60, 270)).clip(0, 255).astype(np.uint8)
    share = ((half - np.abs(across)) / 1.5).clip(0, 1).astype(np.float32)
    cells = np.abs(across[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]) < half - 1
    return lesson.covered(cv2.blendLinear(steel, lesson.picture, share, 1 - share), cells)


def _spoilt(picture: Picture, rng: Generator) -> Picture:
    """Now and then smeared by the drone's motion, or compressed hard."""
    if rng.random() < 0.12:
        reach, kernel = np.exp(rng.uniform(0, 1.5) + 1j * rng.uniform(0, math.pi)), np.zeros((11, 11), np.float32)
        for point in np.linspace(-reach, reach, 15):
            kernel[round(5 + point.imag), round(5 + point.real)] += 1 / 15
        picture = cv2.filter2D(picture, -1, kernel)
    return compressed(picture, rng, (30, 85)) if rng.random() < 0.15 else picture
