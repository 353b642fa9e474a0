from dataclasses import replace

import numpy as np
import torch
from torch import nn

from insulator_inspect.networks.narrowing import narrow
from insulator_inspect.training.pruning import most_useful, prune
from insulator_inspect.training.recipes import RECIPES
from insulator_inspect.training.views import View


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.norm = nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8)
        self.depthwise, self.mix, self.out = nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.Conv2d(8, 8, 1), nn.Conv2d(8, 2, 1)

    def forward(self, pictures):
        x = self.norm(self.stem(pictures)).relu()
        return [self.out(x + self.mix(self.depthwise(x)))]


def noise(rng):
    return View(rng.integers(0, 256, (32, 32, 3), np.uint8), np.zeros((0, 4)), np.zeros(0), np.zeros(0), np.ones(1))


def test_channels_that_only_repeat_others_are_cut_without_changing_the_answer():
    torch.manual_seed(0)
    wide, slim = Residual(), Residual()
    for tensor in (*wide.stem.parameters(), *wide.depthwise.parameters(), *wide.mix.parameters()):
        tensor.data[1::2] = tensor.data[::2]
    wide.stem.bias.data.abs_()
    narrow(slim, {"stem": 4, "mix": 4})
    stage = replace(RECIPES["default"].stages[0], side=32, batch=2, loss=lambda _, maps, __: maps[0].square().sum())
    prune(slim, wide, stage, noise, seed=0)
    pictures = torch.rand(2, 3, 32, 32)
    assert slim.depthwise.weight.shape == (4, 1, 3, 3)
    torch.testing.assert_close(slim(pictures), wide(pictures), atol=2e-3, rtol=0)


def test_a_faint_channel_that_the_loss_feels_beats_a_strong_one_that_it_does_not():
    torch.manual_seed(0)
    values = torch.randn(4, 3, 8, 8) * torch.tensor([10, 1, 1]).view(3, 1, 1)
    slopes = torch.randn(4, 3, 8, 8) * torch.tensor([0, 0.1, 1]).view(3, 1, 1)
    assert most_useful([(values, slopes)], 1).tolist() == [2]
