"""An inspection folder as release 0.1.0 wrote it stays usable.

`format_1` holds a simulated pass of one tower, three photos of the next, and a review. It is never written again:
a later format gets a folder of its own.
"""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.store import Store
from insulator_inspect.report import write_outputs
from insulator_inspect.report.coco import write_coco

RELEASED = Path(__file__).with_name("format_1")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "inspection")


def test_it_opens_whole(folder):
    with Store(folder) as store:
        strings, summary = list(Review(store).strings.values()), store.summary()
        assert [finding["id"] for finding in store.findings()] == ["bdcb6c70-0001", "bdcb6c70-0005"]
        assert [(tower.name, tower.flagged) for tower in store.towers()] == [("T1", 1), ("T2", 1)]
        assert store.flight_path()
        for evidence in (string.properties["evidence"] for string in strings):
            assert (folder / evidence["crop"]).is_file()
            assert store.boxes(evidence["context"])
    assert (summary.flights, summary.frames) == (["pass.bag", "card"], 45)
    assert [string.state for string in strings] == ["confirmed"] * 2 + ["unreviewed"] * 2 + ["rejected", "unreviewed"]
    assert [bool(decision.undone_time) for decision in strings[4].history] == [False, True]


def test_its_exports_keep_every_value(folder, tmp_path):
    report = write_outputs(folder).read_text()
    assert "Replace before winter" in report
    assert "No picture" not in report
    assert (folder / "findings.csv").read_text("utf-8") == (RELEASED / "findings.csv").read_text("utf-8")
    assert json.loads((folder / "findings.geojson").read_text()) == json.loads(
        (RELEASED / "findings.geojson").read_text()
    )
    with zipfile.ZipFile(folder / "findings.kmz") as archive:
        assert sum(name.endswith(".jpg") for name in archive.namelist()) == 2
    assert len(json.loads(write_coco(folder, tmp_path / "set").read_text())["images"]) == 5


def test_it_resumes_with_its_strings_where_they_were(world, inspect, folder):
    with Store(folder) as store:
        before, findings = store.assets(), store.findings()
    world.add(0, 20, 30, defects=("broken",))
    # A new rule has every string described again from its stored rays and looks.
    outcome = inspect(world.fly(), severity_critical="missing_disc")
    assert outcome.alerts[:2] == findings
    assert [finding["id"][-4:] for finding in outcome.findings] == ["0001", "0005", "0007"]
    for old, new in zip(before, outcome.assets, strict=False):
        assert new["geometry"]["coordinates"] == pytest.approx(old["geometry"]["coordinates"], rel=1e-7)
        assert all(new["properties"][name] == old["properties"][name] for name in ("defects", "views", "evidence"))
        assert new["properties"]["severity"] == ("critical" if old["properties"]["defects"] else None)
    with Store(folder) as store:
        assert Review(store).strings["bdcb6c70-0001"].properties["comment"] == "Replace before winter"
