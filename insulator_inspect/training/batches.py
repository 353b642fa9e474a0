"""Views gathered into tensors. A batch depends only on the seed and its step, so a resumed run sees the same ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from insulator_inspect.training.views import View

Sampler = Callable[[np.random.Generator], View]


class Targets(NamedTuple):
    """The fields of `View` for a batch, padded to the same number of boxes with the label -1."""

    boxes: Tensor
    labels: Tensor
    doubtful: Tensor
    known: Tensor


class Batches(Dataset[tuple[Tensor, Targets]]):
    def __init__(self, sampler: Sampler, size: int, seed: int) -> None:
        self._sampler, self._size, self._seed = sampler, size, seed

    def __getitem__(self, step: int) -> tuple[Tensor, Targets]:
        cv2.setNumThreads(0)  # The loaders are already one to a core.
        rng = np.random.default_rng([self._seed, step])
        views = [self._sampler(rng) for _ in range(self._size)]
        shape = (self._size, max(1, *(len(view.boxes) for view in views)))
        boxes, labels, doubtful = np.zeros((*shape, 4), np.float32), np.full(shape, -1), np.zeros(shape, bool)
        for row, view in enumerate(views):
            count = len(view.boxes)
            boxes[row, :count], labels[row, :count], doubtful[row, :count] = view.boxes, view.labels, view.doubtful
        known, pictures = np.stack([view.known for view in views]), np.stack([view.picture for view in views])
        return torch.from_numpy(pictures), Targets(*map(torch.from_numpy, (boxes, labels, doubtful, known)))
