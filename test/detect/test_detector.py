"""The shipped model, on pictures from the simulator and on real photos."""

import cv2
import numpy as np
import pytest

from insulator_inspect import Detector
from insulator_inspect.core.boxes import ious
from insulator_inspect.core.errors import ImageError
from insulator_inspect.detect.compare import agreement
from insulator_inspect.detect.legibility import box_hindrance
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.sim.pictures import flight_picture


@pytest.fixture(scope="module")
def detector():
    return Detector(device="cpu")


@pytest.fixture(scope="module")
def scene():
    """A frame with a gap in plain view, the gap's box and its string's."""
    for seed in range(100):
        picture, truth = flight_picture(np.random.default_rng(seed))
        for row in np.flatnonzero(truth.labels == "missing_disc"):
            string = truth.boxes[truth.parents[row]]
            if 25 < string[2] - string[0] < 60 and 100 < string[1] < string[3] < 620 and 400 < string[0] < 800:
                return picture, truth.boxes[row], string
    raise AssertionError("the simulator shows no gap")


def holds(found, label, box):
    return (ious(found[found.labels == label].boxes, np.array([box])) > 0.5).any()


def test_a_gap_is_found_on_its_string(detector, scene):
    picture, gap, string = scene
    found = detector.detect(picture)
    assert holds(found, "missing_disc", gap)
    assert holds(found[found.parents[found.labels == "missing_disc"]], "insulator", string)


def test_boxes_of_a_portrait_picture_are_in_its_own_pixels(detector, scene):
    picture, gap, _ = scene
    assert holds(detector.detect(cv2.transpose(picture)), "missing_disc", gap[[1, 0, 3, 2]])


def test_a_small_string_is_found_in_a_large_still(detector, scene):
    picture, gap, _ = scene
    large = cv2.copyMakeBorder(picture, 1000, 530, 2000, 720, cv2.BORDER_REPLICATE)
    assert holds(detector.detect(large), "missing_disc", gap + np.array([2000, 1000] * 2))


def test_in_video_only_the_chosen_strings_are_examined(detector, scene):
    picture, gap, string = scene
    found = detector.find(picture)
    assert found.is_string.all()
    assert not found.assessed.any()
    row = int(ious(found.boxes, string[None]).argmax())
    found.tracks[row] = 7
    examined = detector.examine(picture, found, [row])
    assert np.flatnonzero(examined.assessed).tolist() == [row]
    assert holds(examined[examined.tracks == 7], "missing_disc", gap)


def test_a_string_too_small_or_blurred_is_not_assessed(scene):
    picture, _, string = scene
    assert box_hindrance(picture, string) == ""
    assert box_hindrance(cv2.GaussianBlur(picture, None, 8), string) == "blurred"
    assert box_hindrance(cv2.resize(picture, None, fx=0.15, fy=0.15), string * 0.15) == "small"


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (720, 1280)])
def test_a_blank_picture_of_any_shape_has_no_boxes(detector, shape):
    assert len(detector.detect(np.full((*shape, 3), 128, np.uint8))) == 0


def test_a_view_of_another_array_is_read_as_it_is(detector, scene):
    rgb = scene[0][..., ::-1].copy()
    assert detector.detect(rgb[..., ::-1]).records() == detector.detect(scene[0]).records()


@pytest.mark.parametrize("picture", [None, np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), "u1")])
def test_what_is_not_a_bgr_picture_is_refused(detector, picture):
    with pytest.raises(ImageError, match="height x width x 3 bytes"):
        detector.detect(picture)


@pytest.mark.parametrize(("backend", "share"), [("torch", 1), ("openvino", 0.9)])
def test_backends_agree_on_real_photos(shared, backend, share):
    pytest.importorskip(backend)
    reference, other = (Detector(backend=name, device="cpu", min_score=0.3) for name in ("onnxruntime", backend))
    photos = [
        read_photo(path) for source in ("glass", "idd") for path in sorted((shared / "corpus" / source).iterdir())[:8]
    ]
    agreed, boxes = np.sum([agreement(reference.detect(photo), other.detect(photo)) for photo in photos], 0)
    assert agreed >= share * boxes > 16
