"""Which predictions of an anchored network answer for which of the M boxes of a picture. K is its anchors."""

from __future__ import annotations

import torch
from torch import Tensor

from insulator_inspect.networks.anchored import ANCHORS_A_CELL, Anchored
from insulator_inspect.training.batches import Targets


def learnable(targets: Targets) -> Tensor:
    """B x M: the boxes that are neither padding nor doubtful."""
    return (targets.labels >= 0) & ~targets.doubtful


def locate(network: Anchored, maps: list[Tensor], cells: Tensor) -> tuple[Tensor, Tensor]:
    """For ... x K x 2 cells (x, y), one for each anchor: the prediction's index, and whether the cell is on the map."""
    strides = network.anchor_strides
    rows, columns = (side * network.strides[0] // strides for side in maps[0].shape[-2:])
    areas = rows * columns
    slots = torch.arange(len(strides), device=strides.device) % ANCHORS_A_CELL
    firsts = areas.cumsum(0) - (slots + 1) * areas
    x, y = cells.floor().long().unbind(-1)
    on_map = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
    return (firsts + (y * columns + x) * ANCHORS_A_CELL + slots) * on_map, on_map


def pick(raw: Tensor, indices: Tensor) -> Tensor:
    """From B x N x F predictions, those at B x ... indices."""
    return raw.gather(1, indices.flatten(1)[..., None].expand(-1, -1, raw.shape[-1])).unflatten(1, indices.shape[1:])


def spread(values: Tensor, indices: Tensor, raw: Tensor) -> Tensor:
    """B x N: the highest of the values at each prediction, and 0 where there is none."""
    return raw.new_zeros(raw.shape[:2]).scatter_reduce(1, indices.flatten(1), values.flatten(1).to(raw.dtype), "amax")


def wanted_labels(raw: Tensor, targets: Targets) -> Tensor:
    """B x M x labels, one-hot."""
    return (targets.labels[..., None] == torch.arange(raw.shape[-1] - 5, device=raw.device)).to(raw.dtype)


def accountable(raw: Tensor, priors: Tensor, targets: Targets) -> Tensor:
    """B x N: the predictions that are wrong if they fire without a box of their own.

    The others lie in a doubtful box, or favour a label that the picture was not labelled for.
    """
    cells = priors[::ANCHORS_A_CELL]
    centres, corners = (cells[:, :2] + 0.5) * cells[:, 4:], targets.boxes[:, :, None]
    inside = ((centres >= corners[..., :2]) & (centres <= corners[..., 2:])).all(-1)
    excused = (inside & targets.doubtful[..., None]).any(1).repeat_interleave(ANCHORS_A_CELL, 1)
    return ~excused & targets.known.gather(1, raw[..., 5:].argmax(-1))
