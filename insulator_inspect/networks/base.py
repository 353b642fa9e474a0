"""What training, export and the PyTorch runtime expect of every architecture."""

from __future__ import annotations

import torch
from torch import Tensor, nn


class Network(nn.Module):
    """`forward` takes B x 3 x H x W pictures (BGR, 0 to 1, sides a multiple of 32) and gives a raw map a level."""

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (B x N x 4, corners in input pixels) and scores (B x N x labels, 0 to 1)."""
        raise NotImplementedError


def cell_corners(level: Tensor) -> Tensor:
    """The x, y index of every cell of a B x C x H x W map, row by row: HW x 2."""
    rows, columns = (torch.arange(side, device=level.device, dtype=torch.float32) for side in level.shape[-2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).flatten(0, 1)


def to_input(pictures: Tensor) -> Tensor:
    """From B x H x W x 3 bytes, as OpenCV holds them, to what `Network.forward` takes."""
    return pictures.float().permute(0, 3, 1, 2) * (1 / 255)


class Deployed(nn.Module):
    """A network as it flies: bytes in, boxes and scores out."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.network(to_input(picture).to(next(self.parameters()).dtype))
        return self.network.decode([level.float() for level in maps])
