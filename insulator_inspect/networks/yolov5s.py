"""YOLOv5s, and the three changes to its layers that make it GhostNet-YOLOv5s."""

from __future__ import annotations

from torch import Tensor, nn

from insulator_inspect.networks.anchored import Anchored, Anchors
from insulator_inspect.networks.backbones import Backbone
from insulator_inspect.networks.blocks import C3, SPP, GhostConv, GSConv, cbs, ghost_bottleneck
from insulator_inspect.networks.necks import PathAggregation

_CHANNELS = (64, 128, 256, 512)
"""At strides 4 to 32: the levels P2 to P5."""
_DEPTHS = (1, 2, 3, 1)
_SQUARE_ANCHORS = tuple((side, side) for side in (12, 18, 28, 42, 64, 96, 144, 216, 324))
"""For a network that is only measured. Training fits anchors to the data."""


def _stage(channels: int, depth: int, ghost: bool) -> nn.Sequential:
    if ghost:
        bottlenecks = (ghost_bottleneck(channels) for _ in range(depth))
        return nn.Sequential(GhostConv(channels // 2, channels, 3, 2), *bottlenecks)
    return nn.Sequential(cbs(channels // 2, channels, 3, 2), C3(channels, channels, depth, shortcuts=True))


class YoloV5s(Anchored):
    """`ghost` rebuilds the backbone, `gsconv` the neck's convolutions, and `p2` fuses the 160x160 level too."""

    def __init__(
        self,
        classes: int,
        anchors: Anchors = _SQUARE_ANCHORS,
        ghost: bool = False,
        gsconv: bool = False,
        p2: bool = False,
    ) -> None:
        super().__init__(classes, anchors, strides=(8, 16, 32), channels=_CHANNELS[1:])
        stages = [_stage(channels, depth, ghost) for channels, depth in zip(_CHANNELS, _DEPTHS, strict=True)]
        stages[0].insert(0, cbs(3, 32, 6, 2))
        stages[-1].append(nn.Sequential(cbs(512, 256), SPP(), cbs(4 * 256, 512)))
        self.backbone = Backbone(stages, _CHANNELS)
        self._finest = 0 if p2 else 1
        self.neck = PathAggregation(_CHANNELS[self._finest :], GSConv if gsconv else cbs)

    def features(self, pictures: Tensor) -> list[Tensor]:
        return self.neck(self.backbone(pictures)[self._finest :])[-3:]  # P2 gets no head.

    def offsets_and_scales(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        """A centre may lie half a cell outside its own, and a box is at most four anchors wide."""
        doubled = 2 * raw[..., :4].sigmoid()
        return doubled[..., :2] - 0.5, doubled[..., 2:] ** 2
