"""The nodes with the model that ships."""

import json
import re
import sys

import pytest

from insulator_inspect.sim.flight import SimulatedFlight


def test_the_demo_prints_one_alert_for_each_planted_defect(drone):
    demo = drone.run(sys.executable, "-m", "insulator_inspect.ros.demo")
    assert demo.wait(600) == 0
    [report] = drone.cwd.glob("inspections/demo/*/report.html")
    assert str(report) in demo.output
    planted = sorted(string.tower for string in SimulatedFlight().truth if string.defects)
    assert sorted(re.findall(r"ALERT .* on tower (\w+)", demo.output)) == planted
    assert len(drone.findings(report.parent)) == len(planted)


@pytest.mark.parametrize("source", ["idd", "glass"])
def test_real_photos_played_through_the_node_raise_alerts_with_evidence(drone, shared, source):
    photos = drone.cwd / "photos"
    photos.mkdir()
    names = [image["file_name"] for image in json.loads((shared / "corpus" / "test.json").read_text())["images"]]
    for name in [name for name in names if name.startswith(f"{source}/")][:12]:
        (photos / name.partition("/")[2]).symlink_to(shared / "corpus" / name)
    inspector, alerts = drone.inspector({}), drone.alerts()
    assert drone.start("player", flight=photos, lockstep=True, rate=0).wait(300) == 0
    drone.until(lambda: alerts)
    assert inspector.end() == 0
    for alert in alerts:
        evidence = alert["properties"]["evidence"]
        assert (photos / evidence["source"]).exists()
        assert (drone.folder / evidence["crop"]).is_file()
