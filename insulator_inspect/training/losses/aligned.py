"""The default model's loss. Each box is learnt by the cells that already predict it best (task-aligned assignment)."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torchvision.ops import box_iou

from insulator_inspect.networks.base import Network
from insulator_inspect.networks.pyramid import Pyramid
from insulator_inspect.training.batches import Targets
from insulator_inspect.training.losses.overlap import ciou

_CELLS_A_BOX = 10
_BOX_WEIGHT = 3.0


def aligned_loss(_: Network, maps: list[Tensor], targets: Targets) -> Tensor:
    boxes, logits = Pyramid.boxes_and_logits(maps)
    with torch.no_grad():
        wanted_boxes, wanted_scores, counted = assign(boxes, logits.sigmoid(), *Pyramid.cells(maps), targets)
    weights = wanted_scores.sum(-1)
    score_loss = binary_cross_entropy_with_logits(logits, wanted_scores, reduction="none") * counted
    box_loss = ciou(boxes, wanted_boxes)[0] * weights
    return (score_loss.sum() + _BOX_WEIGHT * box_loss.sum()) / weights.sum().clamp(min=_CELLS_A_BOX)


def assign(boxes: Tensor, scores: Tensor, centres: Tensor, strides: Tensor, targets: Targets) -> tuple[Tensor, ...]:
    """For each of B x N cells: the box to predict, the score for each label, and which of those scores count."""
    truth = targets.boxes[:, :, None]
    # A thin box may hold no cell's centre, so every box reaches at least half a cell each way.
    reach = torch.maximum(truth[..., 2:] - truth[..., :2], strides) / 2
    distance = ((centres - (truth[..., :2] + truth[..., 2:]) / 2).abs() / reach).amax(-1)
    inside = (distance <= 1) & (targets.labels >= 0)[..., None]

    kinds = (targets.labels[..., None] == torch.arange(scores.shape[-1], device=scores.device)).float()
    overlap = torch.vmap(box_iou)(targets.boxes, boxes) * (inside & ~targets.doubtful[..., None])
    fitness = (kinds @ scores.transpose(1, 2)).sqrt() * overlap**4
    chosen = (fitness >= fitness.topk(min(_CELLS_A_BOX, len(centres))).values[..., -1:]) & (fitness > 0)
    owner = (overlap * chosen).argmax(1, keepdim=True)
    chosen &= owner == torch.arange(chosen.shape[1], device=owner.device)[:, None]

    # The best cell of even a poorly fitted box aims well above zero, or small defects would never get started.
    fitness = fitness * chosen
    best = 0.3 + 0.7 * (overlap * chosen).amax(-1, keepdim=True)
    quality = fitness / fitness.amax(-1, keepdim=True).clamp(min=1e-20) * best
    wanted_scores = quality.transpose(1, 2) @ kinds
    excused = (inside & targets.doubtful[..., None]).float().transpose(1, 2) @ kinds > 0
    counted = (wanted_scores > 0) | (~excused & targets.known[:, None])
    return targets.boxes.gather(1, owner.transpose(1, 2).expand(-1, -1, 4)), wanted_scores, counted
