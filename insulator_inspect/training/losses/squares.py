"""The sum-of-squares loss of YOLO-tiny and MTI-YOLO: the paper's formulas 1 to 4, averaged over pictures."""

from __future__ import annotations

import torch
from torch import Tensor
from torchvision.ops import box_convert, box_iou

from insulator_inspect.networks.anchored import Anchored
from insulator_inspect.networks.base import Network
from insulator_inspect.training.anchors import shape_ious
from insulator_inspect.training.batches import Targets
from insulator_inspect.training.losses.matching import accountable, learnable, locate, pick, spread, wanted_labels

LAMBDA_COORD = 1.0
LAMBDA_NOOBJ = 0.5
_GOOD_IOU = 0.5
"""An anchor this like a box learns it beside the best one, and a prediction this near a box is no false alarm."""


def squares_loss(network: Network, maps: list[Tensor], targets: Targets) -> Tensor:
    assert isinstance(network, Anchored)
    raw, priors, strides = network.flatten(maps), network.priors(maps), network.anchor_strides[:, None]
    with torch.no_grad():
        truth = box_convert(targets.boxes, "xyxy", "cxcywh")
        likeness = shape_ious(truth[..., 2:], network.anchors)
        centres, sizes = (truth[:, :, None] / strides).split(2, -1)
        indices, on_map = locate(network, maps, centres)
        obj = (likeness >= likeness.amax(-1, keepdim=True).clamp(max=_GOOD_IOU)) & on_map
        obj &= learnable(targets)[..., None]
        near = (torch.vmap(box_iou)(targets.boxes, network.boxes(raw, priors)) > _GOOD_IOU).any(1)
        noobj = accountable(raw, priors, targets) & ~near & (spread(obj, indices, raw) == 0)

    chosen = pick(raw, indices)
    shares, own_sizes = _logistic(chosen), network.offsets_and_scales(chosen)[1] * network.anchors / strides
    coord = ((shares[..., :2] - centres.frac()) ** 2 + (own_sizes.sqrt() - sizes.sqrt()) ** 2).sum(-1)
    labels = ((shares[..., 5:] - wanted_labels(raw, targets)[:, :, None]) ** 2).sum(-1)
    with_object = (LAMBDA_COORD * coord + (shares[..., 4] - 1) ** 2 + labels) * obj
    return (with_object.sum() + LAMBDA_NOOBJ * (_logistic(raw[..., 4]) ** 2 * noobj).sum()) / len(raw)


def _logistic(logits: Tensor) -> Tensor:
    """A sigmoid whose error reaches the logit undiminished, as in Darknet, where the paper trained.

    With the sigmoid's own slope, an object that is missed outright would teach nothing.
    """
    return logits + (logits.sigmoid() - logits).detach()
