"""MTI-YOLO: YOLO-tiny with residual blocks, fusion both ways, and spatial pyramid pooling before three heads."""

from __future__ import annotations

from torch import Tensor, nn

from insulator_inspect.networks.anchored import Anchored, Anchors
from insulator_inspect.networks.backbones import Backbone
from insulator_inspect.networks.blocks import SPP, Shortcut, cbl
from insulator_inspect.networks.necks import MultiScaleFusion
from insulator_inspect.networks.yolo_tiny import LastPool

PAPER_ANCHORS = ((78, 20), (71, 45), (122, 32), (63, 116), (154, 67), (250, 47), (267, 83), (159, 120), (279, 153))


def _res_block(channels: int) -> nn.Module:
    """A 3x3 halves the map and gives X; a 1x1 compresses it and a 3x3 expands it again, giving F(X)."""
    half = channels // 2
    return nn.Sequential(cbl(half, channels, 3, 2), Shortcut(cbl(channels, half), cbl(half, channels, 3)))


class MtiYolo(Anchored):
    """`width` scales every layer's channels; the paper's network has 1."""

    def __init__(self, classes: int, anchors: Anchors = PAPER_ANCHORS, width: float = 1.0) -> None:
        c = max(1, round(16 * width))
        fused = (8 * c, 16 * c, 32 * c)
        super().__init__(classes, anchors, strides=(8, 16, 32), channels=[2 * channels for channels in fused])
        stem = (cbl(3, c, 3), nn.MaxPool2d(2), cbl(c, 2 * c, 3), nn.MaxPool2d(2), cbl(2 * c, 4 * c, 3))
        stages = (
            nn.Sequential(*stem, _res_block(8 * c)),
            _res_block(16 * c),
            nn.Sequential(_res_block(32 * c), LastPool(), cbl(32 * c, 64 * c, 3)),
        )
        self.backbone = Backbone(stages, (8 * c, 16 * c, 64 * c))
        self.neck = MultiScaleFusion(self.backbone.channels, fused)
        self.heads = nn.ModuleList(nn.Sequential(SPP(), cbl(4 * channels, 2 * channels, 3)) for channels in fused)

    def features(self, pictures: Tensor) -> list[Tensor]:
        return [head(x) for head, x in zip(self.heads, self.neck(self.backbone(pictures)), strict=True)]
