"""A simulated flight on disk, with its tower list and its truth."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.sim.flight import SimulatedFlight


def write_towers(flight: SimulatedFlight, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ((tower.name, f"{tower.latitude:.8f}", f"{tower.longitude:.8f}") for tower in flight.towers)
        csv.writer(file).writerows([("name", "latitude", "longitude"), *rows])


def write_truth(flight: SimulatedFlight, path: Path) -> None:
    features = [
        {
            "type": "Feature",
            "id": string.name,
            "geometry": {"type": "Point", "coordinates": [string.longitude, string.latitude, string.height_m]},
            "properties": {"tower": string.tower, "defects": string.defects, "material": string.material},
        }
        for string in flight.truth
        if string.defects
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}, indent=1) + "\n", encoding="utf-8")


def write_bag(flight: SimulatedFlight, folder: Path | str) -> None:
    """The folder appears only once it is complete, so an interrupted run leaves no truth beside half a flight."""
    # The launch file writes a tower list under a Python that may have no rosbags.
    from insulator_inspect.flights import bags

    folder = Path(folder).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FlightError(f"{folder} already exists; name a new folder for the bag")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".simulate-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        bags.write_bag(draft, _with_progress(flight))
        write_towers(flight, draft / "towers.csv")
        write_truth(flight, draft / "truth.geojson")
        draft.rename(folder)


def _with_progress(flight: SimulatedFlight) -> Iterator[Event]:
    with tqdm(total=flight.frame_count, unit="frame", disable=None, leave=False) as progress:
        for event in flight:
            yield event
            progress.update(isinstance(event, Frame))
