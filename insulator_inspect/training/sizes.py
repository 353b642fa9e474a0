"""The size of every network that a recipe trains, counted as the papers count it."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch.utils.flop_counter import FlopCounterMode

from insulator_inspect.core.detections import STRING
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.networks.narrowing import narrow
from insulator_inspect.training.recipes import RECIPES
from insulator_inspect.training.stage import Stage

_LABELS = (STRING, "missing_disc", "broken", "flashover")


@dataclass(frozen=True)
class NetworkSize:
    side: int
    """Of the square picture that `gflops` is for."""
    parameters: int
    gflops: float
    """Of the convolutions, a multiply-add being two."""


def measure(stage: Stage, classes: int) -> NetworkSize:
    side = stage.sizes.get("video_side", stage.side)
    with torch.device("meta"):  # Shapes only: no weights are made and nothing is computed.
        network = ARCHITECTURES[stage.architecture](classes, **stage.options)
        narrow(network, stage.narrowed)
        network.eval()
        with FlopCounterMode(display=False) as counter:
            network(torch.zeros(1, 3, side, side))
    return NetworkSize(side, sum(p.numel() for p in network.parameters()), counter.get_total_flops() / 1e9)


def recipe_sizes() -> dict[str, NetworkSize]:
    """By recipe, and by role too where it has several networks. A paper's network is built for two labels."""
    sizes = {}
    for name, recipe in RECIPES.items():
        if len(recipe.stages) == 1:
            sizes[name] = measure(recipe.stages[0], 2)
        else:
            sizes |= {f"{name}-{s.role}": measure(s, sum(map(s.learns, _LABELS))) for s in recipe.stages}
    return sizes
