"""The check before take-off: a pass or fail line for each thing that an inspection needs."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from insulator_inspect.cli.flags import add_settings, settings_from
from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.errors import InspectError
from insulator_inspect.core.settings import Settings
from insulator_inspect.detect import Detector
from insulator_inspect.detect.compare import compare_backends, time_ms
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.geo.camera import read_calibration
from insulator_inspect.geo.towers import read_towers
from insulator_inspect.ground.link import UdpLink
from insulator_inspect.inspection.severity import SeverityRule
from insulator_inspect.ros import checks
from insulator_inspect.ros.checks import Check, Level

LISTENED_FOR = ("camera", "calibration", "position", "attitude", "gimbal", "clocks")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=4.0, help="How long to listen (default: 4)")
    parser.add_argument("--namespace", default="/", help="The drone's ROS namespace")
    parser.add_argument("--backends", action="store_true", help="Instead, compare and time each runtime; needs no ROS")
    parser.add_argument("--photo", type=Path, help="For --backends: a photo to compare on, instead of a simulated one")
    add_settings(parser, "the inspector's settings", Settings)


def run(options: argparse.Namespace) -> int:
    settings = settings_from(options)
    if options.backends:
        return _backends(settings, options.photo)
    if find_spec("rclpy"):
        from insulator_inspect.ros.preflight import listen

        found, picture = listen(settings, options.namespace, options.seconds)
    else:
        found, picture = [Check(name, Level.ERROR, "cannot listen: source ROS 2 first") for name in LISTENED_FOR], None
    lines = {
        check.name: check
        for check in (
            *found,
            *_named_inputs(settings),
            *_model(settings, np.zeros((1080, 1920, 3), np.uint8) if picture is None else picture),
            checks.disk(Path(settings.output_dir).expanduser()),
            checks.shared_memory(),
        )
    }
    for check in lines.values():
        _print("FAIL" if check.level else "pass", check.name, check.message)
    return int(any(check.level for check in lines.values()))


def _print(verdict: str, name: str, message: str, width: int = 13) -> None:
    print(f"{verdict}  {name:{width}}  {message}")


def _named_inputs(settings: Settings) -> list[Check]:
    """What the inspector would refuse to start with. Nothing is sent to the MAVLink address."""
    found = []
    for name, text, read in (
        ("calibration", settings.calibration, read_calibration),
        ("towers", settings.towers, read_towers),
        ("mavlink", settings.mavlink_address.strip(), UdpLink),
    ):
        if text:
            try:
                read(text)
                found.append(Check(name, Level.OK, f"as given: {text}"))
            except (InspectError, OSError) as error:
                found.append(Check(name, Level.ERROR, str(error)))
    return found


def _model(settings: Settings, picture: Picture) -> list[Check]:
    try:
        detector = Detector.from_settings(settings)
    except InspectError as error:
        return [Check("model", Level.ERROR, str(error)), Check("speed", Level.ERROR, "not measured: no model")]
    frame_ms = time_ms(detector, picture)
    speed = f"{frame_ms:.1f} ms to search a {picture.shape[1]}x{picture.shape[0]} frame"
    is_slow = frame_ms > checks.SLOW_FRAME_S * 1e3
    return [
        Check("model", Level.OK, f"{settings.model} with {detector.runtime}: {', '.join(detector.labels)}"),
        Check("speed", Level.WARN, f"{speed}; compare runtimes with --backends")
        if is_slow
        else Check("speed", Level.OK, speed),
        *_severity(settings, detector.labels),
    ]


def _severity(settings: Settings, labels: Iterable[str]) -> list[Check]:
    try:
        unknown = SeverityRule.from_settings(settings).unknown_labels(labels)
    except InspectError as error:
        return [Check("severity", Level.ERROR, str(error))]
    return [Check("severity", Level.ERROR, f"the model does not report {', '.join(unknown)}")] if unknown else []


def _backends(settings: Settings, photo: Path | None) -> int:
    """A runtime that does not load is no failure; one that loads and disagrees is."""
    if photo:
        picture = read_photo(photo)
    else:
        from insulator_inspect.sim.flight import SimulatedFlight

        flight = SimulatedFlight(width=1920, height=1080)
        picture = flight.picture(max(range(0, flight.frame_count, 10), key=lambda n: len(flight.true_boxes(n))))
    results = compare_backends(settings.model, picture)
    width = max(len(result.name) for result in results)
    for result in results:
        if result.milliseconds is None:
            _print("skip", result.name, result.detail, width)
        else:
            _print(
                "pass" if result.ok else "FAIL", result.name, f"{result.milliseconds:.1f} ms; {result.detail}", width
            )
    return int(any(result.milliseconds is not None and not result.ok for result in results))
