"""The models that `train` can make."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from insulator_inspect.core.chains import GAP
from insulator_inspect.core.detections import STRING
from insulator_inspect.networks.base import Network
from insulator_inspect.training.colour import vary_colour
from insulator_inspect.training.losses.aligned import aligned_loss
from insulator_inspect.training.losses.heat import heat_loss
from insulator_inspect.training.paper_recipes import PAPER_STAGES
from insulator_inspect.training.samplers import LOOK_CANVASES, CloseUps, Scenes
from insulator_inspect.training.stage import Stage, decay_groups
from insulator_inspect.training.strip_sampler import Strips


@dataclass(frozen=True)
class Recipe:
    stages: tuple[Stage, ...]
    rendered: int = 0
    """How many pictures the simulator adds."""
    start: str = "scratch"
    """The model that is fine-tuned unless the user names another."""
    narrow: bool = False
    """Cut the start model's networks down to their `narrowed` widths, and let them teach what is left."""


def _adamw(network: Network) -> torch.optim.Optimizer:
    return torch.optim.AdamW(decay_groups(network, 0.05), 1e-3, fused=True)


def _backbone(width: int, *layers: str) -> dict[str, int]:
    return {f"backbone.stages.{layer}": width for layer in layers}


# Multiples of 16 fill a CPU's vector registers. What a block adds to costs far more accuracy than its inside.
_NARROW_FINDER = {
    **_backbone(16, "0.0"),
    **_backbone(64, "0.3.0.conv", *(f"1.{block}.pw_exp.conv" for block in range(1, 6))),
    **_backbone(96, "1.0.pw_exp.conv"),
    **_backbone(192, "2.0.pw_exp.conv"),
    **_backbone(128, *(f"2.{block}.pw_exp.conv" for block in range(1, 6))),
    **{f"heads.{level}.0.0": 32 for level in range(3)},
}

_FINDER = Stage(
    "finder",
    "pyramid",
    side=480,
    cpu_side=320,
    batch=64,
    steps=12_000,
    sampler=Scenes,
    loss=aligned_loss,
    optimiser=_adamw,
    tuning_rate=0.3,
    colour=vary_colour,
    narrowed=_NARROW_FINDER,
    pretrained=True,
    learns=lambda label: label == STRING,
    sizes={"video_side": 512, "still_sides": (480, 960, 1920)},
)
_LOOK = Stage(
    "look",
    "pyramid",
    side=224,
    cpu_side=160,
    batch=128,
    steps=12_000,
    sampler=CloseUps,
    loss=aligned_loss,
    optimiser=_adamw,
    tuning_rate=0.3,
    colour=vary_colour,
    options={"backbone": "resnet", "levels": 1},
    pretrained=True,
    learns=lambda label: label != STRING,
    sizes={"look_canvases": LOOK_CANVASES, "look_scales": (0.7, 1.0, 1.4)},
)
_READER = Stage(
    "reader",
    "disc-reader",
    side=160,
    batch=128,
    steps=12_000,
    sampler=Strips,
    loss=heat_loss,
    optimiser=_adamw,
    tuning_rate=0.3,
    colour=vary_colour,
    pretrained=True,
    learns=lambda label: label == GAP,
)

RECIPES: dict[str, Recipe] = {"default": Recipe((_FINDER, _LOOK, _READER), rendered=8000, start="default")}
RECIPES |= {name: Recipe((stage,)) for name, stage in PAPER_STAGES.items()}
