"""Other light, glazes, lenses and sensors, applied to a whole batch on the training device."""

from __future__ import annotations

import math

import torch
from torch import Tensor


def recolour(pictures: Tensor, hue_rad: Tensor, saturation: Tensor) -> Tensor:
    """Turn each picture's colours about the grey axis, and scale their distance from it."""
    same = torch.eye(3, device=pictures.device)
    sideways = (same.roll(1, 0) - same.roll(-1, 0)) / math.sqrt(3)
    mix = 1 / 3 + ((same - 1 / 3) * hue_rad.cos() + sideways * hue_rad.sin()) * saturation
    return (mix[:, 0] @ pictures.flatten(2)).view(pictures.shape)


def vary_colour(pictures: Tensor) -> Tensor:
    """B x 3 x H x W, from 0 to 1, in and out."""
    count, device = len(pictures), pictures.device

    def spread(reach: float, chance: float = 1.0, channels: int = 1) -> Tensor:
        drawn = torch.rand(count, 1, 1, 1, device=device) < chance
        return (torch.rand(count, channels, 1, 1, device=device) * 2 - 1) * reach * drawn

    # Hue usually turns a little, and now and then to any colour of glass or glaze.
    hue = spread(0.25) + spread(math.pi, 0.2)
    saturation = spread(0.6).exp() * (spread(1, 0.04) == 0)
    varied = recolour(pictures, hue, saturation)

    softness = spread(1, 0.4)  # Below zero, it sharpens.
    varied[..., 1:-1].lerp_((varied[..., 2:] + varied[..., :-2]).mul_(0.5), softness * 0.6)
    varied[..., 1:-1, :].lerp_((varied[..., 2:, :] + varied[..., :-2, :]).mul_(0.5), softness * 0.6)
    haze = spread(0.45, 0.3).abs()
    # A camera that meters dark ground burns pale glass out, and one that meters the sky leaves a silhouette.
    gain = (spread(0.3) + spread(0.8, 0.25) + spread(0.06, channels=3)).exp() * (1 - haze)
    varied.clamp_(0, 1).lerp_(varied.square(), spread(0.6))  # A tone curve, cheaper than a gamma.
    varied.mul_(gain).add_(haze * (0.65 + spread(0.3)))
    return varied.addcmul_(torch.randn_like(varied[0]), spread(0.04, 0.3)).clamp_(0, 1)
