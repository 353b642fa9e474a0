import numpy as np
import pytest

from insulator_inspect import Detector
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.inspection.foresight import Searched, search, search_ahead
from insulator_inspect.sim.pictures import flight_picture


@pytest.fixture(scope="module")
def detector():
    return Detector(device="cpu", threads=2)


@pytest.fixture(scope="module")
def frames():
    pictures = [flight_picture(np.random.default_rng(seed))[0] for seed in range(3)]
    return [Frame(pictures[number % 3], number, str(number), still=number == 4) for number in range(8)]


def test_searching_ahead_keeps_the_order_and_each_frames_own_boxes(detector, frames):
    events = [*frames[:3], skipped := Skipped("a.jpg", "cut off"), *frames[3:]]
    results = list(search_ahead(detector, events))
    assert detector.lanes == 2 and results.pop(3) is skipped
    assert sum(len(result.found) for result in results) >= len(frames)
    for frame, result in zip(frames, results, strict=True):
        assert result.frame is frame
        np.testing.assert_allclose(result.found.boxes, search(detector, frame).found.boxes, atol=0.5)


def test_frames_before_a_fault_in_the_recording_are_not_lost(detector, frames):
    def failing():
        yield from frames[:3]
        raise OSError("the card was pulled out")

    events = search_ahead(detector, failing())
    assert all(isinstance(next(events), Searched) for _ in range(3))
    with pytest.raises(OSError, match="pulled out"):
        next(events)
