"""The papers' augmentations. They act on training pictures as these are drawn, so always after the split."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn.functional import interpolate
from torchvision.transforms.v2 import GaussianBlur

from insulator_inspect.training.colour import recolour
from insulator_inspect.training.samplers import Scenes

_HOLE_PX = 4
_GAUSSIAN = GaussianBlur(5, sigma=(0.5, 1.5))


class Mosaics(Scenes):
    """Photos flipped, rotated, and near the one scale at which they are searched; half are four to a picture."""

    zooms, pane_zooms = (0.65, 1.6), (1.0, 2.0)
    turns_rad = (0, 0, 0, 0.15, 0.15, 0.15)  # Beside the right angles. A box says little of a string turned further.


class Singles(Mosaics):
    alone = 1.0


def _uniform(pictures: Tensor, low: float, high: float, chance: float = 1.0) -> Tensor:
    """A number for each picture, which is 0 except by `chance`."""
    values, draws = torch.rand(2, len(pictures), 1, 1, 1, device=pictures.device)
    return (low + (high - low) * values) * (draws < chance)


def jitter(pictures: Tensor, hue: float, saturation: float, exposure: float) -> Tensor:
    """Hue moves by up to that share of a turn; saturation and exposure are multiplied or divided by up to theirs."""
    angle = _uniform(pictures, -1, 1) * (2 * math.pi * hue)
    vividness, gain = (factor ** _uniform(pictures, -1, 1) for factor in (saturation, exposure))
    return (recolour(pictures, angle, vividness) * gain).clamp(0, 1)


def add_noise(pictures: Tensor) -> Tensor:
    return (pictures + torch.randn_like(pictures) * _uniform(pictures, 0, 0.05, chance=0.3)).clamp(0, 1)


def blur(pictures: Tensor) -> Tensor:
    """A fifth of the pictures. They come in random order, so the last will do."""
    sharp = len(pictures) - len(pictures) // 5
    return torch.cat([pictures[:sharp], _GAUSSIAN(pictures[sharp:])]) if sharp < len(pictures) else pictures


def remove_pixels(pictures: Tensor) -> Tensor:
    """Up to a twentieth of the picture turns black in small squares, on a fifth of the pictures."""
    count, _, height, width = pictures.shape
    draws = torch.rand(count, 1, height // _HOLE_PX, width // _HOLE_PX, device=pictures.device)
    return pictures * interpolate((draws >= _uniform(pictures, 0, 0.05, chance=0.2)).float(), (height, width))
