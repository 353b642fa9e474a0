"""What the papers' networks share: three anchors a level, and for each a box, a confidence and the labels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import box_convert

from insulator_inspect.networks.base import Network, cell_corners

ANCHORS_A_CELL = 3

Anchors = Sequence[Sequence[float]]
"""Widths and heights in input pixels, smallest first."""


class Anchored(Network):
    """Its N predictions run level by level, finest first, then cell by cell along the rows, then anchor by anchor."""

    anchors: Tensor
    anchor_strides: Tensor

    def __init__(self, classes: int, anchors: Anchors, strides: Sequence[int], channels: Sequence[int]) -> None:
        super().__init__()
        self.strides, self.fields = tuple(strides), 5 + classes
        self.register_buffer("anchors", torch.tensor(anchors).float(), persistent=False)
        self.register_buffer(
            "anchor_strides", torch.tensor(strides).repeat_interleave(ANCHORS_A_CELL), persistent=False
        )
        self.outputs = nn.ModuleList(map(self._output, channels))

    def _output(self, channels: int) -> nn.Conv2d:
        output = nn.Conv2d(channels, ANCHORS_A_CELL * self.fields, 1)
        assert output.bias is not None
        nn.init.normal_(output.weight, std=0.01)
        nn.init.zeros_(output.bias)
        nn.init.constant_(output.bias[4 :: self.fields], math.log(0.002))  # Nearly every prediction is background.
        return output

    def features(self, pictures: Tensor) -> list[Tensor]:
        """What each level's output layer reads."""
        raise NotImplementedError

    def offsets_and_scales(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        """A box's centre in cells from its cell's corner, and its size in anchors. This is YOLOv3's form."""
        return raw[..., :2].sigmoid(), raw[..., 2:4].clamp(-8, 4).exp()

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return [output(x) for output, x in zip(self.outputs, self.features(pictures), strict=True)]

    def flatten(self, maps: list[Tensor]) -> Tensor:
        """B x N x (4 for the box, the confidence, the labels), all raw."""
        return torch.cat([level.permute(0, 2, 3, 1).reshape(level.shape[0], -1, self.fields) for level in maps], 1)

    def priors(self, maps: list[Tensor]) -> Tensor:
        """N x 5: each prediction's cell (x, y), anchor (width, height) and stride."""
        shapes = torch.cat([self.anchors.float(), self.anchor_strides[:, None].float()], 1).split(ANCHORS_A_CELL)
        levels = []
        for level, shape in zip(maps, shapes, strict=True):
            cells = cell_corners(level)[:, None].expand(-1, ANCHORS_A_CELL, -1)
            levels.append(torch.cat([cells, shape.expand(cells.shape[0], -1, -1)], -1).flatten(0, 1))
        return torch.cat(levels)

    def boxes(self, raw: Tensor, priors: Tensor) -> Tensor:
        offsets, scales = self.offsets_and_scales(raw)
        centres = (priors[..., :2] + offsets) * priors[..., 4:]
        return box_convert(torch.cat([centres, scales * priors[..., 2:4]], -1), "cxcywh", "xyxy")

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        raw = self.flatten(maps)
        return self.boxes(raw, self.priors(maps)), raw[..., 4:5].sigmoid() * raw[..., 5:].sigmoid()
