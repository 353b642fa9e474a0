from pathlib import Path

import cv2
import numpy as np
import pytest

from insulator_inspect.core.boxes import ious
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.library import RENDERED, Lottery
from insulator_inspect.training.views import look_through, random_lens

PICTURE = cv2.ellipse(np.zeros((600, 800, 3), np.uint8), (400, 300), (120, 60), 0, 0, 360, (255, 255, 255), -1)
LEVELS = [PICTURE, cv2.resize(PICTURE, (400, 300), interpolation=cv2.INTER_AREA)]
PHOTO = Photo(Path("a.jpg"), (Mark("broken", (280, 240, 520, 360)),), labelled=frozenset({"broken"}))


@pytest.mark.parametrize("seed", range(10))
def test_boxes_follow_their_objects_through_any_lens(seed):
    rng = np.random.default_rng(seed)
    lens = random_lens(rng, rng.uniform(0.3, 0.9), rng.uniform(-0.8, 0.8), upright=0)
    view = look_through(LEVELS, PHOTO, ["flashover", "broken"], lens, np.array([390, 310]), (320, 288), 0)
    x, y, width, height = cv2.boundingRect((view.picture[..., 0] > 127).astype(np.uint8))
    assert ious(view.boxes, np.array([[x, y, x + width, y + height]])) > 0.78
    assert (view.labels.tolist(), view.doubtful.tolist(), view.known.tolist()) == ([1], [False], [False, True])


def test_a_sliver_at_the_edge_is_neither_right_nor_wrong():
    assert look_through(LEVELS, PHOTO, ["broken"], np.eye(2), np.array([200, 300]), (200, 200), 0).doubtful.all()


def test_a_small_source_is_not_drowned_and_rendered_pictures_keep_their_share():
    photos = [Photo(Path("a"), (), source) for source in ["large"] * 1000 + ["small"] * 10 + [RENDERED] * 5000]
    lottery, rng = Lottery(photos, [True] * len(photos), 0.3), np.random.default_rng(0)
    drawn = [photos[lottery.draw(rng)].source for _ in range(3000)]
    assert drawn.count(RENDERED) / 3000 == pytest.approx(0.3, abs=0.03)
    assert drawn.count("small") / 3000 > 0.1
