import runpy
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]


def test_the_parameter_file_and_its_table_follow_the_settings():
    for path, text in runpy.run_path(str(ROOT / "docs" / "reference.py"))["files"]().items():
        assert path.read_text() == text, "run `make reference`"


def test_the_node_takes_the_parameter_file_and_publishes_what_rviz_shows(drone):
    inspector = drone.start("inspector", {"RIG": "colours"}, "--params-file", ROOT / "config" / "inspector.yaml")
    drone.until(lambda: "Inspecting into" in inspector.output)
    assert "not a parameter" not in inspector.output
    displays = yaml.safe_load((ROOT / "config" / "inspection.rviz").read_text())["Visualization Manager"]["Displays"]
    assert all(display["Class"].startswith("rviz_default_plugins/") for display in displays)
    topics = [f"{drone.namespace}/{display['Topic']['Value']}" for display in displays if "Topic" in display]
    assert len(topics) == 3
    drone.until(lambda: all(map(drone.node.count_publishers, topics)))
