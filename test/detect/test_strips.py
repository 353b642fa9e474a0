import cv2
import numpy as np
import pytest

from insulator_inspect.detect.strips import Strip
from insulator_inspect.detect.windows import halved

STRIPS = [Strip((700.5, 410), 0.6, zoom, (192, 64)) for zoom in (0.2, 0.45, 1, 2.2)]


@pytest.mark.parametrize("strip", STRIPS)
def test_a_spot_comes_back_in_source_pixels(strip):
    picture = np.zeros((900, 1400, 3), np.uint8)
    picture[412:422, 712:722] = 255
    moments = cv2.moments(strip.cut(picture)[..., 0])
    spot = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert strip.to_source(spot) == pytest.approx((717, 417), abs=0.6)
    assert strip.to_canvas(strip.to_source(spot)) == pytest.approx(spot)


@pytest.fixture(scope="module")
def picture():
    return cv2.resize(np.random.default_rng(0).integers(0, 256, (90, 140, 3), np.uint8), (1400, 900))


@pytest.mark.parametrize("strip", STRIPS)
def test_halves_made_beforehand_give_the_same_strip(picture, strip):
    half = halved(picture)
    assert cv2.absdiff(strip.cut(picture, half, halved(half)), strip.cut(picture)).max() <= 2


@pytest.mark.parametrize("strip", [*STRIPS, Strip((20, 880), -1, 0.4, (192, 64))])
def test_the_gpu_cuts_a_strip_as_the_cpu_does(picture, strip):
    torch = pytest.importorskip("torch")
    from insulator_inspect.detect.runtimes.pytorch import cut_strip

    assert np.abs(cut_strip(torch.from_numpy(picture), strip).numpy() - strip.cut(picture)).max() < 4
