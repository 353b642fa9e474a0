"""How one network of a model is trained."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from insulator_inspect.networks.base import Network
from insulator_inspect.training.batches import Sampler
from insulator_inspect.training.library import Library


def decay_groups(network: Network, weight_decay: float) -> list[dict[str, Any]]:
    """Optimiser groups that decay kernels, and leave biases and norms alone."""
    kernels = [parameter for parameter in network.parameters() if parameter.ndim > 1]
    others = [parameter for parameter in network.parameters() if parameter.ndim <= 1]
    return [{"params": kernels, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0.0}]


def warm_cosine(progress: float) -> float:
    return min(1.0, 0.01 + progress / 0.03) * (0.01 + 0.99 * (1 + math.cos(math.pi * progress)) / 2)


@dataclass(frozen=True)
class Stage:
    role: str
    """`finder` sees whole pictures; `look` and `reader` see the strings that it finds."""
    architecture: str
    side: int
    """Of the training pictures, which are square but for the reader's."""
    batch: int
    steps: int
    sampler: Callable[[Library, Sequence[str], int], Sampler]
    loss: Callable[[Network, list[Tensor], Any], Tensor]
    """Takes the network, its maps and the batch's targets."""
    optimiser: Callable[[Network], torch.optim.Optimizer]
    schedule: Callable[[float], float] = warm_cosine
    """The share of the learning rate, at a progress from 0 to 1."""
    tuning_rate: float = 1.0
    """Scales the learning rate when the network starts from a model that knows all its labels."""
    colour: Callable[[Tensor], Tensor] = lambda pictures: pictures
    options: Mapping[str, Any] = field(default_factory=dict)
    """The architecture's arguments."""
    narrowed: Mapping[str, int] = field(default_factory=dict)
    """How many channels some of its convolutions keep under `--narrow`. With none, it stays as it is."""
    fit_options: Callable[[Library, int], Mapping[str, Any]] = lambda library, side: {}
    """Arguments that depend on the data, such as anchors."""
    cpu_side: int | None = None
    """Smaller pictures for a CPU, which learns more from many small ones."""
    pretrained: bool = False
    """The architecture can start from ImageNet weights."""
    learns: Callable[[str], bool] = lambda label: True
    sizes: Mapping[str, Any] = field(default_factory=dict)
    """Input sizes in flight, as fields of the model's card."""
