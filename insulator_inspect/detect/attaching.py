"""Defects joined to their strings and discs."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import GAP, HIDDEN, NO_STRING, SOUND, Reading
from insulator_inspect.core.detections import Detections
from insulator_inspect.detect.merging import owners

_SAME_GAP_IOU = 0.3
_SAME_DISCS = 0.8
_STUB_MARGIN = 0.15


def attach(
    found: Detections, read: Mapping[int, Reading], gaps: Mapping[int, Detections], boxed: Detections, rivals: Array
) -> Detections:
    """`found` with what was `read` of some of its rows, and their defects appended.

    `gaps` are the reader's, by row. `boxed` defects go to the string that they lie on, and are left out if that is one
    of the `rivals` that was not examined.
    """
    readings = dict(read)
    examined = np.zeros(len(found) + 1, bool)
    examined[[row for row, reading in readings.items() if reading.hindrance != NO_STRING]] = True
    claimants = np.flatnonzero(examined[:-1] | (rivals & ~np.isin(np.arange(len(found)), list(readings))))
    parents = np.append(claimants, -1)[owners(boxed.boxes, found.boxes[claimants])]
    boxed, parents = boxed[examined[parents]], parents[examined[parents]]
    for row, box, label, score in zip(parents.tolist(), boxed.boxes, boxed.labels, boxed.scores, strict=True):
        # The stub of a porcelain disc looks bare, so `broken` replaces a gap that is not much surer.
        rival = gaps[row].scores[geometry.intersections(gaps[row].boxes, box[None])[:, 0] > 0] if row in gaps else ()
        is_stub = label == "broken" and score >= max(rival, default=0) - _STUB_MARGIN
        readings[row] = _marked(readings[row], box, label, over=(SOUND, HIDDEN, GAP) if is_stub else (SOUND, HIDDEN))

    readings |= {row: _behind_others(row, readings) for row, reading in readings.items() if not reading.hindrance}
    bare, bare_parents = _distinct(gaps, readings)
    parents = np.r_[bare_parents, parents]
    joined = Detections.join([found, bare, boxed])
    for row, reading in readings.items():
        joined.readings[row], joined.assessed[row] = reading, not reading.hindrance
    joined.parents[len(found) :], joined.tracks[len(found) :] = parents, found.tracks[parents]
    return joined


def without_false_strings(found: Detections) -> Detections:
    """Without the boxes that hold no string, or only discs that a better fitting box holds too."""
    places = {row: np.vstack([c.places for c in r.chains]) for row, r in enumerate(found.readings) if r and r.chains}
    kept = np.array([not (reading and reading.hindrance == NO_STRING) for reading in found.readings], bool)

    def fit(row: int) -> float:
        discs = geometry.enclosing(np.vstack([chain.boxes for chain in found.readings[row].chains]))
        return float(geometry.ious(found.boxes[[row]], discs[None])[0, 0])

    for row in sorted(places.keys() - set(found.parents.tolist()), key=fit) if len(places) > 1 else ():
        reach = 0.4 * np.hstack([chain.diameters_px for chain in found.readings[row].chains])
        for other in (other for other in places if other != row and kept[other]):
            shared = np.linalg.norm(places[row][:, None] - places[other], axis=2).min(1) < reach
            kept[row] &= shared.mean() < _SAME_DISCS
    return found[kept]


def _behind_others(row: int, readings: Mapping[int, Reading]) -> Reading:
    """A chain that ends where another string's discs begin may go on behind them."""
    reading = readings[row]
    others = [chain for other, read in readings.items() if other != row for chain in read.chains]
    chains = []
    for chain in reading.chains:
        beyond = chain.past_ends(1)
        heading, met = chain.steps[0] / chain.pitches_px[0], np.zeros(2, bool)
        # One that runs the same way is a twin, or this very string in another box.
        for other in (other for other in others if abs(other.steps[0] @ heading) < 0.95 * other.pitches_px[0]):
            met |= (np.linalg.norm(beyond[:, None] - other.places, axis=2) < 0.6 * other.diameters_px).any(1)
        chains.append(chain.hiding(np.array([0, len(chain) - 1])[met].tolist()))
    return Reading(tuple(chains), "covered") if any(HIDDEN in chain.states for chain in chains) else reading


def _distinct(gaps: Mapping[int, Detections], readings: dict[int, Reading]) -> tuple[Detections, Array]:
    """The gaps that stand, and the row of each. One that two strings read goes to the surer, and hinders the other."""
    joined = Detections.join(list(gaps.values()))
    parents = np.array([row for row, part in gaps.items() for _ in range(len(part))], int)
    ranked = np.argsort(-joined.scores, kind="stable")
    # Without those whose disc has since been marked `broken`.
    order = [index for index in ranked if _nearest(readings[parents[index]], joined.boxes[index], (GAP,), reach=0.9)]
    joined, parents = joined[np.array(order, int)], parents[order]
    same = (geometry.ious(joined.boxes, joined.boxes) > _SAME_GAP_IOU) & (parents[:, None] != parents)
    repeated = np.tril(same, -1).any(1)
    for row, box in zip(parents[repeated].tolist(), joined.boxes[repeated], strict=True):
        reading = _marked(readings[row], box, HIDDEN, over=(GAP,))
        readings[row] = replace(reading, hindrance=reading.hindrance or "covered")
    return joined[~repeated], parents[~repeated]


def _nearest(reading: Reading, box: Array, states: Container[str], reach: float) -> tuple[int, int] | None:
    """The chain and disc nearest to a defect's box, among those in one of the `states`."""
    options = [
        (distance, number, index)
        for number, chain in enumerate(reading.chains)
        for index, distance in enumerate(chain.distances(box).tolist())
        if distance < reach and chain.states[index] in states
    ]
    return min(options)[1:] if options else None


def _marked(reading: Reading, box: Array, state: str, over: Container[str]) -> Reading:
    if not (disc := _nearest(reading, box, over, reach=1.5)):
        return reading
    chains = list(reading.chains)
    chains[disc[0]] = chains[disc[0]].with_state(disc[1], state)
    return replace(reading, chains=tuple(chains))
