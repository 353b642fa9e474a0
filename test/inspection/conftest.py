"""A world of a few strings with a camera model and geodesy of its own, so that the product shares no mistake."""

import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import jsonschema
import numpy as np
import pyproj
import pytest

import insulator_inspect.inspection
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.frame import Frame
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Attitude, Calibration, CameraPose, Fix, Gimbal
from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.store import Store

START_NS = 1_780_000_000 * 10**9
LATITUDE, LONGITUDE = -33.9, 151.2
EARTH = pyproj.Geod(ellps="WGS84")
SCHEMA = jsonschema.Draft202012Validator(
    json.loads(Path(insulator_inspect.inspection.__file__).with_name("alert.schema.json").read_text())
)


def degrees(east, north):
    longitude, latitude, _ = EARTH.fwd(
        LONGITUDE, LATITUDE, math.degrees(math.atan2(east, north)), math.hypot(east, north)
    )
    return latitude, longitude


def forward_left_up(bearing_deg):
    east, north = math.sin(math.radians(bearing_deg)), math.cos(math.radians(bearing_deg))
    return np.array([[east, -north, 0], [north, east, 0], [0, 0, 1]])


@dataclass
class String:
    east: float
    north: float
    up: float
    defects: tuple = ()


@dataclass
class World:
    """Also the detector: it answers for the frame that it made last."""

    strings: list = field(default_factory=list)
    size: tuple = (640, 480)
    assessable_px: float = 30
    sees: object = lambda string, label, time_s: True
    """Whether the detector notices a string (label None) or one of its defects."""
    false_defects: object = lambda string, time_s: ()
    one_network: bool = False
    score: float = 0.9
    min_score: float = 0.0
    looks: int = 0
    labels: tuple = ("insulator", "missing_disc", "broken", "flashover")
    lanes: int = 1

    def add(self, *place, defects=()):
        self.strings.append(String(*place, defects))
        return self.strings[-1]

    def add_tower(self, east=0, **defects):
        """Six strings 4.5 m apart, 20 m north of the path, named a to f."""
        places = [(east + side, 20, up) for side in (0, 4.5) for up in (25.5, 30, 34.5)]
        return [self.add(*place, defects=defects.get(name, ())) for name, place in zip("abcdef", places, strict=True)]

    def lens(self):
        width, height = self.size
        return Calibration(width, height, np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1.0]]))

    def picture(self, position, bearing_deg, time_s):
        (width, height), self._time_s, self._boxes = self.size, time_s, []
        picture = np.full((height, width, 3), 90, np.uint8)
        for string in self.strings:
            ahead, left, up = (np.array([string.east, string.north, string.up]) - position) @ forward_left_up(
                bearing_deg
            )
            if 1 < ahead < 80 and self.sees(string, None, time_s):
                box = (
                    np.array([-left - 0.15, -up - 1, -left + 0.15, -up + 1]) * width / ahead
                    + [width / 2, height / 2] * 2
                )
                x0, y0, x1, y1 = box = np.clip(box, 0, [width, height] * 2)
                if x1 - x0 > 2 and y1 - y0 > 2:
                    self._boxes.append((string, box))
                    picture[int(y0) : int(y1), int(x0) : int(x1)] = 0, 200, 0
        return picture

    def fix(self, position, time_s, bias=(0, 0, 0), std_m=0.02, datum="ellipsoid"):
        east, north, up = np.add(position, bias).tolist()
        return Fix(START_NS + round(time_s * 1e9), *degrees(east, north), up, datum, std_m, 2 * std_m)

    def fly(self, start=(-16, 0, 30), end=(20, 0, 30), bearing_deg=0, seconds=6, begin_s=0, rate_hz=10, **fix):
        yield self.lens()
        yield Gimbal(0, np.eye(3), "body", static=True)
        for step in range(round(seconds * rate_hz)):
            time_s = begin_s + step / rate_hz
            position = np.add(start, np.subtract(end, start) * step / rate_hz / seconds)
            here = self.fix(position, time_s, **fix)
            yield here
            yield Attitude(here.stamp_ns, forward_left_up(bearing_deg), math.radians(0.5))
            yield Frame(self.picture(position, bearing_deg, time_s), here.stamp_ns, f"/camera@{here.stamp_ns}")

    def photo(self, name, position=(0, 0, 30), bearing_deg=0, time_s=0, tag_error_deg=0, range_m=None, **fix):
        forward, left, up = forward_left_up(bearing_deg + tag_error_deg).T
        pose = CameraPose(self.fix(position, time_s, **fix), np.array([-left, -up, forward]).T, range_m=range_m)
        return Frame(self.picture(position, bearing_deg, time_s), pose.fix.stamp_ns, name, True, pose, self.lens())

    def find(self, picture):
        found = Detections.of([box for _, box in self._boxes])
        return self._examined(found, range(len(found))) if self.one_network else found

    def examine(self, picture, found, rows):
        self.looks += len(rows)
        return found if self.one_network else self._examined(found, rows)

    def detect(self, picture):
        found = self.find(picture)
        return self.examine(picture, found, range(len(found)))

    def _examined(self, found, rows):
        assessed, defects = found.assessed.copy(), []
        for row in rows:
            string, box = self._boxes[row]
            assessed[row] = box[3] - box[1] >= self.assessable_px
            labels = [label for label in string.defects if self.sees(string, label, self._time_s)]
            defects += [(label, row) for label in (*labels, *self.false_defects(string, self._time_s)) if assessed[row]]
        parents = [row for _, row in defects]
        marks = Detections.of(found.boxes[parents], [label for label, _ in defects], self.score)
        joined = Detections.join([replace(found, assessed=assessed), marks])
        return replace(joined, parents=np.array([-1] * len(found) + parents, int))

    @staticmethod
    def error_m(feature, string):
        return EARTH.inv(*feature["geometry"]["coordinates"][:2], *degrees(string.east, string.north)[::-1])[2]

    @staticmethod
    def tower_list(path, **places):
        rows = (f"{name},{degrees(*place)[0]},{degrees(*place)[1]}\n" for name, place in places.items())
        path.write_text("name,latitude,longitude\n" + "".join(rows))
        return str(path)


class Outcome:
    def __init__(self, inspection, alerts):
        self.alerts, self.findings, self.status = alerts, inspection.features(), inspection.status()
        with Store(inspection.folder) as store:
            self.assets, self.towers, self.summary = store.assets(), store.towers(), store.summary()
            assert store.findings() == self.findings
        self.strings = [asset for asset in self.assets if asset["properties"]["status"] == "active"]
        for feature in (*alerts, *self.assets):
            SCHEMA.validate(feature)

    @property
    def finding(self):
        (finding,) = self.findings
        return finding

    def __getitem__(self, name):
        return self.finding["properties"][name]

    @property
    def conditions(self):
        return sorted(asset["properties"]["condition"] for asset in self.strings)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "inspection"


@pytest.fixture
def inspect(world, folder):
    """Runs flights into the one folder, or feeds them as a live node would."""

    def inspect(*flights, live=False, **settings):
        alerts = []
        with Inspection(folder, Settings(**settings), world, alerts.append) as inspection:
            for flight in flights:
                if live:
                    for event in flight:
                        inspection.feed(event)
                else:
                    inspection.run(flight)
        return Outcome(inspection, alerts)

    return inspect
