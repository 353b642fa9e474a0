import json
import signal
import sys

import cv2
import pytest

from insulator_inspect.core.settings import Settings
from insulator_inspect.flights import open_flight
from insulator_inspect.flights.bags import write_bag
from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.store import Store
from insulator_inspect.sim.flight import SimulatedFlight
from insulator_inspect.sim.truth import TruthDetector

PLAN = {"tower_count": 1, "defect_share": 0.5, "width": 640, "height": 360, "rate_hz": 8, "distance_m": 12}


def essence(finding):
    about = finding["properties"]
    return about["defects"], about["views"], about["located_by"], about["error_m"], finding["geometry"]["coordinates"]


def play(drone, flight, **parameters):
    player = drone.start("player", flight=flight, **{"lockstep": True, "rate": 0} | parameters)
    drone.until(lambda: player.poll() is not None)
    assert player.returncode == 0, player.output
    return player


@pytest.fixture
def photos(drone):
    folder = drone.cwd / "photos"
    folder.mkdir()
    for number in range(6):
        cv2.imwrite(str(folder / f"{number}.png"), drone.picture(defect=number % 2))
    return folder


def test_a_replayed_bag_gives_the_findings_of_reading_it_directly(drone):
    flight, bag = SimulatedFlight(render=False, **PLAN), drone.cwd / "bag"
    write_bag(bag, flight, compressed=False)
    with Inspection(drone.cwd / "direct", Settings(), TruthDetector(flight)) as direct:
        direct.run(open_flight(bag))

    inspector = drone.inspector({"RIG": "truth", "PLAN": json.dumps(PLAN)})
    # Answers are lost to a listener that is discovered late, or has not read them when their publisher ends.
    drone.until(lambda: drone.counters())
    play(drone, bag)
    drone.until(lambda: len(drone.detections) == flight.frame_count)
    assert inspector.end() == 0
    assert len(drone.findings()) == sum(bool(string.defects) for string in flight.truth) > 0
    assert sorted(map(essence, drone.findings())) == sorted(map(essence, direct.features()))


@pytest.mark.parametrize("options", [{}, {"lockstep": False, "rate": 5, "compressed": True}])
def test_photos_stay_stills_and_a_broken_one_is_named(drone, photos, options):
    (photos / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    inspector = drone.inspector()
    player = play(drone, photos, **options)
    drone.until(lambda: drone.counters().get("frames") == 6)
    assert inspector.end() == 0
    assert "cut.jpg" in player.output
    assert sorted(each["properties"]["evidence"]["source"] for each in drone.findings()) == ["1.png", "3.png", "5.png"]


def test_a_replay_goes_on_after_the_inspector_restarts(drone, photos):
    first = drone.inspector({"RIG": "colours", "DELAY_S": "0.5"})
    player = drone.start("player", flight=photos, lockstep=True, rate=0)
    drone.until(lambda: drone.detections)
    first.end(signal.SIGKILL)
    second = drone.inspector()
    drone.until(lambda: player.poll() is not None)
    assert (player.returncode, second.end()) == (0, 0)
    with Store(drone.folder) as store:
        assert len(store.findings()) == 3


def test_a_missing_flight_is_one_line(drone):
    player = drone.start("player", flight="nowhere.mcap")
    assert player.wait(60) == 2
    [line] = player.output.splitlines()
    assert "nowhere.mcap" in line


def test_a_flight_with_no_readable_picture_is_a_failure(drone):
    (drone.cwd / "cut.jpg").write_bytes(cv2.imencode(".jpg", drone.picture())[1].tobytes()[:-99])
    player = drone.start("player", flight="cut.jpg")
    assert player.wait(60) == 1
    assert player.output.endswith("error: no picture of cut.jpg could be played\n")


@pytest.mark.parametrize(("argument", "code"), [("--help", 0), ("monday.mcap", 2)])
def test_an_argument_that_ros_would_ignore_does_not_fly_the_simulator(drone, argument, code):
    player = drone.run(sys.executable, "-m", "insulator_inspect.ros", "player", argument)
    assert player.wait(60) == code
    assert player.output.startswith("usage: player [--ros-args")
