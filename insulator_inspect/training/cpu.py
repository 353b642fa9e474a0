"""Measures that nearly double a CPU's training speed."""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor, nn

from insulator_inspect.networks.backbones import Backbone


def has_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


def economise(network: nn.Module, freeze: bool) -> None:
    for module in network.modules():
        if freeze and isinstance(module, Backbone):
            # The first layers are the dearest to train, and their pretrained edges and colours serve as they are.
            nn.Sequential(*list(module.stages[0].children())[:-1]).requires_grad_(False)
        elif isinstance(module, nn.Conv2d) and module.groups > 1:
            module.forward = partial(_in_float32, module)  # type: ignore[method-assign]


def _in_float32(convolution: nn.Conv2d, x: Tensor) -> Tensor:
    """A depthwise convolution's gradient has no fast bfloat16 kernel."""
    with torch.autocast("cpu", enabled=False):
        return nn.Conv2d.forward(convolution, x.float()).to(x.dtype)
