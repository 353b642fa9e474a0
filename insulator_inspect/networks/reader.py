"""The disc reader: centre heat maps at stride 4, as in CenterNet, with the string's geometry beside them."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torchvision.ops import Conv2dNormActivation

from insulator_inspect.core.cells import MEASURES, SCORES, STRIDE, USUAL_DIAMETER_PX
from insulator_inspect.networks.backbones import resnet
from insulator_inspect.networks.base import Network, cell_corners


class DiscReader(Network):
    """Its trunk is the close look's, so that it can start from one. `classes` is always 1: the gap."""

    def __init__(self, classes: int, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = resnet(pretrained)
        self.laterals = nn.ModuleList(Conv2dNormActivation(channels, 64, 1) for channels in self.backbone.channels)
        self.context = Conv2dNormActivation(64, 64, 3)
        # Reaches two or three discs each way along a straightened string, so that a cap is judged beside its fellows.
        self.along = Conv2dNormActivation(64, 64, (1, 9))
        self.coarse, self.fine = Conv2dNormActivation(64, 32, 1), Conv2dNormActivation(64, 32, 1)
        self.mix, self.output = Conv2dNormActivation(32, 32, 3), nn.Conv2d(32, len(MEASURES) + len(SCORES), 1)
        assert self.output.bias is not None
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)
        nn.init.constant_(self.output.bias[len(MEASURES) :], -2.5)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        *early, middle = self.backbone.stages[0].children()
        for layer in early:
            pictures = layer(pictures)
        eighth = middle(pictures)
        sixteenth = self.laterals[1](self.backbone.stages[1](eighth))
        x = self.context(self.laterals[0](eighth) + interpolate(sixteenth, scale_factor=2.0))
        x = interpolate(self.coarse(x + self.along(x)), scale_factor=2.0) + self.fine(pictures)
        return [self.output(self.mix(x))]

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Each cell's `MEASURES` and `SCORES`."""
        raw, centres = maps[0].flatten(2), (cell_corners(maps[0]).transpose(0, 1) + 0.5) * STRIDE
        lengths = (raw[:, 2:4].clamp(-4, 4) + math.log(USUAL_DIAMETER_PX)).exp()
        measures = torch.cat([centres + raw[:, :2] * STRIDE, lengths, raw[:, 4:6]], 1)
        return measures.transpose(1, 2), raw[:, len(MEASURES) :].sigmoid().transpose(1, 2)
