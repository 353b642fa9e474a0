"""The hardware at the ends of strings, and things that only look like strings."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array
from insulator_inspect.sim.canvas import unit
from insulator_inspect.sim.discs import random_metal
from insulator_inspect.sim.steel import Bars, bars, damper, hanging, ring, truss, wire


def _square(rng: Generator, axis: Array) -> tuple[Array, Array]:
    first = unit(np.cross(axis, rng.normal(size=3)))
    return first, np.cross(axis, first)


def end_fitting(rng: Generator, ends: Array, outward: Array, size: float, colour: Array) -> tuple[Bars, Array]:
    """Links, and a yoke if there are several `ends`, with the point where they finish. `size` is a disc's diameter."""
    links = ends + outward * size * rng.uniform(0.4, 0.9)
    parts = [bars(ends, links, size * rng.uniform(0.1, 0.2), colour, is_round=True)]
    tip = links.mean(0)
    if len(ends) > 1:
        tip = tip + outward * size * rng.uniform(0.4, 0.9)
        parts.append(bars(np.linspace(links[0], links[-1], 7), tip, size * 0.3, colour))
        parts.append(bars(links[0], links[-1], size * 0.3, colour))
    for _ in range(rng.integers(1, 4)):
        step, (side, _) = outward * size * rng.uniform(0.3, 0.7), _square(rng, outward)
        if rng.random() < 0.5:
            parts.append(wire(ring(tip + step / 2, step * 0.6, side * size * 0.13), size * 0.07, colour))
        else:
            parts.append(bars(tip, tip + step, size * rng.uniform(0.12, 0.26), colour))
        parts.append(bars(tip - side * size * 0.18, tip + side * size * 0.18, size * 0.09, colour * 0.7, is_round=True))
        tip = tip + step
    return np.vstack(parts), tip


def couplings(rng: Generator, ends: Array, outward: Array, size: float, colour: Array) -> tuple[Bars, Array]:
    """Sockets, eyes and shackles beyond each of the `ends`, and where they finish. They resemble a bare cap."""
    parts, (side, _) = [], _square(rng, outward)
    for _ in range(rng.integers(1, 4)):
        neck, body = outward * size * rng.uniform(0.05, 0.3), outward * size * rng.uniform(0.15, 0.38)
        shade, middles = colour * rng.uniform(0.6, 1.05), ends + neck + body / 2
        parts.append(bars(ends, ends + neck + body, size * rng.uniform(0.07, 0.14), shade, is_round=True))
        if rng.random() < 0.25:
            # A link plate, as wide as a cap but flat, with a row of bolts.
            body = body * rng.uniform(1.5, 3.5)
            parts.append(bars(ends + neck, ends + neck + body, size * rng.uniform(0.18, 0.34), shade))
            for share in np.linspace(0.12, 0.88, rng.integers(2, 5)):
                head = (ends + neck + body * share) * 0.999  # Just nearer the camera than the plate.
                parts.append(bars(head, head + outward * size * 0.09, size * 0.09, shade * 0.55, is_round=True))
        elif rng.random() < 0.35:
            parts += [wire(ring(middle, body * 0.7, side * size * 0.11), size * 0.07, shade) for middle in middles]
        else:
            width = size * rng.uniform(0.15, 0.27)
            parts.append(bars(ends + neck, ends + neck + body, width, shade, is_round=rng.random() < 0.7))
        if rng.random() < 0.6:
            bolt = body / 2 + np.outer([-1, 1], side) * size * rng.uniform(0.14, 0.22)
            parts.append(bars(middles + bolt[0], middles + bolt[1], size * 0.08, shade * 0.8, is_round=True))
        ends = ends + neck + body
    return np.vstack(parts), ends


def arc_guard(rng: Generator, ends: Array, outward: Array, size: float, colour: Array) -> Bars:
    """A corona ring or arcing horns."""
    centre, (first, second) = ends.mean(0), _square(rng, outward)
    radius = np.linalg.norm(ends[-1] - ends[0]) / 2 + size * rng.uniform(0.7, 1.2)
    root = centre + outward * size * 0.5
    if rng.random() < 0.6:
        hoop = ring(centre - outward * size * rng.uniform(0, 0.7), first * radius, second * radius)
        return np.vstack(
            [wire(hoop, size * rng.uniform(0.07, 0.18), colour), bars(root, hoop[[0, 8]], size * 0.06, colour)]
        )
    horns = [
        hanging(root, centre + side * radius - outward * size, (side + outward) * size * 0.4, 5)
        for side in (first, -first)[: rng.integers(1, 3)]
    ]
    return np.vstack([wire(horn, size * 0.06, colour) for horn in horns])


