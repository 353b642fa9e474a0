"""The shapes and finishes of insulator units. Lengths are in disc diameters, colours are BGR from 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import ROD

COLOURS = {
    "glass": [
        (0.72, 0.78, 0.52),
        (0.70, 0.76, 0.58),
        (0.58, 0.70, 0.48),
        (0.78, 0.76, 0.48),
        (0.80, 0.84, 0.76),
        (0.82, 0.82, 0.72),
        (0.66, 0.70, 0.38),
        (0.84, 0.88, 0.70),
        (0.55, 0.76, 0.74),
        (0.52, 0.60, 0.60),
        (0.56, 0.55, 0.36),
        (0.42, 0.50, 0.28),
        (0.42, 0.52, 0.50),
        (0.50, 0.62, 0.70),
        (0.72, 0.70, 0.60),
        (0.90, 0.92, 0.86),
    ],
    "porcelain": [
        (0.10, 0.17, 0.45),
        (0.13, 0.15, 0.30),
        (0.09, 0.09, 0.14),
        (0.10, 0.34, 0.68),
        (0.30, 0.30, 0.42),
        (0.88, 0.88, 0.87),
        (0.70, 0.68, 0.64),
        (0.72, 0.60, 0.48),
    ],
    "polymer": [(0.22, 0.24, 0.58), (0.30, 0.30, 0.50), (0.62, 0.60, 0.58), (0.40, 0.35, 0.33), (0.74, 0.68, 0.62)],
}
METALS = [
    (0.76, 0.75, 0.73),
    (0.66, 0.63, 0.60),
    (0.90, 0.90, 0.90),
    (0.82, 0.82, 0.80),
    (0.4, 0.4, 0.4),
    (0.3, 0.32, 0.35),
    (0.62, 0.7, 0.76),
    (0.5, 0.62, 0.72),
    (0.55, 0.52, 0.48),
]
RUST = np.array([0.17, 0.28, 0.48], np.float32)
DUST = np.array([0.50, 0.58, 0.64], np.float32)


@dataclass(frozen=True, eq=False)
class Disc:
    """One repeating unit of a string: a cap, a shell and a pin, or one period of a polymer rod's sheds."""

    material: str
    pitch: float
    metal_outline: Array
    shell_outline: Array
    colour: Array
    metal: Array
    gloss: float
    clarity: float
    """The share of light that thin glass lets through; 0 for anything opaque."""
    dirt: float
    rust: float

    @property
    def rim(self) -> float:
        """How far down the axis the shell is widest."""
        return float(self.shell_outline[self.shell_outline[:, 0].argmax(), 1])

    def reshaped(self, rng: Generator) -> Disc:
        """Another kind of unit that takes the same place in a string."""
        other = random_disc(rng, self.material)
        stretch = np.array([1, self.pitch / other.pitch], np.float32)
        return replace(self, metal_outline=other.metal_outline * stretch, shell_outline=other.shell_outline * stretch)

    def refinished(self, rng: Generator) -> Disc:
        """The same shape from another batch, as left by a repair."""
        other = random_disc(rng, self.material)
        other = replace(other, pitch=self.pitch, metal_outline=self.metal_outline, shell_outline=self.shell_outline)
        other = other if self.material == ROD else replace(other, metal=self.metal)
        if self.material == "porcelain" and rng.random() < 0.4:
            # Coated with silicone, caps and all, it has the very finish of a composite rod.
            coat = vary(rng, [*COLOURS[ROD], (0.42, 0.42, 0.55), (0.36, 0.38, 0.45)])
            metal = coat if rng.random() < 0.6 else other.metal
            return replace(other, colour=coat, metal=metal, gloss=rng.uniform(0, 0.4))
        return other

    def with_sheds(self, rng: Generator) -> Disc:
        """With the shell of a pollution disc: two or three thin sheds, which a string repeats almost as a rod does."""
        top, count = self.pitch * rng.uniform(0.36, 0.52), rng.choice([2, 2, 3])
        step, outline = self.pitch * rng.uniform(0.26, 0.4) / (count - 1), [(0.12, top)]
        for shed in range(count):
            y, radius = top + shed * step, 0.5 if shed == 0 else rng.uniform(0.43, 0.499) - 0.07 * (shed < count - 1)
            outline += [(0.21, y + 0.004), (radius - 0.02, y + 0.045), (radius, y + 0.06), (radius - 0.02, y + 0.075)]
            outline.append((0.2, y + 0.045))
        outline += [(0.09, outline[-1][1] + 0.004), outline[0]]
        return replace(self, shell_outline=np.array(outline, np.float32))

    def socket(self, rng: Generator) -> Disc:
        """The socket eye on a string's last pin: of the caps' metal, and like one but smaller. It has no shell."""
        width, length = self.metal_outline[:, 0].max() * rng.uniform(0.5, 0.78), self.pitch * rng.uniform(0.3, 0.55)
        tongue, end = width * rng.uniform(0.4, 0.9), self.pitch * rng.uniform(0.8, 1)
        outline = [(0, 0), (width * 0.8, 0.004), (width, 0.03), (width * 0.98, length * 0.7), (tongue, length)]
        outline += [(tongue * rng.uniform(0.8, 1.4), (length + end) / 2), (tongue, end), (0, end + 0.002)]
        return replace(self, metal_outline=np.array(outline, np.float32))


