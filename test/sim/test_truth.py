import numpy as np
import pytest

from insulator_inspect.sim.flight import SimulatedFlight
from insulator_inspect.sim.truth import TruthDetector

IN_VIEW = 60


@pytest.mark.parametrize("render", [True, False])
def test_it_knows_a_copy_of_a_frame(render):
    flight = SimulatedFlight(render=render)
    found, true = TruthDetector(flight).detect(flight.picture(IN_VIEW).copy()), flight.true_boxes(IN_VIEW)
    assert len(true) > 4
    assert sorted(found.boxes.tolist()) == sorted(true.boxes.tolist())


def test_only_the_strings_examined_get_defects():
    flight = SimulatedFlight(render=False, defect_share=1)
    detector, picture = TruthDetector(flight), flight.picture(IN_VIEW)
    strings = detector.find(picture)
    examined = detector.examine(picture, strings, [2])
    assert strings.is_string.all() and not strings.assessed.any()
    assert np.flatnonzero(examined.assessed).tolist() == [2]
    assert set(examined.parents[len(strings) :]) == {2}


def test_misses_and_false_defects_come_at_the_rates_set():
    flight = SimulatedFlight(render=False, defect_share=0)
    detector = TruthDetector(flight, miss_rate=0.25), TruthDetector(flight, false_defect_rate=0.25)
    pictures = [flight.picture(number) for number in range(40, 90)]
    kept = sum(len(detector[0].find(picture)) for picture in pictures)
    labels = np.concatenate([detector[1].detect(picture).is_string for picture in pictures])
    assert kept / labels.sum() == pytest.approx(0.75, abs=0.1)
    assert (~labels).sum() / labels.sum() == pytest.approx(0.25, abs=0.1)