def conductors(rng: Generator, clamp: Array, outward: Array, size: float) -> Bars:
    """A bundle that passes through a suspension clamp, or ends at a tension clamp with its jumper."""
    first, second = _square(rng, outward)
    colour, width, tension = random_metal(rng), size * rng.uniform(0.07, 0.14), rng.random() < 0.5
    along = unit(outward + first * 0.15) if tension else first
    parts = []
    for offset in np.array([second, -second, second + outward * 2, outward * 2 - second])[: rng.choice([1, 1, 2, 4])]:
        start = clamp + offset * size * 0.6
        parts.append(bars([clamp, start - along * size * 0.5], [start, start + along * size * 0.6], width * 2, colour))
        parts.append(wire(hanging(start, start + along * size * 60, first * size, 8), width, colour))
        if tension:
            parts.append(
                wire(hanging(start, start + (first * 6 - outward * 25) * size, first * size * 7, 14), width, colour)
            )
        else:
            parts.append(
                wire(hanging(start, start + (outward * 5 - along * 60) * size, outward * size, 8), width, colour)
            )
        if rng.random() < 0.5:
            parts.append(
                damper(
                    start + along * size * rng.uniform(3, 6),
                    along,
                    outward if not tension else first,
                    size * 1.5,
                    colour,
                )
            )
    return np.vstack(parts)


def girder(rng: Generator, centre: Array, along: Array, size: float) -> Bars:
    """A stretch of tower or cross-arm."""
    first, second = _square(rng, along)
    width, bays = size * rng.uniform(2, 7), int(rng.integers(3, 8))
    corners = np.array([first + second, first - second, -first - second, second - first]) * width / 2
    tapers = np.linspace(rng.uniform(1, 1.6), rng.uniform(0.2, 1), bays + 1)
    frames = [centre + along * width * 1.2 * (bay - bays / 2) + corners * taper for bay, taper in enumerate(tapers)]
    steel = truss(frames, size * rng.uniform(0.2, 0.55), random_metal(rng), rng.random() < 0.2)
    steel[:, 7:10] *= rng.uniform(0.8, 1.15, (len(steel), 1))
    return steel


def look_alike(rng: Generator, centre: Array, along: Array, size: float) -> Bars:
    """Something long and repetitive that is not an insulator."""
    first, second = _square(rng, along)
    colour = random_metal(rng) if rng.random() < 0.6 else rng.uniform(0.2, 0.8) * rng.uniform(0.6, 1.2, 3)
    count, kind = int(rng.integers(8, 30)), rng.choice(["ladder", "fence", "pipe", "bolts", "coil", "spikes"])
    stations = centre + np.outer(np.arange(count) - count / 2, along) * size * rng.uniform(0.35, 1)
    start, end, side = stations[0], stations[-1], first * size / 2
    if kind == "coil":
        turns = ring(np.zeros(3), side, second * size / 2, count // 2)
        return wire(turns + np.linspace(start, end, len(turns)), size * 0.06, colour)
    if kind == "pipe":
        flanges = bars(stations[::7], stations[::7] + along * size * 0.2, size * 1.1, colour * 0.8, is_round=True)
        return np.vstack([bars(start, end, size * rng.uniform(0.5, 0.9), colour, is_round=True), flanges])
    if kind == "bolts":
        heads = bars(stations - side * 0.2, stations + side * 0.2, size * 0.2, colour * rng.uniform(0.3, 1.4))
        heads[:, [2, 5]] -= size
        return np.vstack([bars(start, end, size * 0.8, colour), heads])
    if kind == "spikes":
        tips = end + (unit(rng.normal(size=(40, 3))) + first) * size * 1.5
        pegs = bars(
            stations[::2], stations[::2] + side * np.resize([1.5, -1.5], (len(stations[::2]), 1)), size * 0.07, colour
        )
        return np.vstack([bars(start, end, size * 0.5, colour), pegs, bars(end, tips, size * 0.03, colour)])
    reach = 1 if kind == "ladder" else rng.uniform(1.4, 3)
    rungs = bars(stations - side * reach, stations + side * reach, size * rng.uniform(0.06, 0.2), colour)
    return np.vstack([rungs, bars([start - side, start + side], [end - side, end + side], size * 0.12, colour)])
