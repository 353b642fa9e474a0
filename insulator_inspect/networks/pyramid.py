"""The default model's network: a pretrained backbone, a top-down pyramid and anchor-free heads."""

from __future__ import annotations

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torchvision.ops import Conv2dNormActivation

from insulator_inspect.networks.backbones import BACKBONES
from insulator_inspect.networks.base import Network, cell_corners
from insulator_inspect.networks.narrowing import narrow

STRIDES = (8, 16, 32)
_CELLS_A_BOX = 4
"""The side of an untrained box, in cells of its level."""


def _head(width: int, classes: int) -> nn.Sequential:
    output = nn.Conv2d(width, 4 + classes, 1)
    assert output.bias is not None
    nn.init.normal_(output.weight, std=0.01)
    nn.init.zeros_(output.bias)
    nn.init.constant_(output.bias[4:], math.log(0.005))  # Nearly every cell is background.
    return nn.Sequential(
        Conv2dNormActivation(width, width, 3),
        Conv2dNormActivation(width, width, 5, groups=width),
        Conv2dNormActivation(width, width, 1),
        output,
    )


class Pyramid(Network):
    """Each cell of the finest `levels` levels gives a box (centre offset, log size) and a logit for each label."""

    def __init__(
        self,
        classes: int,
        backbone: str = "mobilenet",
        width: int = 64,
        levels: int = 3,
        pretrained: bool = False,
        narrowed: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__()
        self.backbone = BACKBONES[backbone](pretrained)
        self.laterals = nn.ModuleList(Conv2dNormActivation(channels, width, 1) for channels in self.backbone.channels)
        self.heads = nn.ModuleList(_head(width, classes) for _ in range(levels))
        narrow(self, narrowed)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        fused = [lateral(x) for lateral, x in zip(self.laterals, self.backbone(pictures), strict=True)]
        for level in reversed(range(len(fused) - 1)):
            fused[level] = fused[level] + interpolate(fused[level + 1], scale_factor=2.0)
        return [head(x) for head, x in zip(self.heads, fused, strict=False)]

    @staticmethod
    def cells(maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Every cell's centre in pixels (N x 2) and stride (N x 1)."""
        corners = [cell_corners(level) for level in maps]
        strides = torch.cat([torch.full_like(xy[:, :1], stride) for xy, stride in zip(corners, STRIDES, strict=False)])
        return (torch.cat(corners) + 0.5) * strides, strides

    @classmethod
    def boxes_and_logits(cls, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        # Cells stay the last axis until the end: runtimes split and join short rows very slowly.
        centres, strides = (column.transpose(0, 1) for column in cls.cells(maps))
        raw = torch.cat([level.flatten(2) for level in maps], 2)
        reach = raw[:, 2:4].clamp(-4, 4).exp() * (strides * _CELLS_A_BOX / 2)
        # Offsets count in the box's own size, so a hair-thin string and one that fills the frame are equally easy.
        centres = centres + raw[:, :2] * (reach.detach() + strides) / 2
        return torch.cat([centres - reach, centres + reach], 1).transpose(1, 2), raw[:, 4:].transpose(1, 2)

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        boxes, logits = self.boxes_and_logits(maps)
        return boxes, logits.sigmoid()
