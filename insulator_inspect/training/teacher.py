"""Distillation: a narrow pyramid learns a wide one's features and answers, which say far more than the labels do."""

from __future__ import annotations

import itertools

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from insulator_inspect.networks.base import Network
from insulator_inspect.networks.pyramid import Pyramid
from insulator_inspect.training.losses.overlap import ciou

_FEATURE_WEIGHT, _SCORE_WEIGHT, _BOX_WEIGHT = 6.0, 3.0, 6.0


class Teacher:
    def __init__(self, wide: Network, pupil: Network) -> None:
        self._wide = wide.eval().requires_grad_(False)
        self._heads = list(zip(*(network.get_submodule("heads").children() for network in (pupil, wide)), strict=True))
        self._features: dict[nn.Module, Tensor] = {}
        """What each head of either network was last given."""
        for head in itertools.chain(*self._heads):
            head.register_forward_pre_hook(self._keep)

    def _keep(self, head: nn.Module, inputs: tuple[Tensor]) -> None:
        self._features[head] = inputs[0]

    def loss(self, pictures: Tensor, maps: list[Tensor]) -> Tensor:
        """How far the pupil, which has just made `maps` of these pictures, is from the teacher."""
        taught = self._wide(pictures)
        with torch.autocast(pictures.device.type, enabled=False):
            boxes, logits = Pyramid.boxes_and_logits([level.float() for level in maps])
            wanted_boxes, wanted_scores = self._wide.decode([level.float() for level in taught])
            weights = wanted_scores.amax(-1)
            scores = binary_cross_entropy_with_logits(logits, wanted_scores, reduction="sum")
            answers = _SCORE_WEIGHT * scores + _BOX_WEIGHT * (ciou(boxes, wanted_boxes)[0] * weights).sum()
            features = [
                mse_loss(self._features[mine].float(), wanted := self._features[theirs].float()) / wanted.var()
                for mine, theirs in self._heads
            ]
            return answers / weights.sum().clamp(min=1) + _FEATURE_WEIGHT * torch.stack(features).mean()
