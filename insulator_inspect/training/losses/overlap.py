"""Box losses on paired ... x 4 corners. Each gives a loss for every pair, and the weight that it has in the mean.

torchvision's own index by a mask, which makes the host wait for the GPU at every step; tests hold these to them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

BoxLoss = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]

_TINY = 1e-7


class Overlap(NamedTuple):
    iou: Tensor
    diou: Tensor
    """The DIoU loss: 1 - IoU, plus the squared distance of the centres over the hull's squared diagonal."""
    sides: Tensor
    true_sides: Tensor
    hull: Tensor
    """The width and height of the smallest box around both."""


def overlap(boxes: Tensor, truth: Tensor) -> Overlap:
    (start, end), (true_start, true_end) = boxes.split(2, -1), truth.split(2, -1)
    sides, true_sides = end - start, true_end - true_start
    shared = _area((end.minimum(true_end) - start.maximum(true_start)).clamp(min=0))
    iou = shared / (_area(sides) + _area(true_sides) - shared + _TINY)
    hull = end.maximum(true_end) - start.minimum(true_start)
    apart = ((start + end - true_start - true_end) / 2).square().sum(-1) / (hull.square().sum(-1) + _TINY)
    return Overlap(iou, 1 - iou + apart, sides, true_sides, hull)


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]  # The gradient of `prod` waits for the GPU too.


def ciou(boxes: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """CIoU adds the error in aspect ratio to DIoU."""
    pair = overlap(boxes, truth)
    slope, true_slope = (torch.atan(s[..., 0] / (s[..., 1] + _TINY)) for s in (pair.sides, pair.true_sides))
    v = 4 / math.pi**2 * (slope - true_slope).square()
    alpha = (v / (1 - pair.iou + v + _TINY)).detach()
    return pair.diou + alpha * v, torch.ones_like(v)


def focal_eiou(boxes: Tensor, truth: Tensor, gamma: float) -> tuple[Tensor, Tensor]:
    """EIoU adds the errors in width and height to DIoU. The focal weight, IoU to the power `gamma`, mutes outliers."""
    pair = overlap(boxes, truth)
    misfit = ((pair.sides - pair.true_sides) / (pair.hull + _TINY)).square().sum(-1)
    return pair.diou + misfit, pair.iou.detach() ** gamma
