from dataclasses import replace
from itertools import islice

import numpy as np
import pymap3d
import pytest

from insulator_inspect.core import boxes
from insulator_inspect.core.errors import SettingsError
from insulator_inspect.core.frame import Frame
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, Gimbal
from insulator_inspect.sim.flight import STANDARD, SimulatedFlight
from insulator_inspect.sim.plan import Plan
from insulator_inspect.sim.sensors import EXACT, HEADING_BIAS, PLAIN_GNSS, RTK

PATTERNS = Plan.specs()["pattern"].choices


def offsets(places, origin):
    columns = np.array([(place.latitude, place.longitude, place.height_m) for place in places]).T
    return np.array(pymap3d.geodetic2enu(*columns, origin.latitude, origin.longitude, origin.height_m)).T


def test_the_standard_flight_passes_36_strings_with_12_defective():
    truth = SimulatedFlight(5, **STANDARD).truth
    places = offsets(truth, truth[0])
    distances = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(len(truth), 1)]
    assert (len(truth), sum(bool(string.defects) for string in truth)) == (36, 12)
    assert distances.min() == pytest.approx(4.5, abs=1e-3)


@pytest.mark.parametrize("plan", [{"pattern": name} for name in PATTERNS] + [{"tower_count": 40, "span_m": 400}])
def test_the_telemetry_projects_the_truth_onto_the_boxes(plan):
    """Uses only the events, as a locator must. The long line is where the Earth's curvature would show."""
    plan = {"tower_count": 2, "cruise_m_s": 30, "speed_m_s": 10, "rate_hz": 1} | plan
    flight, latest, misses = SimulatedFlight(1, noise=EXACT, render=False, **plan), {}, []
    for event in flight:
        latest[type(event)] = event
        if not isinstance(event, Frame):
            continue
        found = flight.true_boxes(flight.number_of(event.image))
        enu_from_gimbal = latest[Attitude].enu_from_body @ latest[Gimbal].rotation
        forward, left, up = (offsets(flight.truth, latest[Fix]) @ enu_from_gimbal).T
        pixels = (np.column_stack([-left, -up, forward]) / forward[:, None] @ latest[Calibration].matrix.T)[:, :2]
        for box in found.boxes[found.assessed]:
            if (box[:2] > 0).all() and (box[2:] < (1280, 720)).all():
                misses.append(
                    np.linalg.norm(pixels[forward > 0] - boxes.centres(box), axis=1).min() / (box[3] - box[1])
                )
    assert len(misses) > 10
    assert max(misses) < 0.03


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("plan", [{}, STANDARD], ids=["demo", "standard"])
def test_every_planted_defect_is_in_clear_view_for_a_second(plan, seed):
    flight = SimulatedFlight(seed, **plan | {"tower_count": 1, "defect_share": 1, "rate_hz": 2})
    views = [flight.true_boxes(number) for number in range(flight.frame_count)]
    assert sum(len(set(found.parents[~found.is_string])) == len(flight.truth) for found in views) >= 2


def test_a_box_names_its_string():
    flight = SimulatedFlight(render=False)
    found = flight.true_boxes(260)
    named = [flight.string_at(260, box) for box in found.boxes[found.is_string]]
    assert {string.name for string in named} == {"T2-R1", "T2-R2", "T2-L1", "T2-L2"}
    assert [string.defects for string in named] == [
        tuple(set(found.labels[found.parents == row])) for row in np.flatnonzero(found.is_string)
    ]
    assert flight.string_at(260, np.array([0, 0, 10, 10])) is None


def test_events_come_in_stamp_order_with_poses_on_both_sides_of_every_frame():
    flight = SimulatedFlight(tower_count=1, render=False)
    calibration, *events = flight
    assert isinstance(calibration, Calibration)
    assert (np.diff([event.stamp_ns for event in events]) >= 0).all()
    assert not isinstance(events[0], Frame) and not isinstance(events[-1], Frame)
    assert len({event.source for event in events if isinstance(event, Frame)}) == flight.frame_count


def test_a_seed_gives_the_same_pictures_whatever_was_drawn_before():
    flown = [event.image for event in islice(SimulatedFlight(2, rate_hz=1), 300) if isinstance(event, Frame)]
    np.testing.assert_array_equal(flown[3], SimulatedFlight(2, rate_hz=1).picture(3))
    assert (flown[3] != SimulatedFlight(3, rate_hz=1).picture(3)).mean() > 0.5


@pytest.mark.parametrize("size", [(64, 64), (333, 201), (3840, 2160)])
def test_pictures_have_the_size_asked_for(size):
    assert SimulatedFlight(width=size[0], height=size[1]).picture(60).shape == (size[1], size[0], 3)


@pytest.mark.parametrize("noise", [RTK, HEADING_BIAS, PLAIN_GNSS])
def test_the_reported_deviations_are_those_of_the_errors(noise):
    position, heading = [], []
    for seed in range(80):
        (fix, attitude), (true_fix, true_attitude) = (
            islice(SimulatedFlight(seed, noise=replace(kind, stamp_s=0)), 1, 3) for kind in (noise, EXACT)
        )
        turn = attitude.enu_from_body @ true_attitude.enu_from_body.T
        position += list(offsets([fix], true_fix)[0, :2] / fix.horizontal_std_m)
        heading.append(np.arctan2(turn[1, 0], turn[0, 0]) / attitude.heading_std_rad)
    assert np.std(position) == pytest.approx(1, abs=0.25)
    assert np.std(heading) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("plan", [{"seed": -1}, {"tower_count": 0}, {"pattern": "loop"}, {"width": 10**5}])
def test_an_impossible_plan_is_refused_by_name(plan):
    with pytest.raises(SettingsError, match=next(iter(plan))):
        SimulatedFlight(**plan)
