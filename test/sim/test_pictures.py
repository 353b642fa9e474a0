import subprocess
import sys

import numpy as np
import pytest

from insulator_inspect.core import boxes
from insulator_inspect.core.detections import DEFECTS, STRING, Detections
from insulator_inspect.sim.pictures import draw_strings, flight_picture

GRASS = np.full((480, 640, 3), (60, 120, 90), np.uint8)


@pytest.fixture(scope="module")
def drawn():
    return [draw_strings(GRASS, np.random.default_rng(seed)) for seed in range(60)]


def test_every_label_occurs_and_about_half_the_strings_are_healthy(drawn):
    found = Detections.join([found for _, found in drawn])
    assert set(found.labels) == {STRING, *DEFECTS}
    assert 0.3 < len(set(found.parents[~found.is_string])) / found.is_string.sum() < 0.7


def test_boxes_lie_in_the_picture_and_defects_on_their_strings(drawn):
    for _, found in drawn:
        np.testing.assert_array_equal(found.boxes, boxes.clip(found.boxes, 640, 480))
        assert (boxes.sizes(found.boxes) > 1).all()
        defects = found[~found.is_string].boxes
        shared = boxes.intersections(defects, found.boxes[found.parents[~found.is_string]]).diagonal()
        assert (shared > 0.5 * boxes.areas(defects)).all()


def test_something_is_painted_in_every_box(drawn):
    for picture, found in drawn:
        for left, top, right, bottom in found.boxes.astype(int):
            assert np.abs(picture[top : bottom + 1, left : right + 1].astype(int) - GRASS[0, 0]).max() > 15


def test_a_seed_gives_one_picture_and_leaves_the_background_alone(drawn):
    np.testing.assert_array_equal(draw_strings(GRASS, np.random.default_rng(3))[0], drawn[3][0])
    assert (GRASS[0, 0] == GRASS).all()


def test_flight_pictures_hold_strings_and_defects():
    pictures, parts = zip(*(flight_picture(np.random.default_rng(seed)) for seed in range(6)), strict=True)
    assert {picture.shape for picture in pictures} == {(720, 1280, 3)}
    assert {STRING, "missing_disc"} <= set(Detections.join(parts).labels)


def test_training_pictures_need_none_of_the_flight_libraries():
    code = "import sys, insulator_inspect.sim.pictures; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"insulator_inspect.flights", "insulator_inspect.geo"} & set(loaded)
