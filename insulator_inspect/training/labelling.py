"""Disc labels from plain boxes: a model reads each boxed string, and the boxes put it right (self-training)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import GAP, HIDDEN, ROD, SOUND, Chain
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.detect import Detector
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.kept import per_photo

_LOWEST_SCORE = 0.3
"""A labelled gap is given to any cap that looks this bare."""
_LEAST_SEEN = 0.6
_MOST_ASTRAY = 0.2
"""How far a disc may lie from a smooth chain, in pitches along it and in half diameters across."""


def with_discs(photos: Sequence[Photo], detector: Detector, kept: Path) -> list[Photo]:
    """Photos that label any discs themselves are left as they are. The others' are `kept` for a resumed run."""
    if any(mark.chains for photo in photos for mark in photo.marks):
        return list(photos)
    detector.min_score = _LOWEST_SCORE
    labels = per_photo(photos, partial(_labels, detector), kept, "reading discs")
    return [
        replace(photo, marks=tuple(map(_with_chains, photo.marks, chains)))
        for photo, chains in zip(photos, labels, strict=True)
    ]


def _with_chains(mark: Mark, labels: list[dict[str, Any]]) -> Mark:
    return replace(mark, chains=tuple(map(Chain.from_label, labels)))


def _labels(detector: Detector, photo: Photo) -> list[list[dict[str, Any]]]:
    """Each mark's chains."""
    picture, labels = read_photo(photo.path), []
    for mark in photo.marks:
        chains: tuple[Chain, ...] = ()
        if mark.label == STRING and not mark.crowd and photo.knows(GAP):
            box = geometry.clip(np.array(mark.box), *picture.shape[1::-1])
            chains = corrected(detector.examine(picture, Detections.of(box), [0]).readings[0].chains, box, photo)
        labels.append([chain.to_label() for chain in chains])
    return labels


def corrected(chains: Sequence[Chain], string: Array, photo: Photo) -> tuple[Chain, ...]:
    """The chains that are regular enough to learn from, cut to the string's box, with the photo's gaps and no other."""
    chains = [
        replace(c, states=tuple(state if state in (GAP, HIDDEN) else SOUND for state in c.states)) for c in chains
    ]
    gaps = {_place_of(gap, chains) for gap in photo.boxes(GAP)}
    kept = []
    for number, chain in enumerate(chains):
        states = [HIDDEN if state == GAP else state for state in chain.states]
        states = [GAP if (number, index) in gaps else state for index, state in enumerate(states)]
        # A box is drawn round the shells, so a disc's middle lies well inside it.
        room = geometry.sizes(string) / 2 - np.abs(chain.places - geometry.centres(string))
        seen = np.flatnonzero((np.equal(states, SOUND) & (room > 0).all(1)) | np.equal(states, GAP))
        if len(seen) >= 3 and len(seen) >= _LEAST_SEEN * (seen[-1] - seen[0] + 1):
            span = slice(seen[0], seen[-1] + 1)
            cut = Chain(chain.places[span], chain.diameters_px[span], tuple(states[span]), chain.material)
            length = np.linalg.norm(cut.places[-1] - cut.places[0]) + 1.5 * cut.diameters_px.mean()
            smooth = _smoothed(cut) if length > _LEAST_SEEN * np.linalg.norm(geometry.sizes(string)) else []
            doubled = any(other is not chain and np.array_equal(other.places, chain.places) for other in chains)
            kept += smooth + [front.behind() for front in smooth if doubled]
    return tuple(kept)


def _place_of(gap: Array, chains: Sequence[Chain]) -> tuple[int, int] | None:
    """The chain and disc that a gap's box is about: the bare cap in it, or else a doubtful disc in its middle."""
    options = []
    for number, chain in enumerate(chains):
        off = (np.abs(chain.places - geometry.centres(gap)) / geometry.sizes(gap) * 2).max(1)
        for index in np.flatnonzero(off < 0.9).tolist() if chain.material != ROD else ():
            if chain.states[index] == GAP or (chain.states[index] == HIDDEN and off[index] < 0.3):
                options.append((chain.states[index] != GAP, off[index], number, index))
    return min(options)[2:] if options else None


def _smoothed(chain: Chain) -> list[Chain]:
    """On the cubic that fits it best, which follows both sag and perspective; nothing, if many discs are off that."""
    basis = np.vander(np.linspace(-1, 1, len(chain)), min(4, 2 + len(chain) // 6))
    fit = basis @ np.linalg.pinv(basis)
    diameters = fit @ chain.diameters_px
    smooth = replace(chain, places=fit @ chain.places, diameters_px=diameters)
    off = (chain.places - smooth.places) @ (1, 1j) / (smooth.steps @ (1, 1j))
    astray = np.maximum(np.abs(off.real), np.abs(off.imag) * 2 * smooth.pitches_px / diameters) > _MOST_ASTRAY
    return [smooth] if astray.mean() < 0.2 and diameters.min() > 0 else []
