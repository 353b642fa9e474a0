import numpy as np
import pytest

from insulator_inspect.inspection.tracker import Tracker

SIZE = 1920, 1080


def strings(*centres, length=140):
    boxes = np.array([[x - 10, y - length / 2, x + 10, y + length / 2] for x, y in centres]).reshape(-1, 4)
    return np.clip(boxes, 0, SIZE * 2)


def follow(frames, rate_hz=30):
    tracker = Tracker()
    return [tracker.update(boxes, number / rate_hz, SIZE)[0] for number, boxes in enumerate(frames)]


@pytest.mark.parametrize("rate_hz", [3, 30])
def test_jittering_strings_keep_their_tracks(rate_hz):
    rng = np.random.default_rng(0)
    xs = np.arange(0, 1200, 280 / rate_hz)
    frames = [strings((100 + x, 200), (100 + x, 520), (420 + x, 200)) + rng.normal(0, 4, (3, 4)) for x in xs]
    assert follow(frames, rate_hz) == [[1, 2, 3]] * len(xs)


def test_a_near_string_passing_a_far_one_is_not_confused_with_it():
    frames = [np.vstack([strings((500 + 10 * n, 500)), strings((620 + 6 * n, 500), length=90)]) for n in range(60)]
    assert follow(frames) == [[1, 2]] * 60


def test_a_jerk_of_the_gimbal_keeps_every_track():
    frames = [strings(*((x + 3 * n + 150 * (n >= 10), 300) for x in (300, 700, 1100))) for n in range(20)]
    assert follow(frames, rate_hz=10) == [[1, 2, 3]] * 20


@pytest.mark.parametrize(("hidden", "track"), [(25, 1), (60, 2)])
def test_a_string_keeps_its_track_through_brief_hiding_only(hidden, track):
    frames = [strings(*[(200 + 9 * n, 300)] * (not 20 <= n < 20 + hidden)) for n in range(90)]
    assert follow(frames)[-1] == [track]


def test_a_string_that_enters_where_another_left_gets_its_own_track():
    leaving = [strings((1700 + 20 * n, 300)) for n in range(11)]
    assert follow([*leaving, *[strings()] * 6, strings((1905, 300))])[-1] == [2]


def test_a_second_box_on_a_string_does_not_take_over_its_track():
    tracker, whole, part = Tracker(), [600, 500, 630, 616], [600, 520, 630, 616]
    frames = [[whole]] * 5 + [[whole, part]] + [[part]] * 3
    tracks = [tracker.update(np.array(boxes, float), n / 15, (1920, 1080))[0] for n, boxes in enumerate(frames)]
    assert tracks[-3:] == [[1]] * 3


def test_one_ragged_box_is_not_taken_for_a_jolt_by_a_whole_string():
    tracker, column = Tracker(), [[600, 180, 618, 274], [600, 350, 616, 418], [600, 530, 616, 598]]
    frames = [column] * 4 + [column[1:], [[600, 362, 618, 456], column[2]]]
    tracks = [tracker.update(np.array(boxes, float), n / 15, (1920, 1080))[0] for n, boxes in enumerate(frames)]
    assert tracks[-1][1] == 3
