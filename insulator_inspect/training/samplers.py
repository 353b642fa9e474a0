"""What each network of the default model is shown while it learns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.chains import GAP
from insulator_inspect.core.detections import STRING
from insulator_inspect.detect.windows import Size, close_look
from insulator_inspect.sim.pictures import compressed
from insulator_inspect.training.library import Library, Lottery
from insulator_inspect.training.mining import DECOY
from insulator_inspect.training.views import View, look_through, random_lens, tile

LOOK_CANVASES: tuple[Size, ...] = ((192, 192), (384, 128), (288, 256), (640, 128), (896, 160), (576, 256), (416, 352))
"""The close look's input sizes, smallest first. There are few because a runtime prepares itself for each."""

_RENDERED_SHARE, _RENDERED_GAP_SHARE = 0.35, 0.6
"""A gap is a shape, which the simulator draws well and few photos show. Burnt and broken glaze is a texture."""


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


class Scenes:
    """Whole scenes, alone or four to a picture, from far away to closer than the frame can hold."""

    alone, zooms, pane_zooms, turns_rad = 0.5, (0.7, 2.6), (0.7, 3.0), (0, 0, 0, 0.15, 0.15, math.pi / 4)

    def __init__(self, library: Library, labels: Sequence[str], side: int) -> None:
        self._library, self._labels, self._side = library, labels, side
        self._lottery = Lottery(library.photos, [photo.knows(STRING) for photo in library.photos], _RENDERED_SHARE)

    def __call__(self, rng: np.random.Generator) -> View:
        side = self._side
        if rng.random() < self.alone:
            return self._view(rng, (side, side), side * _log_uniform(rng, *self.zooms))
        x, y = (int(cut) for cut in side * rng.uniform(0.3, 0.7, 2))
        panes = [[(width, height) for width in (x, side - x)] for height in (y, side - y)]
        return tile([[self._view(rng, p, max(p) * _log_uniform(rng, *self.pane_zooms)) for p in row] for row in panes])

    def _view(self, rng: np.random.Generator, size: Size, long_side: float) -> View:
        index = self._lottery.draw(rng)
        levels = self._library.levels(index)
        extent = np.array(levels[0].shape[1::-1])
        turn = rng.choice(self.turns_rad) * rng.uniform(-1, 1)
        lens = random_lens(rng, long_side / extent.max(), turn, upright=0.5)
        slack = np.abs(extent - np.abs(np.linalg.inv(lens)) @ size) / 2 + extent * 0.05
        centre = extent / 2 + rng.uniform(-slack, slack)
        return look_through(levels, self._library.photos[index], self._labels, lens, centre, size, rng.uniform(-0.5, 1))


class CloseUps:
    """Parts of strings at about the scale of the close look: most at a defect or decoy, the rest on or off a string."""

    def __init__(self, library: Library, labels: Sequence[str], side: int) -> None:
        self._library, self._labels, self._side = library, labels, side
        photos = library.photos
        self._any = Lottery(photos, [any(map(photo.knows, labels)) for photo in photos], _RENDERED_SHARE)
        showing = {label: [len(photo.boxes(label)) > 0 for photo in photos] for label in (*labels, DECOY)}
        self._faulty = {
            label: Lottery(photos, some, _RENDERED_GAP_SHARE if label in (GAP, DECOY) else _RENDERED_SHARE)
            for label, some in showing.items()
            if any(some)
        }
        self._kinds = [kind for kind in self._faulty for _ in range(2 if kind == GAP else 1)]

    def __call__(self, rng: np.random.Generator) -> View:
        kind = str(rng.choice(self._kinds)) if rng.random() < 0.7 else None
        index = (self._any if kind is None else self._faulty[kind]).draw(rng)
        photo, levels = self._library.photos[index], self._library.levels(index)
        height, width = levels[0].shape[:2]
        strings = photo.boxes(STRING)
        if not len(strings):
            strings = np.array([[0, 0, width, height]], np.float32)

        if kind is None:
            lengths = geometry.sizes(strings).max(1).astype(float)
            string = strings[rng.choice(len(strings), p=lengths / lengths.sum())]
            # Most false alarms are the fittings at a string's ends, which lie near the corners of its box.
            along = string[:2] + rng.beta(0.5, 0.5, 2) * geometry.sizes(string)
            aim = along if rng.random() < 0.85 else rng.uniform(0, (width, height))
        else:
            defect = rng.choice(photo.boxes(kind))
            string = strings[geometry.intersections(defect[None], strings).argmax()]
            aim = geometry.centres(defect)

        zoom = close_look(string, (width, height), LOOK_CANVASES).zoom * _log_uniform(rng, 0.45, 1.6)
        lens = random_lens(rng, zoom, rng.choice((0, 0.2, math.pi / 4)) * rng.uniform(-1, 1), upright=0)
        centre = aim + rng.uniform(-0.35, 0.35, 2) * self._side / zoom
        sharp = rng.uniform(-1.3, 0) if rng.random() < 0.25 else rng.uniform(0, 1)
        view = look_through(levels, photo, self._labels, lens, centre, (self._side, self._side), sharp)
        if rng.random() < 0.2:
            return replace(view, picture=compressed(view.picture, rng, (30, 85)))
        return view
