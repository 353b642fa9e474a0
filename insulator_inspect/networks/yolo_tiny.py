"""YOLO-tiny, the baseline of MTI-YOLO: seven convolutions, six max-pools and two heads."""

from __future__ import annotations

from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from insulator_inspect.networks.anchored import Anchored, Anchors
from insulator_inspect.networks.blocks import cbl
from insulator_inspect.networks.necks import beside

PAPER_ANCHORS = ((85, 21), (94, 43), (228, 47), (127, 99), (258, 81), (260, 147))


class LastPool(nn.Module):
    """The 2x2 max-pool of stride 1 that keeps the coarsest level's size."""

    def forward(self, x: Tensor) -> Tensor:
        return max_pool2d(x, 2, 1, 1)[..., 1:, 1:]


class YoloTiny(Anchored):
    def __init__(self, classes: int, anchors: Anchors = PAPER_ANCHORS) -> None:
        super().__init__(classes, anchors, strides=(16, 32), channels=(256, 512))
        pooled = (layer for width in (16, 32, 64, 128) for layer in (nn.MaxPool2d(2), cbl(width, 2 * width, 3)))
        self.early = nn.Sequential(cbl(3, 16, 3), *pooled)
        self.late = nn.Sequential(nn.MaxPool2d(2), cbl(256, 512, 3), LastPool(), cbl(512, 1024, 3), cbl(1024, 256))
        self.narrow = cbl(256, 128)
        self.fine_head, self.coarse_head = cbl(128 + 256, 256, 3), cbl(256, 512, 3)

    def features(self, pictures: Tensor) -> list[Tensor]:
        coarse = self.late(fine := self.early(pictures))
        return [self.fine_head(beside(self.narrow(coarse), fine)), self.coarse_head(coarse)]
