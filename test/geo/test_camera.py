import cv2
import numpy as np
import pytest

from insulator_inspect.core.errors import GeoError
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Calibration
from insulator_inspect.geo.camera import Lens, directions, read_calibration, resized

MATRIX = np.array([[900, 0, 650], [0, 910, 350], [0, 0, 1.0]])
YAML = """image_width: 1280
image_height: 720
camera_matrix:
  data: [900, 0, 650, 0, 910, 350, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  data: [-0.2, 5e-2, 0, 0, 0]
"""


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", ()),
        ("plumb_bob", (-0.25, 0.08, 0.001, -0.002, 0)),
        ("rational_polynomial", (0.3, -0.1, 0, 0, 0.01, 0.5, 0, 0)),
        ("equidistant", (0.05, -0.01, 0.002, 0)),
        ("equidistant", (0.0, 0.0, 0.0, 0.0)),
    ],
)
def test_directions_undo_the_projection(model, distortion):
    points = np.array([[[0, 0, 1.0]], [[0.6, 0.3, 1]], [[-0.5, 0.1, 1]]])
    pose = np.zeros(3), np.zeros(3)
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixels = project(points, *pose, MATRIX, np.array(distortion or [0.0] * 4))[0].reshape(-1, 2)
    found = directions(Calibration(1280, 720, MATRIX, distortion, model), pixels)
    assert found == pytest.approx(points[:, 0] / np.linalg.norm(points[:, 0], axis=1, keepdims=True), abs=5e-4)


def test_a_calibration_follows_the_pictures_size_and_doubts_another_shape():
    half, square = (resized(Calibration(1280, 720, MATRIX), *size) for size in ((640, 360), (1280, 960)))
    assert (half.matrix[:2].tolist(), half.estimated) == ([[450, 0, 325], [0, 455, 175]], False)
    assert (square.matrix[:2, 2].tolist(), square.estimated) == ([650, 470], True)


def test_the_zeros_of_an_uncalibrated_camera_are_refused_by_name():
    lens = Lens(Settings())
    lens.reported = Calibration(1280, 720, np.zeros((3, 3)))
    assert lens.calibration(1280, 720) is None
    assert "no focal length" in lens.problem


def test_a_field_of_view_beats_a_nominal_lens_but_not_a_measured_one():
    lens = Lens(Settings(field_of_view_deg=90))
    focals = [lens.calibration(1280, 720, Calibration(1280, 720, MATRIX, estimated=e)).matrix[0, 0] for e in (1, 0)]
    assert focals == pytest.approx([640, 900])


@pytest.mark.parametrize(
    "saved",
    [YAML.encode(), YAML.replace("\n", "\r\n").encode("utf-8-sig"), YAML.encode("utf-16")],
    ids=["plain", "windows", "utf-16"],
)
def test_a_calibration_file_is_read_however_it_was_saved(tmp_path, saved):
    (path := tmp_path / "lens.yaml").write_bytes(saved)
    calibration = Lens(Settings(calibration=str(path))).calibration(1280, 720, Calibration(1280, 720, 2 * MATRIX))
    assert (calibration.matrix.tolist(), calibration.distortion) == (MATRIX.tolist(), (-0.2, 0.05, 0, 0, 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot read"),
        ("a: [", "cannot read"),
        ("[" * 2000, "cannot read"),
        ("#" * 200_000, "too large"),
        ("image_width: 3", "no 'image_height'"),
        (YAML.replace("900", "0"), "no focal length"),
        (YAML.replace("plumb_bob", "omni"), "omni"),
    ],
    ids=lambda value: value[:14],
)
def test_a_bad_calibration_file_is_named_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "lens.yaml").write_text(text)
    with pytest.raises(GeoError, match=cause) as error:
        read_calibration(path)
    assert "lens.yaml" in str(error.value)


def test_real_calibration_files_are_read(shared):
    focals = [read_calibration(path).matrix[0, 0] for path in sorted(shared.glob("field-files/calibration/*.yaml"))]
    assert focals == [537.292878, 1168.68]
