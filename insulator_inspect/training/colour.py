"""Other light, glazes, lenses and sensors, applied to a whole batch on the training device."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d


def recolour(pictures: Tensor, hue_rad: Tensor, saturation: Tensor) -> Tensor:
    grey, sideways = pictures.mean(1, keepdim=True), (pictures.roll(1, 1) - pictures.roll(-1, 1)) / math.sqrt(3)
    return grey + (pictures - grey) * (hue_rad.cos() * saturation) + sideways * (hue_rad.sin() * saturation)


def vary_colour(pictures: Tensor) -> Tensor:
    """B x 3 x H x W, from 0 to 1, in and out."""
    count, device = len(pictures), pictures.device

    def spread(reach: float, chance: float = 1.0, channels: int = 1) -> Tensor:
        drawn = torch.rand(count, 1, 1, 1, device=device) < chance
        return (torch.rand(count, channels, 1, 1, device=device) * 2 - 1) * reach * drawn

    # Hue turns about the grey axis: usually a little, and now and then to any colour of glass or glaze.
    hue = spread(0.25) + spread(math.pi, 0.2)
    saturation = spread(0.6).exp() * (spread(1, 0.04) == 0)
    varied = recolour(pictures, hue, saturation)

    softness = spread(1, 0.4)  # Below zero, it sharpens.
    varied = varied.lerp(avg_pool2d(varied, 3, 1, 1, count_include_pad=False), softness)
    haze = spread(0.45, 0.3).abs()
    gain = (spread(0.3) + spread(0.4, 0.1) + spread(0.06, channels=3)).exp() * (1 - haze)
    varied = varied.clamp(0, 1) ** spread(0.4).exp() * gain + haze * (0.65 + spread(0.3))
    return (varied + torch.randn_like(varied) * spread(0.04, 0.3)).clamp(0, 1)
