"""Training pictures with exact labels. Needs only NumPy and OpenCV."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.detections import Detections
from insulator_inspect.sim.assemblies import DIAMETER_M, Assembly, place, random_assembly
from insulator_inspect.sim.canvas import Camera, Light, unit
from insulator_inspect.sim.discs import random_metal
from insulator_inspect.sim.dressing import Dresser
from insulator_inspect.sim.fittings import girder, look_alike
from insulator_inspect.sim.line import Line
from insulator_inspect.sim.occlusion import Occlusion, bar_in_front
from insulator_inspect.sim.scene import Scene, aimed, looking
from insulator_inspect.sim.shading import Shaded
from insulator_inspect.sim.steel import Bars, Steel, hanging, wire
from insulator_inspect.sim.strings import StringView, label

MATERIALS = {"glass": 0.52, "porcelain": 0.36, "polymer": 0.12}


def draw_strings(background: Picture, rng: Generator) -> tuple[Picture, Detections]:
    """A copy of `background` with insulator assemblies, steelwork and look-alikes painted on it."""
    height, width = background.shape[:2]
    camera = Camera(width, height, max(width, height) * rng.uniform(1, 5), np.zeros(3), np.eye(3))
    light = _light_of(background, rng)
    material = _material(rng)
    # Damage to glaze shows only from close by.
    diameter_px = float(np.clip(rng.lognormal(np.log(46 if material == "porcelain" else 32), 0.55), 6, 150))
    assemblies = _arrange(rng, camera, diameter_px, material)

    behind = cv2.GaussianBlur(background, (0, 0), rng.uniform(0.7, 3)) if rng.random() < 0.25 else background
    dresser, defects = Dresser(rng, behind, light), []
    groups = [group for assembly in assemblies for group in assembly.groups]
    painted: list[tuple[StringView, list[Shaded]]] = []
    for group in groups:
        units, damage = dresser.dress(group, faulty=rng.random() < 0.7)
        painted += zip(group, units, strict=True)
        defects.append(damage)

    views = [view for view, _ in painted]
    in_front = [bar_in_front(rng, group[0]) for group in groups if rng.random() < 0.35]
    steel = np.vstack([assembly.steel for assembly in assemblies] + _clutter(rng, camera, diameter_px) + in_front)
    steel = steel[~Occlusion(steel, camera).spoils(views, [box for damage in defects for _, box in damage])]
    occlusion = Occlusion(steel, camera)
    found = Detections.join(
        [
            label(group, [occlusion.hidden(view, views) for view in group], damage, camera)
            for group, damage in zip(groups, defects, strict=True)
        ]
    )

    steelwork, picture = Steel(steel, camera, light), behind.copy()
    for view, sprites in sorted(painted, key=lambda pair: -pair[0].depth_m):
        steelwork.paint(picture, view.depth_m)
        view.paint(picture, sprites)
    steelwork.paint(picture)
    return _photograph(picture, behind, rng), found


def flight_picture(rng: Generator) -> tuple[Picture, Detections]:
    """A 1280x720 frame of a random simulated line, mostly from where a simulated flight would take it."""
    line = Line(int(rng.integers(1 << 31)), 3, int(rng.integers(2, 4)), rng.uniform(50, 120), defect_share=0.5)
    usual = rng.random() < 0.7
    yaw = rng.uniform(0.6, 1.5) if usual else rng.uniform(0, 2 * np.pi)
    pitch, range_m = -rng.uniform(0.08, 0.35 if usual else 0.6), rng.uniform(15, 30 if usual else 45)
    target = np.array([line.span_m, 0, line.middle_m])
    position = target - looking(yaw, pitch)[:, 0] * range_m
    gimbal = looking(yaw + rng.uniform(-0.35, 0.35), pitch + rng.normal(-0.03, 0.05))
    scene, camera = Scene(line), aimed(1280, 720, rng.uniform(1300, 1900), position, gimbal)
    picture = scene.render(camera)
    return picture if rng.random() < 0.5 else compressed(picture, rng), scene.truth(camera)


def _light_of(background: Picture, rng: Generator) -> Light:
    """Daylight that could have lit the background."""
    sample = background[::16, ::16].reshape(-1, 3) / 255
    darkest, mean = float(np.percentile(sample.mean(1), 3)), sample.mean(0)
    up = unit(np.array([rng.normal(0, 0.2), -1, rng.uniform(-1, 0.3)]))
    backlit = mean.mean() > 0.55 and rng.random() < 0.5
    brightness = (0.6 if backlit else 1.0 + 0.25 * mean.mean()) * rng.lognormal(0, 0.16)
    return Light.random(rng, up, brightness, (mean + 0.7) / 2, min(darkest, 0.4) * rng.uniform(0, 0.8))


def _material(rng: Generator) -> str:
    return str(rng.choice(list(MATERIALS), p=list(MATERIALS.values())))


def _arrange(rng: Generator, camera: Camera, diameter_px: float, material: str) -> list[Assembly]:
    """One assembly of the given size, then others no larger that leave it in view."""
    assemblies: list[Assembly] = []
    for _ in range(rng.integers(1, 4) if diameter_px > 45 else rng.integers(2, 6 if diameter_px > 16 else 9)):
        size_px = max(6, diameter_px * rng.uniform(0.3, 1.05)) if assemblies else diameter_px
        assembly = random_assembly(
            rng, camera, size_px, _material(rng) if assemblies and rng.random() < 0.3 else material
        )
        if not any(assembly.overlaps(other) for other in assemblies):
            assemblies.append(assembly)
    return assemblies


def _clutter(rng: Generator, camera: Camera, diameter_px: float) -> list[Bars]:
    def somewhere(smallest: float, largest: float) -> tuple[Array, Array]:
        size_px = np.clip(diameter_px * rng.uniform(smallest, largest), 5, 70)
        return place(rng, camera, size_px, margin=0), unit(rng.normal(size=3) * (1, 1, 0.3))

    steel = [girder(rng, *somewhere(0.3, 0.9), DIAMETER_M * 1.5) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    steel += [girder(rng, *somewhere(1.1, 1.5), DIAMETER_M) for _ in range(rng.random() < 0.15)]
    steel += [look_alike(rng, *somewhere(0.4, 1), DIAMETER_M) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    for _ in range(rng.integers(0, 4)):
        centre, along = somewhere(0.3, 1.4)
        points = hanging(centre - along * centre[2] / 2, centre + along * centre[2] / 2, rng.normal(0, 0.3, 3), 10)
        steel.append(wire(points, rng.uniform(0.02, 0.04), random_metal(rng)))
    return steel


def _photograph(picture: Picture, behind: Picture, rng: Generator) -> Picture:
    """Give what was painted a photograph's weathering, then pass everything through one lens and one codec."""
    height, width = picture.shape[:2]
    painted = (cv2.cvtColor(cv2.absdiff(picture, behind), cv2.COLOR_BGR2GRAY) > 4).view(np.uint8)
    coarse, fine = (
        cv2.resize(rng.normal(64, spread, (height // cell + 2, width // cell + 2)).astype(np.uint8), (width, height))
        for cell, spread in ((40, rng.uniform(2, 8)), (3, rng.uniform(0.5, 4)))
    )
    weathered = cv2.multiply(picture, cv2.cvtColor(cv2.add(coarse, fine), cv2.COLOR_GRAY2BGR), scale=1 / 128)
    cv2.copyTo(weathered, painted, picture)
    soft = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.4, 0.9))
    if rng.random() < 0.12:
        soft = cv2.blur(soft, (3, 1) if rng.random() < 0.6 else (1, 3))
    sharpening = rng.uniform(0.3, 2) if rng.random() < 0.65 else 0.0
    return compressed(cv2.addWeighted(picture, sharpening, soft, 1 - sharpening, 0), rng)


def compressed(picture: Picture, rng: Generator, qualities: tuple[int, int] = (55, 96)) -> Picture:
    """As it would look after JPEG, at a quality drawn from that range."""
    _, encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(*qualities))])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
