"""What is wrong and what to do about it, for `/diagnostics`, the log and `doctor`. Imports no ROS."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

from insulator_inspect.core.frame import Frame
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, FixLost, Gimbal
from insulator_inspect.flights.autopilots.base import Role
from insulator_inspect.flights.topics import similar
from insulator_inspect.ros import transport
from insulator_inspect.ros.transport import MIB

if TYPE_CHECKING:
    from insulator_inspect.ros.inputs import Inputs

SILENCE_S = 3.0
MOST_DROPPED = 0.1
SLOW_FRAME_S = 0.1
LOW_DISK_MIB, FULL_DISK_MIB = 1024, 100
LOW_SHARED_MEMORY_MIB = 8


class Level(IntEnum):
    """As in `diagnostic_msgs/DiagnosticStatus`."""

    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Check:
    name: str
    level: Level
    message: str


def input_checks(inputs: Inputs, settings: Settings, problems: Mapping[str, str]) -> list[Check]:
    """`problems` are the pipeline's, which show when messages come but cannot be used."""
    checks = [
        _camera(inputs),
        _calibration(inputs, settings),
        _position(inputs),
        _stream(inputs, "attitude", Attitude, "findings are placed at the drone"),
        _gimbal(inputs, settings),
        Check("clocks", Level.OK, "no offset seen between the camera's and the vehicle's stamps"),
    ]
    checks = [
        Check(check.name, Level.WARN, problems[check.name]) if not check.level and check.name in problems else check
        for check in checks
    ]
    named = {check.name for check in checks}
    checks += [Check(name, Level.WARN, problem) for name, problem in problems.items() if name not in named]
    refused = {name: Check(name, Level.WARN, cause) for name, cause in inputs.topics.refusals.items()}
    checks = list(({check.name: check for check in checks} | refused).values())
    missing = [
        f"{package} is not installed, so its topics cannot be read; source the workspace that has it"
        for package in sorted(inputs.missing_packages)
    ]
    if faults := [*missing, *tuple(inputs.telemetry.problems)]:
        checks.append(Check("messages", Level.WARN, "; ".join(faults)))
    return checks


def disk(folder: Path) -> Check:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Check("disk", Level.ERROR, f"cannot write in {existing}; set output_dir elsewhere")
    free_mib = shutil.disk_usage(existing).free / MIB
    if free_mib >= LOW_DISK_MIB:
        return Check("disk", Level.OK, f"{free_mib / 1024:.0f} GiB free in {existing}")
    level = Level.ERROR if free_mib < FULL_DISK_MIB else Level.WARN
    return Check("disk", level, f"only {free_mib:.0f} MiB free in {existing}; make room, or set output_dir elsewhere")


def shared_memory() -> Check:
    free_mib = shutil.disk_usage(transport.SHARED_MEMORY).free / MIB
    if free_mib >= LOW_SHARED_MEMORY_MIB:
        return Check("shared memory", Level.OK, f"{free_mib:.0f} MiB free in {transport.SHARED_MEMORY}")
    advice = "a node that starts now will lose large frames; enlarge it (in Docker: --shm-size=512m)"
    return Check("shared memory", Level.WARN, f"only {free_mib:.0f} MiB free in {transport.SHARED_MEMORY}: {advice}")


def profile_advice() -> str:
    return f"start the camera's driver with the Fast DDS profile {transport.shipped_profile()}"


def _is_live(inputs: Inputs, kind: type) -> bool:
    return kind in inputs.heard and inputs.polled - inputs.heard[kind] < SILENCE_S


def _camera(inputs: Inputs) -> Check:
    topic = inputs.topics.camera
    if inputs.camera_error:
        problem = inputs.camera_error
    elif topic and _is_live(inputs, Frame):
        return Check("camera", Level.OK, "{}, {}x{}".format(topic, *inputs.size))
    elif Frame in inputs.heard:
        problem = f"frames have stopped on {topic}; check the camera and its driver"
    elif topic in inputs.published:
        problem = f"{topic} has a publisher, but no frame arrives; if it is sending, {profile_advice()}"
    elif likely := [name for name in similar(topic or "", inputs.published) if name != topic]:
        problem = f"nothing publishes {topic or 'a camera in this namespace'}; set image_topic to {' or '.join(likely)}"
    else:
        problem = f"no publisher of {topic or 'any picture topic'}; start the camera's driver, and check ROS_DOMAIN_ID"
    return Check("camera", Level.ERROR, problem)


def _calibration(inputs: Inputs, settings: Settings) -> Check:
    if settings.calibration:
        return Check("calibration", Level.OK, f"from {settings.calibration}")
    if Calibration in inputs.heard:
        return Check("calibration", Level.OK, f"from {inputs.topics.camera_info or 'the photos'}")
    if settings.field_of_view_deg:
        return Check("calibration", Level.OK, "estimated from field_of_view_deg")
    cause = f"no calibration on {topic}" if (topic := inputs.topics.camera_info) else "no CameraInfo topic"
    advice = "set camera_info_topic, calibration or field_of_view_deg"
    return Check("calibration", Level.WARN, f"{cause}, so findings are placed at the drone; {advice}")


def _position(inputs: Inputs) -> Check:
    if _is_live(inputs, FixLost) and not _is_live(inputs, Fix):
        return Check("position", Level.WARN, "the receiver has no fix, so findings have no position; wait for GNSS")
    return _stream(inputs, "position", Fix, "findings have no position")


def _gimbal(inputs: Inputs, settings: Settings) -> Check:
    if Gimbal in inputs.heard or settings.gimbal_topic:
        return _stream(inputs, "gimbal", Gimbal, "the camera's direction is a guess")
    return Check("gimbal", Level.OK, "none heard; the camera is taken to be fixed to the body")


def _stream(inputs: Inputs, name: Role, kind: type, consequence: str) -> Check:
    topics = " or ".join(inputs.topics.of(name))
    if _is_live(inputs, kind):
        return Check(name, Level.OK, f"from {topics or 'the photos'}")
    if topics:
        cause = f"{'no more' if kind in inputs.heard else 'no'} {name} on {topics}"
        return Check(name, Level.WARN, f"{cause}, so {consequence}; check the link to the autopilot")
    advice = f"start the autopilot's bridge, such as MAVROS, or set {name}_topic"
    return Check(name, Level.WARN, f"no {name} topic, so {consequence}; {advice}")
