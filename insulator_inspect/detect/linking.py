"""From the reader's heat maps to rows of evenly pitched places, one row for each chain."""

from __future__ import annotations

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.detect.grid import Grid, Lie

_PEAK = 0.22
_SAME_CHAIN = 0.24
"""How far a disc may lie beside its chain's line, in diameters."""
_MOST_SKIPPED = 7
"""Discs that a chain may lose behind something and still go on."""


def link(grid: Grid, lie: Lie) -> list[Array]:
    """Each chain's places from left to right, with one wherever the pitch says that a disc belongs."""
    heat = np.maximum(grid.scores["disc"], grid.scores["bare"])
    cells = _peaks(grid, heat)
    diameter = lie.diameter_px * grid.strip.zoom
    alike = (grid.headings(cells).real > 0.6) & (np.abs(np.log(grid.diameters[cells] / diameter)) < 0.7)
    cells = cells[alike]
    if len(cells) < 2:
        return []
    cells = cells[np.argsort(grid.places[cells, 0])]
    own = np.zeros(len(heat), np.uint8)
    own[lie.cells] = 1
    own = grid.dilated(own)
    rows = [row for row in _follow(grid, cells, lie) if len(row) >= 2 and own[row].sum() >= max(2, 0.35 * len(row))]
    longest = max(map(len, rows), default=0)
    return [_even(grid, row, heat) for row in rows if len(row) >= min(4, longest) and len(row) >= 0.2 * longest]


def _peaks(grid: Grid, heat: Array) -> Array:
    """Greedy non-maximum suppression, on the places that the cells point at."""
    across = heat.reshape(grid.shape)
    ridge = np.ones(grid.shape, bool)
    ridge[1:] = across[1:] >= across[:-1]
    ridge[:-1] &= across[:-1] > across[1:]
    cells = np.flatnonzero((heat > _PEAK) & ridge.ravel())
    cells = cells[np.argsort(-heat[cells], kind="stable")]
    x, y = grid.places[cells].T
    same = np.abs(x - x[:, None]) < 0.58 * grid.pitches[cells, None]
    same &= np.abs(y - y[:, None]) < _SAME_CHAIN * grid.diameters[cells, None]
    free, kept = np.ones(len(cells), bool), []
    for index in range(len(cells)):
        if free[index]:
            kept.append(index)
            free &= ~same[index]
    return cells[kept]


def _follow(grid: Grid, cells: Array, lie: Lie) -> list[Array]:
    """Sweep from left to right, and give each disc to the chain whose line it lies nearest to."""
    # Parallel chains sag alike, so the parabola that has their slopes is taken out first.
    slopes = np.tan(np.angle(grid.headings(lie.cells)) / 2).clip(-1, 1)
    along = grid.centres(lie.cells)[:, 0]
    middle = along.mean()
    bend = slopes @ (along - middle) / (((along - middle) ** 2).sum() + 1e5)
    x = grid.places[cells, 0] - middle
    level = grid.places[cells, 1] - slopes.mean() * x - bend * x**2 / 2

    rows: list[list[int]] = []
    lines: list[tuple[float, float]] = []
    """Where each row has got to, and its smoothed height there."""
    discs = np.column_stack([x, level, grid.pitches[cells], grid.diameters[cells]]).tolist()
    for cell, (here, height, pitch, diameter) in zip(cells.tolist(), discs, strict=True):
        best, least = -1, np.inf
        for number, (last, expected) in enumerate(lines):
            steps, off = (here - last) / pitch, abs(height - expected) / diameter
            if (
                steps < _MOST_SKIPPED + 1.5
                and off < _SAME_CHAIN + 0.03 * steps
                and (cost := off + 0.03 * steps) < least
            ):
                best, least = number, cost
        if best < 0:
            rows.append([cell])
            lines.append((here, height))
        else:
            rows[best].append(cell)
            lines[best] = here, 0.4 * lines[best][1] + 0.6 * height
    return [np.array(row) for row in rows]


def _even(grid: Grid, cells: Array, heat: Array) -> Array:
    """Discs have one pitch: a peak between two others goes, and a long step is filled."""
    steps = np.diff(grid.places[cells, 0])
    expected = (grid.pitches[cells[1:]] + grid.pitches[cells[:-1]]) / 2
    ratios = steps / expected
    single = np.sort(ratios[(ratios > 0.7) & (ratios < 1.4)])
    # The network follows the perspective, and the chain itself gives the scale.
    pitches = grid.pitches[cells] * (single[len(single) // 2] if len(single) else 1)
    kept = [0]
    for index in range(1, len(cells)):
        if grid.places[cells[index], 0] - grid.places[cells[kept[-1]], 0] > 0.62 * pitches[index]:
            kept.append(index)
        elif heat[cells[index]] > heat[cells[kept[-1]]]:
            kept[-1] = index
    places, pitches = grid.places[cells[kept]], pitches[kept]
    counts = np.floor(np.diff(places[:, 0]) * 2 / (pitches[1:] + pitches[:-1]) + 0.42).clip(1)
    numbers = np.r_[0, counts.cumsum()]
    return np.column_stack([np.interp(np.arange(numbers[-1] + 1), numbers, values) for values in places.T])
