"""Choose what to listen to from the topics that are there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, get_args

from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.flights.autopilots import AUTOPILOTS, PLAIN
from insulator_inspect.flights.autopilots.base import Autopilot, Role, Source
from insulator_inspect.flights.cameras import CAMERA_INFO, camera_info_beside, named_camera, rank_cameras

TF_MESSAGE = "tf2_msgs/msg/TFMessage"


@dataclass(frozen=True)
class Route:
    topic: str
    source: Source
    roles: tuple[Role, ...]


@dataclass(frozen=True)
class Topics:
    camera: str | None
    camera_info: str | None
    autopilot: str | None
    routes: tuple[Route, ...]
    """Best first. Autopilots advertise topics that stay silent, so the lesser ones are kept to fall back on."""
    transforms: tuple[str, ...]
    notes: tuple[str, ...]
    """Choices that the user may want to make otherwise."""
    refusals: Mapping[str, str]
    """Why a topic that the user named cannot serve, by role. Inspection can go on without it."""

    @property
    def telemetry(self) -> dict[str, str]:
        """Every topic to listen to but the camera, with its type."""
        types = {route.topic: route.source.type for route in self.routes} | dict.fromkeys(self.transforms, TF_MESSAGE)
        return types | ({self.camera_info: CAMERA_INFO} if self.camera_info else {})

    def of(self, role: Role) -> list[str]:
        return [route.topic for route in self.routes if role in route.roles]


def choose_topics(
    types: Mapping[str, str], settings: SourceSettings, namespace: str = "/", samples: Mapping[str, Any] | None = None
) -> Topics:
    """Only topics under `namespace` are found unasked. `samples` may hold a message of each picture topic."""
    prefix = namespace.rstrip("/") + "/"
    asked = {
        name: topic if topic.startswith("/") else prefix + topic
        for name in ("image", "camera_info", *get_args(Role))
        if (topic := getattr(settings, f"{name}_topic"))
    }
    own = {topic: kind for topic, kind in sorted(types.items()) if topic.startswith(prefix)}
    cameras = rank_cameras(own, samples or {})
    camera = named_camera(asked["image"], types, samples or {}) if "image" in asked else next(iter(cameras), None)
    notes = []
    others = [topic for topic in cameras if camera and not f"{topic}/".startswith(f"{camera}/")]
    if others and "image" not in asked:
        notes.append(f"using the camera {camera}; set image_topic for {' or '.join(others)}")

    near = asked.get("position") or camera or prefix
    vehicles = sorted(_vehicles(own), key=lambda vehicle: -_shared_depth(vehicle[1], near))
    autopilot, root = vehicles[0] if vehicles else (PLAIN, "")
    if len(vehicles) > 1:
        notes.append(f"using the autopilot under {root}; set position_topic for the one under {vehicles[1][1]}")
    routes = list(_routes(autopilot, root, own)) if vehicles else []
    # Standard topics fill in for what the autopilot lacks, but never another vehicle's.
    foreign = tuple(
        folder for _, other in vehicles[1:] if not root.startswith(folder := other.rpartition("/")[0] + "/")
    )
    spare = {topic: kind for topic, kind in own.items() if not topic.startswith(foreign)}
    routes += _standard_routes(spare, near, routes)
    routes, refusals = _with_asked(routes, asked, types)

    camera_info = asked.get("camera_info") or (camera and camera_info_beside(camera, types))
    if camera_info and (kind := types.get(camera_info, CAMERA_INFO)) != CAMERA_INFO:
        refusals["calibration"] = f"camera_info_topic {camera_info} is of type {kind}, not CameraInfo"
        camera_info = None

    transforms = [topic for topic in (f"{prefix}tf", f"{prefix}tf_static", "/tf", "/tf_static") if topic in types]
    return Topics(
        camera=camera,
        camera_info=camera_info,
        autopilot=autopilot.name if routes else None,
        routes=tuple(routes),
        transforms=tuple(dict.fromkeys(transforms)),
        notes=tuple(notes),
        refusals=refusals,
    )


def similar(name: str, types: Mapping[str, str]) -> list[str]:
    """The camera topics that a misspelt name may have meant, likeliest first."""
    return get_close_matches(name, rank_cameras(types, {}), n=3, cutoff=0)


def _vehicles(types: Mapping[str, str]) -> Iterator[tuple[Autopilot, str]]:
    for autopilot in AUTOPILOTS:
        for root in sorted({match[0] for topic in types if (match := re.match(autopilot.root, topic))}):
            if any(_routes(autopilot, root, types)):
                yield autopilot, root


def _routes(autopilot: Autopilot, root: str, types: Mapping[str, str]) -> Iterator[Route]:
    for source in autopilot.sources:
        for topic, kind in types.items():
            if kind == source.type and re.fullmatch(f"{re.escape(root)}/(?:{source.name})", topic):
                yield Route(topic, source, source.roles)


def _standard_routes(types: Mapping[str, str], near: str, taken: list[Route]) -> list[Route]:
    """For each role that is still open, the standard topics whose namespace is nearest to `near`."""
    candidates = [route for route in _routes(PLAIN, "", types) if all(route.topic != other.topic for other in taken)]
    covered = {role for route in taken for role in route.roles} - {"gimbal"}
    nearest = {
        role: max(_shared_depth(route.topic, near) for route in candidates if role in route.roles)
        for role in {role for route in candidates for role in route.roles} - covered
    }
    routes = [
        Route(
            route.topic,
            route.source,
            tuple(role for role in route.roles if nearest.get(role) == _shared_depth(route.topic, near)),
        )
        for route in candidates
    ]
    return [route for route in routes if route.roles]


def _with_asked(
    routes: list[Route], asked: Mapping[str, str], types: Mapping[str, str]
) -> tuple[list[Route], dict[str, str]]:
    """A topic that the user names is the only one in its role."""
    roles = [role for role in get_args(Role) if role in asked]
    routes = [
        Route(route.topic, route.source, tuple(role for role in route.roles if role not in roles)) for route in routes
    ]
    routes = [route for route in routes if route.roles or not route.source.roles]
    refusals: dict[str, str] = {}
    for role in roles:
        topic = asked[role]
        if topic not in types:
            continue
        one = {topic: types[topic]}
        by_name = [route.source for vehicle in _vehicles(one) for route in _routes(*vehicle, one)]
        by_type = [
            source for autopilot in (PLAIN, *AUTOPILOTS) for source in autopilot.sources if source.type == types[topic]
        ]
        source = next((source for source in by_name + by_type if role in source.roles), None)
        if source is None:
            refusals[role] = f"{role}_topic {topic} is of type {types[topic]}, which gives no {role}"
        else:
            routes.append(Route(topic, source, (role,)))
    return routes, refusals


def _shared_depth(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first.split("/"), second.split("/"))))
