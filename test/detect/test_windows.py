from dataclasses import replace

import cv2
import numpy as np
import pytest

from insulator_inspect.detect.windows import MAX_ZOOM, close_look, halved, margin, narrowed, whole

CANVASES = [(192, 192), (384, 128), (576, 256)]


def bright_box(view):
    x, y, width, height = cv2.boundingRect((view[..., 2] > 180).astype(np.uint8))
    return np.array([[x, y, x + width, y + height]], np.float32)


@pytest.mark.parametrize("size", [(1280, 720), (720, 1280), (4000, 3000), (700, 701)])
@pytest.mark.parametrize("box", [(200, 300, 600, 380), (300, 200, 380, 600), (0, 0, 90, 40)])
def test_a_box_comes_back_in_source_pixels(size, box):
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    picture[box[1] : box[3], box[0] : box[2]] = 255
    look = close_look(np.array(box, np.float32), size, CANVASES)
    for window in (whole(size, 512), look, replace(look, turned=True)):
        view = window.cut(picture)
        assert view.shape[0] % 32 == view.shape[1] % 32 == 0
        assert window.to_source(bright_box(view))[0] == pytest.approx(box, abs=1.01 / window.zoom)


def test_the_close_look_includes_the_ends_of_the_string():
    string = np.array([1000, 1000, 1060, 1500], np.float32)
    window = close_look(string, (4000, 3000), CANVASES)
    assert window.transposed
    assert (string[:2] - margin(string) >= np.array(window.region[:2]) - 1).all()
    assert (string[2:] + margin(string) <= np.array(window.region[2:]) + 1).all()


def test_a_small_string_gets_the_cheapest_canvas():
    window = close_look(np.array([100, 100, 160, 120], np.float32), (1920, 1080), CANVASES)
    assert (window.canvas, window.zoom) == (CANVASES[0], MAX_ZOOM)


def test_stripes_half_an_input_pixel_apart_are_averaged_rather_than_aliased():
    picture = np.zeros((3000, 4000, 3), np.uint8)
    picture[:, np.arange(4000) % 4 < 2] = 255
    assert whole((4000, 3000), 512).cut(picture).std() < 15


@pytest.mark.parametrize("size", [(4000, 3000), (3999, 2997), (1922, 1083)])
@pytest.mark.parametrize("box", [(101, 333, 1903, 612), (3, 1, 1500, 1079), (700, 301, 790, 340)])
def test_halves_made_beforehand_change_no_pixel(size, box):
    picture = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)
    halves = [half := halved(picture), quarter := halved(half), halved(quarter)]
    for window in (whole(size, 480), whole(size, 960), close_look(np.array(box, np.float32), size, CANVASES)):
        np.testing.assert_array_equal(window.cut(picture, *halves), window.cut(picture))


SMALL = np.array([(128, 128), (256, 96), (640, 128)])


@pytest.mark.parametrize("left", [500, 1100, 1660])
def test_a_narrowed_look_holds_its_suspect_at_the_same_zoom(left):
    look = close_look(np.array([500, 400, 1700, 520]), (4000, 3000), [(640, 128)])
    near = narrowed(look, np.array([[left, 420, left + 40, 500]]), SMALL)
    assert near.canvas == (128, 128)
    assert near.zoom == pytest.approx(look.zoom, rel=0.01)
    assert look.region[0] <= near.region[0] < left < left + 40 < near.region[2] <= look.region[2]


def test_suspects_at_both_ends_keep_the_whole_look():
    look = close_look(np.array([500, 400, 1700, 520]), (4000, 3000), [(640, 128)])
    assert narrowed(look, np.array([[500, 420, 540, 500], [1660, 420, 1700, 500]]), SMALL).canvas == look.canvas
