"""Anchors fitted to a data set by k-means, with 1 - IoU as the distance."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.training.datasets import Photo

_RESTARTS = 8
_MOST_ROUNDS = 100


def shape_ious(sizes: Tensor, anchors: Tensor) -> Tensor:
    """... x K: the IoU of ... x 2 widths and heights with K x 2 anchors, when they share a centre."""
    shared = torch.minimum(sizes[..., None, :], anchors).prod(-1)
    return shared / (sizes.prod(-1, keepdim=True) + anchors.prod(-1) - shared)


def box_sizes(photos: Sequence[Photo], long_sides: Sequence[int], side: int) -> Tensor:
    """Every box's width and height once its photo's longer side, given in `long_sides`, is scaled to `side`."""
    boxes = [
        [edge * side / long_side for edge in mark.box]
        for photo, long_side in zip(photos, long_sides, strict=True)
        for mark in photo.marks
        if not mark.crowd
    ]
    corners = torch.tensor(boxes).reshape(-1, 4)
    return corners[:, 2:] - corners[:, :2]


def mean_iou(sizes: Tensor, anchors: Tensor) -> float:
    return float(shape_ious(sizes, anchors).amax(-1).mean())


def fit_anchors(sizes: Tensor, count: int) -> Tensor:
    """The best of several runs, in whole pixels and smallest first. The same boxes always give the same anchors."""
    if not len(sizes):
        raise TrainingError("anchors cannot be fitted to photos without boxes")
    generator = torch.Generator().manual_seed(0)
    runs = [_settle(sizes, _seeds(sizes, count, generator)).round().clamp(min=1) for _ in range(_RESTARTS)]
    best = max(runs, key=lambda anchors: mean_iou(sizes, anchors))
    return best[best.prod(1).argsort(stable=True)]


def _seeds(sizes: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """k-means++: each next seed is likelier the worse it is served by those before."""
    seeds = sizes[torch.randint(len(sizes), (1,), generator=generator)]
    while len(seeds) < count:
        distances = 1 - shape_ious(sizes, seeds).amax(1)
        seeds = torch.cat([seeds, sizes[torch.multinomial(distances**2 + 1e-9, 1, generator=generator)]])
    return seeds


def _settle(sizes: Tensor, anchors: Tensor) -> Tensor:
    for _ in range(_MOST_ROUNDS):
        nearest = shape_ious(sizes, anchors).argmax(1, keepdim=True).expand(-1, 2)
        before, anchors = anchors, anchors.scatter_reduce(0, nearest, sizes, "mean", include_self=False)
        if anchors.equal(before):
            break
    return anchors
