"""The loss of YOLOv5s. A box is learnt by every anchor that can reach its shape, in its cell and the two nearest."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torchvision.ops import box_convert

from insulator_inspect.networks.anchored import Anchored
from insulator_inspect.networks.base import Network
from insulator_inspect.training.batches import Targets
from insulator_inspect.training.losses.matching import accountable, learnable, locate, pick, spread, wanted_labels
from insulator_inspect.training.losses.overlap import BoxLoss, overlap

BOX_WEIGHT = 5.0
LABEL_WEIGHT = 0.5
_REACH = 4.0
"""The most that the network can stretch an anchor."""


def neighbours_loss(network: Network, maps: list[Tensor], targets: Targets, box_loss: BoxLoss) -> Tensor:
    assert isinstance(network, Anchored)
    raw, priors = network.flatten(maps), network.priors(maps)
    indices, matched = match(network, maps, targets)
    chosen = pick(raw, indices)
    boxes = network.boxes(chosen, priors[indices])
    truth = targets.boxes[:, :, None, None]
    box_losses, weights = box_loss(boxes, truth)
    weights = weights * matched
    box = (box_losses * weights).sum() / weights.sum().clamp(min=1e-6)

    with torch.no_grad():
        quality = spread(overlap(boxes, truth).iou * matched, indices, raw)
        counted = accountable(raw, priors, targets) | (quality > 0)
    confidence = cross_entropy(raw[..., 4], quality, counted.float(), reduction="sum")
    wanted = wanted_labels(raw, targets)[:, :, None, None].expand_as(chosen[..., 5:])
    labels = cross_entropy(chosen[..., 5:], wanted, matched[..., None].float(), reduction="sum")
    return BOX_WEIGHT * box + (confidence + LABEL_WEIGHT * labels) / matched.sum().clamp(min=1)


def match(network: Anchored, maps: list[Tensor], targets: Targets) -> tuple[Tensor, Tensor]:
    """B x M x 3 cells x K anchors: the index of each candidate prediction, and whether it learns that box."""
    centres, sizes = box_convert(targets.boxes, "xyxy", "cxcywh")[:, :, None].split(2, -1)
    stretch = torch.maximum(sizes / network.anchors, network.anchors / sizes).amax(-1)
    fits = (stretch <= stretch.amin(-1, keepdim=True).clamp(min=_REACH)) & learnable(targets)[..., None]
    cells = centres / network.anchor_strides[:, None]
    sideways = torch.where(cells.frac() < 0.5, -1, 1)
    moves = torch.eye(3, device=cells.device)[:, None, 1:]  # None, along x, along y.
    indices, on_map = locate(network, maps, cells[:, :, None] + moves * sideways[:, :, None])
    return indices, on_map & fits[:, :, None]
