import json

import numpy as np
import pytest

from insulator_inspect.cli.main import main
from insulator_inspect.core.frame import Frame
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, Gimbal
from insulator_inspect.flights import open_flight
from insulator_inspect.geo.towers import read_towers
from insulator_inspect.sim.bag import write_bag
from insulator_inspect.sim.flight import STANDARD, SimulatedFlight

SHORT = {"tower_count": 1, "width": 320, "height": 180, "rate_hz": 1}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in SHORT.items()]


def test_the_bag_reads_back_as_the_flight_with_its_towers_and_truth(tmp_path):
    folder, flight = tmp_path / "new" / "bag", SimulatedFlight(4, **STANDARD | SHORT)
    assert main(["simulate", "--out", str(folder), "--seed", "4", *FLAGS]) == 0

    events = list(open_flight(folder))
    frames = [event for event in events if isinstance(event, Frame)]
    assert {type(event) for event in events} == {Calibration, Fix, Attitude, Gimbal, Frame}
    assert len(frames) == flight.frame_count
    assert np.abs(frames[3].image.astype(int) - flight.picture(3)).mean() < 5
    assert read_towers(folder / "towers.csv")[0].latitude == pytest.approx(flight.towers[0].latitude, abs=1e-7)
    features = json.loads((folder / "truth.geojson").read_text())["features"]
    assert [feature["geometry"]["coordinates"] for feature in features] == [
        [string.longitude, string.latitude, string.height_m] for string in flight.truth if string.defects
    ]


def test_an_existing_bag_is_left_alone(tmp_path, capsys):
    (tmp_path / "flight.mcap").write_text("Monday")
    assert main(["simulate", "--out", str(tmp_path), *FLAGS]) == 1
    assert "already exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Monday"]


def test_an_interrupted_run_leaves_nothing(tmp_path):
    class Interrupted(SimulatedFlight):
        def picture(self, number):
            if number == 2:
                raise KeyboardInterrupt
            return super().picture(number)

    with pytest.raises(KeyboardInterrupt):
        write_bag(Interrupted(**SHORT), tmp_path / "bag")
    assert not list(tmp_path.iterdir())
