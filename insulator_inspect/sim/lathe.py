"""Parallel rays through a solid of revolution.

Lengths are in disc diameters. In the solid's frame y runs down the axis, x is the picture's right, and z points away
from a camera that sees the solid edge-on. A positive tilt looks down on its top.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from insulator_inspect.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Hits:
    """Every crossing of a ray with the surface, as parallel arrays."""

    pixels: Array
    points: Array
    normals: Array
    depths: Array
    entering: Array
    along: Array
    """Place on the outline, from 0 to 1."""

    def nearest(self, among: Array) -> Array:
        """Rows of the first crossing of each ray, out of those that the mask allows."""
        rows = np.flatnonzero(among)
        rows = rows[np.argsort(self.pixels[rows] * 8.0 + self.depths[rows])]
        return rows[np.diff(self.pixels[rows], prepend=-1) > 0]


def ray_direction(tilt_rad: float) -> Array:
    return np.array([0, np.sin(tilt_rad), np.cos(tilt_rad)], np.float32)


def cast(outline: Array, tilt_rad: float, columns: Array, rows: Array) -> Hits:
    """Cross the rays of a pixel grid with the solid whose (radius, y) outline runs from its top, outwards and down.

    Each edge of the outline sweeps a cone, so a crossing is a root of a quadratic. `columns` is symmetric about
    the axis, which halves the work.
    """
    sin, cos = float(np.sin(tilt_rad)), float(np.cos(tilt_rad))
    edges = np.diff(outline, axis=0)
    outward = np.stack([edges[:, 1], -edges[:, 0]], 1) / np.linalg.norm(edges, axis=1, keepdims=True)
    smooth = np.vstack([outward[:1], outward[1:] + outward[:-1], outward[-1:]])
    half = len(columns) // 2

    # Only the rows that an edge can reach are tried against it.
    reach = np.maximum(outline[1:, 0], outline[:-1, 0]) * abs(sin) + np.abs(edges[:, 1]) * cos / 2
    edge, row = np.nonzero(np.abs(rows - (outline[1:, 1] + outline[:-1, 1])[:, None] * cos / 2) <= reach[:, None])
    radius, y = outline[edge].T[..., None]
    d_radius, d_y = edges[edge].T[..., None]
    z, d_z = (y * cos - rows[row, None]) / sin, d_y * cos / sin
    a, b = d_radius**2 - d_z**2, radius * d_radius - z * d_z
    with np.errstate(invalid="ignore", divide="ignore"):
        root = np.sqrt(b**2 - a * (radius**2 - z**2) + a * columns[half:] ** 2)
        shares = np.stack([root - b, -root - b]) / a
    found = (shares >= 0) & (shares < 1)
    share, (_, pair, column) = shares[found], np.nonzero(found)
    edge, row = edge[pair], row[pair]

    radius, y = (outline[edge] + share[:, None] * edges[edge]).T
    x, z = columns[half + column], (y * cos - rows[row]) / sin
    radial, axial = (smooth[edge] + share[:, None] * (smooth[edge + 1] - smooth[edge])).T
    length, radius = np.hypot(radial, axial) + 1e-6, np.maximum(radius, 1e-4)
    normals = np.stack([radial * x / radius, axial, radial * z / radius], 1) / length[:, None]
    points = np.stack([x, y, z], 1)
    mirror = np.array([-1, 1, 1], np.float32)
    return Hits(
        np.concatenate([row * len(columns) + half + column, row * len(columns) + half - 1 - column]),
        np.vstack([points, points * mirror]).astype(np.float32),
        np.vstack([normals, normals * mirror]).astype(np.float32),
        np.tile(y * sin + z * cos, 2),
        np.tile(outward[edge, 1] * sin + outward[edge, 0] * z / radius * cos < 0, 2),
        np.tile((edge + share) / len(edges), 2).astype(np.float32),
    )
