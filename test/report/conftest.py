import json
import secrets
from collections import Counter

import pytest
from PIL import Image

from insulator_inspect.core.settings import Settings
from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.severity import SeverityRule
from insulator_inspect.inspection.store import Store


class Node:
    """Writes a store by hand, as a node would, so that a test can say exactly what was found."""

    def __init__(self, store):
        self.store, self.folder = store, store.folder
        self.rule = SeverityRule.from_settings(Settings())
        self.sql("INSERT INTO meta VALUES ('severity_rules', ?)", json.dumps(self.rule.rules))
        (self.folder / "evidence").mkdir()

    def sql(self, query, *arguments):
        with self.store.connection as connection:
            connection.execute(query, arguments)

    def tower(self, name, latitude=38.0, in_view=True):
        self.sql("INSERT INTO towers VALUES (?, ?, -3.0, ?)", name, latitude, in_view)

    def string(self, asset, *defects, tower="T1", latitude=38.0, neighbours=(), source="DJI_0001.JPG", **changes):
        crop, context = (f"evidence/{secrets.token_hex(4)}.jpg" for _ in range(2))
        Image.new("RGB", (200, 300), "teal").save(self.folder / crop)
        Image.new("RGB", (640, 480), "gray").save(self.folder / context)
        box = [150, 120, 250, 380]
        boxes = [{"label": "insulator", "score": 0.9, "box": each} for each in (box, *neighbours)]
        self.sql("INSERT INTO contexts VALUES (?, ?)", context, json.dumps(boxes))
        marks = [
            {"label": label, "score": 0.8, "box": [160, 150 + 50 * row, 240, 190 + 50 * row]}
            for row, label in enumerate(defects)
        ]
        properties = {
            "schema": 1,
            "inspection": "test",
            "revision": 1,
            "status": "active",
            "merged_into": None,
            "condition": "flagged" if defects else "healthy",
            "defects": list(dict.fromkeys(defects)),
            "defect_counts": Counter(defects),
            "score": 0.8 if defects else 0.0,
            "severity": self.rule(defects) if defects else None,
            "tower": tower,
            "error_m": latitude and 0.4,
            "located_by": "triangulation" if latitude else "none",
            "location_note": None,
            "height_m": latitude and 31.0,
            "height_datum": latitude and "takeoff",
            "time": "2026-05-04T10:00:00.120Z",
            "views": 12,
            "evidence": {
                "crop": crop,
                "context": context,
                "source": source,
                "frame_size": [640, 480],
                "crop_box": [100, 100, 300, 400],
                "box": box,
                "defects": marks,
            },
        }
        geometry = latitude and {"type": "Point", "coordinates": [-3.0001, latitude]}
        feature = {"type": "Feature", "id": asset, "geometry": geometry, "properties": properties | changes}
        query = "INSERT OR REPLACE INTO assets (id, change, feature) VALUES (?, ?, ?)"
        self.sql(query, asset, self.store.change() + 1, json.dumps(feature))
        return json.loads(json.dumps(feature))


@pytest.fixture
def node(tmp_path):
    (tmp_path / "line").mkdir()
    with Store(tmp_path / "line", create=True) as store:
        yield Node(store)


@pytest.fixture
def line(node):
    """Four towers, one in each state of coverage, with three findings and two strings that are not flagged."""
    for number in range(1, 5):
        node.tower(f"T{number}", 38 + (number - 1) / 1000, in_view=number < 4)
    for step in range(4):
        node.sql("INSERT INTO path VALUES (?, ?, -3.0003)", step * 10**9, 38 + step / 1500)
    node.string("gap", "missing_disc")
    node.string("chip", "broken", latitude=38.00004)
    node.string("lost", "flashover", tower=None, latitude=None)
    node.string("sound", tower="T2", latitude=38.001)
    node.string("blurred", tower="T3", latitude=38.002, condition="not_assessed", hindrance="blurred")
    return node


@pytest.fixture
def review(line):
    with Store(line.folder) as store:
        yield Review(store)
