"""The building blocks of the papers' networks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d
from torchvision.ops import Conv2dNormActivation

Convolution = Callable[[int, int, int, int], nn.Module]
"""Makes a layer from its input channels, output channels, kernel and stride."""


def cbl(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    """Convolution, batch norm and leaky ReLU: the unit of YOLO-tiny and MTI-YOLO."""
    return Conv2dNormActivation(inputs, outputs, kernel, stride, activation_layer=partial(nn.LeakyReLU, 0.1))


def cbs(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, linear: bool = False
) -> nn.Module:
    """Convolution, batch norm and SiLU: the unit of YOLOv5."""
    activation = None if linear else nn.SiLU
    return Conv2dNormActivation(inputs, outputs, kernel, stride, groups=groups, activation_layer=activation)


class Shortcut(nn.Sequential):
    """H(X) = F(X) + X."""

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class SPP(nn.Module):
    """The input beside its 5, 9 and 13 wide max-pools: four times the channels."""

    def forward(self, x: Tensor) -> Tensor:
        # Pooling by 5 twice is pooling by 9, and three times by 13, at a quarter of the work.
        return torch.cat([x, *(x := max_pool2d(x, 5, 1, 2) for _ in range(3))], 1)


class C3(nn.Module):
    """A cross-stage block: half of the channels pass through `depth` bottlenecks, and half go round them."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcuts: bool = False) -> None:
        super().__init__()
        half, bottleneck = outputs // 2, Shortcut if shortcuts else nn.Sequential
        bottlenecks = (bottleneck(cbs(half, half), cbs(half, half, 3)) for _ in range(depth))
        self.through = nn.Sequential(cbs(inputs, half), *bottlenecks)
        self.around = cbs(inputs, half)
        self.join = cbs(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.join(torch.cat([self.through(x), self.around(x)], 1))


class GhostConv(nn.Module):
    """Half of the maps come from a convolution, and the other half from those by a cheap depthwise one."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, linear: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.primary = cbs(inputs, half, kernel, stride, linear=linear)
        self.cheap = cbs(half, half, 5, groups=half, linear=linear)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x := self.primary(x), self.cheap(x)], 1)


def ghost_bottleneck(channels: int) -> nn.Module:
    return Shortcut(GhostConv(channels, channels // 2), GhostConv(channels // 2, channels, linear=True))


class GSConv(GhostConv):
    """The same two halves, shuffled so that dense and depthwise maps alternate."""

    def forward(self, x: Tensor) -> Tensor:
        shuffled = torch.stack([x := self.primary(x), self.cheap(x)], 2).flatten(1, 2)
        # Stacking loses the layout in which the following convolutions are fastest.
        return shuffled.contiguous(memory_format=torch.channels_last)
