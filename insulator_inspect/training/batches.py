"""Views gathered into tensors. A batch depends only on the seed and its step, so a resumed run sees the same ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from insulator_inspect.training.lessons import Lesson
from insulator_inspect.training.views import View

Sampler = Callable[[np.random.Generator], View] | Callable[[np.random.Generator], Lesson]


class Targets(NamedTuple):
    """The fields of `View` for a batch, padded to the same number of boxes with the label -1."""

    boxes: Tensor
    labels: Tensor
    doubtful: Tensor
    known: Tensor


class Maps(NamedTuple):
    """The fields of `Lesson` for a batch."""

    wanted: Tensor
    weights: Tensor


class Batches(Dataset[tuple[Tensor, Targets | Maps]]):
    def __init__(self, sampler: Sampler, size: int, seed: int) -> None:
        self._sampler, self._size, self._seed = sampler, size, seed

    def __getitem__(self, step: int) -> tuple[Tensor, Targets | Maps]:
        cv2.setNumThreads(0)  # The loaders are already one to a core.
        rng = np.random.default_rng([self._seed, step])
        views: list[Any] = [self._sampler(rng) for _ in range(self._size)]
        if isinstance(views[0], Lesson):
            stacked, *maps = (torch.from_numpy(np.stack(field)) for field in zip(*views, strict=True))
            return stacked, Maps(*maps)
        shape = (self._size, max(1, *(len(view.boxes) for view in views)))
        boxes, labels, doubtful = np.zeros((*shape, 4), np.float32), np.full(shape, -1), np.zeros(shape, bool)
        for row, view in enumerate(views):
            count = len(view.boxes)
            boxes[row, :count], labels[row, :count], doubtful[row, :count] = view.boxes, view.labels, view.doubtful
        known, pictures = np.stack([view.known for view in views]), np.stack([view.picture for view in views])
        return torch.from_numpy(pictures), Targets(*map(torch.from_numpy, (boxes, labels, doubtful, known)))
