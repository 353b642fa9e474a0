"""An architecture with fewer channels in some of its layers."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

Layer = nn.Conv2d | nn.BatchNorm2d


def layers(network: nn.Module) -> dict[str, Layer]:
    return {name: module for name, module in network.named_modules() if isinstance(module, Layer)}


def is_dense(layer: nn.Module) -> bool:
    """Only these mix channels, and so only these can change their number."""
    return isinstance(layer, nn.Conv2d) and layer.groups == 1


def narrow(network: nn.Module, widths: Mapping[str, int] | None) -> None:
    """Give the named convolutions that many outputs. A picture is passed through, and each layer fits what arrives."""
    if not widths:
        return
    with torch.no_grad(), ExitStack() as hooks:
        for name, layer in layers(network).items():
            hooks.enter_context(layer.register_forward_pre_hook(partial(_resize, widths.get(name))))
        network.eval()(torch.zeros(1, 3, 32, 32))
    network.train()


def _resize(width: int | None, layer: Layer, inputs: tuple[Tensor]) -> None:
    arriving = outputs = inputs[0].shape[1]
    if isinstance(layer, nn.BatchNorm2d):
        layer.num_features = arriving
    elif is_dense(layer):
        outputs = width or layer.out_channels
        layer.in_channels, layer.out_channels = arriving, outputs
        layer.weight.data = layer.weight.data[:, :arriving]
    else:
        layer.in_channels = layer.out_channels = layer.groups = arriving
    for tensor in (*layer.parameters(), *layer.buffers()):
        if tensor.ndim:
            tensor.data = tensor.data[:outputs].clone()
