"""Fusion of a backbone's levels, top-down and then bottom-up. Levels are listed finest first."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from insulator_inspect.networks.blocks import C3, Convolution, cbl


def beside(coarse: Tensor, fine: Tensor) -> Tensor:
    """A coarse level, upsampled, concatenated with the next finer one."""
    return torch.cat([interpolate(coarse, scale_factor=2.0), fine], 1)


class PathAggregation(nn.Module):
    """YOLOv5's FPN and PAN. Each level leaves with the channels that it came with."""

    def __init__(self, channels: Sequence[int], convolution: Convolution) -> None:
        super().__init__()
        steps = list(pairwise(channels))
        self.narrow = nn.ModuleList(convolution(coarse, fine, 1, 1) for fine, coarse in steps)
        self.top_down = nn.ModuleList(C3(2 * fine, fine) for fine, _ in steps)
        self.shrink = nn.ModuleList(convolution(fine, fine, 3, 2) for fine, _ in steps)
        self.bottom_up = nn.ModuleList(C3(2 * fine, coarse) for fine, coarse in steps)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        x, narrowed = levels[-1], {}
        for step in reversed(range(len(self.narrow))):
            narrowed[step] = self.narrow[step](x)
            x = self.top_down[step](beside(narrowed[step], levels[step]))
        fused = [x]
        for step, (shrink, fuse) in enumerate(zip(self.shrink, self.bottom_up, strict=True)):
            fused.append(fuse(torch.cat([shrink(fused[-1]), narrowed[step]], 1)))
        return fused


class MultiScaleFusion(nn.Module):
    """MTI-YOLO's fusion, with the paper's names: large, medium and small feature maps (LF, MF, SF)."""

    def __init__(self, inputs: Sequence[int], outputs: Sequence[int]) -> None:
        super().__init__()
        large, medium, small = outputs
        self.laterals = nn.ModuleList(map(cbl, inputs, outputs))
        self.mf2, self.lf2 = cbl(small + medium, medium), cbl(medium + large, large)
        self.shrink_lf2, self.mf3 = cbl(large, medium, 3, 2), cbl(2 * medium, medium)
        self.shrink_mf3, self.sf2 = cbl(medium, small, 3, 2), cbl(2 * small, small)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        lf1, mf1, sf1 = (lateral(x) for lateral, x in zip(self.laterals, levels, strict=True))
        mf2 = self.mf2(beside(sf1, mf1))
        lf2 = self.lf2(beside(mf2, lf1))
        mf3 = self.mf3(torch.cat([self.shrink_lf2(lf2), mf2], 1))
        sf2 = self.sf2(torch.cat([self.shrink_mf3(mf3), sf1], 1))
        return [lf2, mf3, sf2]
