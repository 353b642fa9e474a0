"""ImageNet backbones, cut short to what a light detector needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn


class Backbone(nn.Module):
    """Gives features at strides 8, 16 and so on, one from each stage."""

    def __init__(self, stages: Sequence[nn.Module], channels: Sequence[int]) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.channels = tuple(channels)

    def forward(self, x: Tensor) -> list[Tensor]:
        return [x := stage(x) for stage in self.stages]


def _imagenet(name: str, pretrained: bool) -> nn.ModuleDict:
    model: Any = timm.create_model(name, pretrained=pretrained)
    # The stem is turned to take BGR from 0 to 1, so that flying needs no channel swap and no normalisation.
    stem, norm = model.get_submodule(model.pretrained_cfg["first_conv"]), model.bn1
    mean, std = (torch.tensor(model.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    norm.running_mean += (stem.weight.data * mean / std).sum((1, 2, 3))
    stem.weight.data = (stem.weight.data / std).flip(1)
    return nn.ModuleDict(dict(model.named_children()))


def mobilenet(pretrained: bool) -> Backbone:
    """MobileNetV4-conv-small to stride 32."""
    parts = _imagenet("mobilenetv4_conv_small.e2400_r224_in1k", pretrained)
    blocks = list(parts["blocks"].children())
    return Backbone([nn.Sequential(parts["conv_stem"], parts["bn1"], *blocks[:2]), *blocks[2:4]], (64, 96, 128))


def resnet(pretrained: bool) -> Backbone:
    """ResNet-18 to its first block at stride 16."""
    parts = _imagenet("resnet18.a1_in1k", pretrained)
    early = nn.Sequential(*(parts[name] for name in ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2")))
    return Backbone([early, next(parts["layer3"].children())], (128, 256))


BACKBONES: dict[str, Callable[[bool], Backbone]] = {"mobilenet": mobilenet, "resnet": resnet}
