"""Review together with the real pipeline."""

import json
from importlib.resources import files

import jsonschema

from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.store import Store
from insulator_inspect.report import write_outputs
from insulator_inspect.sim.flight import SimulatedFlight
from insulator_inspect.sim.truth import TruthDetector


def inspect(folder, **noise):
    flight = SimulatedFlight(1, tower_count=2, defect_share=0.5, rate_hz=8, render=False)
    with Inspection(folder, detector=TruthDetector(flight, **noise)) as inspection:
        inspection.run(flight)
    write_outputs(folder)
    features = json.loads((folder / "findings.geojson").read_bytes())["features"]
    return {feature["id"]: feature for feature in features}, inspection.features()


def test_decisions_survive_a_rerun_with_another_detector(tmp_path):
    exported, announced = inspect(tmp_path)
    assert exported == {feature["id"]: feature for feature in announced}
    confirmed, rejected, *untouched = exported
    with Store(tmp_path) as store:
        review = Review(store)
        added = next(string.id for string in review.strings.values() if not string.flagged)
        review.confirm(confirmed)
        review.reject(rejected)
        review.add_defect(added, "broken")

    exported, _ = inspect(tmp_path, box_noise_px=1.5, miss_rate=0.1)
    states = {name: feature["properties"].get("review") for name, feature in exported.items()}
    assert states == {confirmed: "confirmed", added: "confirmed"} | dict.fromkeys(untouched)
    schema = json.loads((files("insulator_inspect.inspection") / "alert.schema.json").read_text())
    for feature in exported.values():
        jsonschema.validate(feature, schema)
    assert "No picture" not in (tmp_path / "report.html").read_text()