def vary(rng: Generator, colours: list[tuple[float, float, float]]) -> Array:
    """One of the colours, a little off."""
    colour = rng.choice(colours) * rng.uniform(0.85, 1.12) * rng.normal(1, 0.02, 3)
    return np.clip(colour, 0.02, 0.97).astype(np.float32)


def random_metal(rng: Generator) -> Array:
    rusty = rng.uniform(0.3, 1) if rng.random() < 0.14 else 0.0
    return vary(rng, METALS) * (1 - rusty) + RUST * rusty


def random_disc(rng: Generator, material: str) -> Disc:
    pitch, metal, shell = _sheds(rng) if material == "polymer" else _cap_and_pin(rng)
    # A rod of porcelain, as in a post insulator, differs from a polymer one only in its finish.
    finish = "porcelain" if material == "polymer" and rng.random() < 0.2 else material
    colour = vary(rng, COLOURS[finish])
    return Disc(
        material,
        pitch,
        np.array(metal, np.float32),
        np.array(shell, np.float32),
        colour,
        metal=colour if material == "polymer" else random_metal(rng),
        gloss=rng.uniform(0, 0.3) if finish == "polymer" else rng.uniform(0.4, 1),
        clarity=rng.uniform(0.1, 1) if material == "glass" else 0.0,
        dirt=rng.uniform(0.3, 0.9) if rng.random() < 0.14 else rng.uniform(0, 0.2),
        rust=rng.uniform(0.3, 1) if rng.random() < 0.15 else 0.0,
    )


Outline = list[tuple[float, float]]


def _cap_and_pin(rng: Generator) -> tuple[float, Outline, Outline]:
    pitch, cap, pin = rng.uniform(0.46, 0.68), rng.uniform(0.13, 0.22), rng.uniform(0.035, 0.075)
    kind = rng.choice(["standard", "fog", "open", "double"], p=[0.42, 0.38, 0.08, 0.12])
    top = pitch * (rng.uniform(0.56, 0.68) if kind == "standard" else rng.uniform(0.4, 0.58))
    room, neck = pitch - top, cap * rng.uniform(0.7, 0.96)
    metal = [(0, 0), (neck * 0.8, 0.004), (neck, 0.03), (neck * 1.04, top * 0.3), (cap * 0.92, top * 0.5)]
    metal += [(cap * 0.96, top * 0.85), (cap * 1.06, top * 0.92), (cap * 1.04, top), (cap * 0.75, top + 0.01)]
    cement = top + room * rng.uniform(0.35, 0.8)
    metal += [(cap * 0.66, cement), (pin, cement + room * 0.08), (pin, pitch), (0, pitch + 0.002)]

    slope = room * rng.uniform(0.2, 0.6)
    lip = min(room, slope + (room * rng.uniform(0.35, 0.7) if kind == "fog" else rng.uniform(0.045, 0.1)))
    shell = [(cap * 0.7, 0.005), (cap * 1.1, 0.002), (0.32, slope * 0.3), (0.43, slope * 0.62), (0.48, slope)]
    if kind == "double":
        shell += [(0.5, slope + 0.02), (0.48, slope + 0.035), (0.24, slope + 0.01), (0.25, room * 0.7)]
        shell += [(0.45, room * 0.85), (0.46, room * 0.97), (0.43, room), (0.15, room * 0.85)]
    else:
        shell += [(0.5, (slope + lip) / 2 + 0.005), (0.495, lip), (0.465, lip + 0.003)]
        ribs = 0 if kind == "open" else int(rng.integers(2, 4))
        depth = room * rng.uniform(0.75, 1)
        for radius in np.linspace(0.45, 0.1, ribs + 1)[:-1]:
            step, root = 0.35 / ribs, slope * radius * 1.5 + 0.045
            shell += [(radius - step * 0.1, root), (radius - step * 0.5, root - 0.004)]
            shell += [(radius - step * 0.65, depth), (radius - step * 0.92, depth - 0.004)]
    shell += [(0.09, room * 0.4), shell[0]]
    return pitch, metal, [(radius, top + y) for radius, y in shell]


def _sheds(rng: Generator) -> tuple[float, Outline, Outline]:
    core, step, small = rng.uniform(0.09, 0.17), rng.uniform(0.2, 0.36), rng.uniform(0.3, 0.42)
    radii = [0.5] + [small] * int(rng.integers(0, 3))
    shell = [(core * 0.9, 0.0)]
    for index, radius in enumerate(radii):
        y = index * step
        shell += [(core, y + step * 0.3), (core * 1.4, y + step * 0.5), (radius - 0.02, y + step * 0.72)]
        shell += [(radius, y + step * 0.8), (radius - 0.02, y + step * 0.88), (core * 1.2, y + step * 0.86)]
    pitch = step * len(radii)
    return pitch, [(0, 0), (core, 0.002), (core, pitch), (0, pitch + 0.002)], [*shell, (core * 0.9, pitch), shell[0]]
