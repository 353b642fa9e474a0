"""A network's size, counted as the papers count it."""

from __future__ import annotations

import torch
from torch.utils.flop_counter import FlopCounterMode

from insulator_inspect.networks.base import Network


def parameters(network: Network) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def gflops(network: Network, width: int, height: int) -> float:
    """Of the convolutions for one picture, a multiply-add being two."""
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network.eval()(torch.zeros(1, 3, height, width, device=next(network.parameters()).device))
    return counter.get_total_flops() / 1e9
