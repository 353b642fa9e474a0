"""How each paper trains its networks. docs/papers.md says what the papers leave open, and how it was read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.training.anchors import box_sizes, fit_anchors
from insulator_inspect.training.library import Library
from insulator_inspect.training.losses.neighbours import neighbours_loss
from insulator_inspect.training.losses.overlap import ciou, focal_eiou
from insulator_inspect.training.losses.squares import squares_loss
from insulator_inspect.training.paper_augmentations import Mosaics, Singles, add_noise, blur, jitter, remove_pixels
from insulator_inspect.training.stage import Stage, decay_groups


def _anchors(count: int) -> Callable[[Library, int], Mapping[str, Any]]:
    def fitted(library: Library, side: int) -> Mapping[str, Any]:
        long_sides = [max(library.levels(index)[0].shape[:2]) for index in range(len(library.photos))]
        return {"anchors": fit_anchors(box_sizes(library.photos, long_sides, side), count).int().tolist()}

    return fitted


def at_side(side: int) -> dict[str, Any]:
    """The fields of a stage that trains and flies at one size."""
    return {"side": side, "sizes": {"video_side": side, "still_sides": (side,)}}


def darknet_steps(progress: float) -> float:
    """A tenth after 25,000 of 38,000 steps and a hundredth after 32,000. The first 1,000 warm up."""
    step = progress * 38_000
    return min(1.0, (step + 10) / 1000) * 0.1 ** ((step >= 25_000) + (step >= 32_000))


def darknet(architecture: str, anchors: int) -> Stage:
    """The training of the MTI-YOLO paper, which is the same for each of its networks."""
    return Stage(
        "finder",
        architecture,
        batch=64,
        steps=38_000,
        sampler=Singles,
        loss=squares_loss,
        optimiser=lambda network: torch.optim.SGD(decay_groups(network, 5e-4), 0.001, momentum=0.9),
        schedule=darknet_steps,
        colour=lambda pictures: add_noise(jitter(pictures, hue=0.1, saturation=1.5, exposure=1.5)),
        fit_options=_anchors(anchors),
        **at_side(416),
    )


def yolov5s(**options: bool) -> Stage:
    """The training of the GhostNet-YOLOv5s paper, which is the same for each row of its ablation."""
    return Stage(
        "finder",
        "yolov5s",
        batch=16,
        steps=39_200,  # 200 epochs of its 3,137 training pictures.
        sampler=Mosaics,
        loss=partial(neighbours_loss, box_loss=ciou),
        optimiser=lambda network: torch.optim.SGD(decay_groups(network, 5e-4), 0.01, momentum=0.937),
        colour=lambda pictures: remove_pixels(blur(jitter(pictures, hue=0.03, saturation=1.7, exposure=1.4))),
        options=options,
        fit_options=_anchors(9),
        **at_side(640),
    )


def adjusted(stage: Stage, gamma: float | None = None, width: float | None = None) -> Stage:
    """With Focal-EIoU at `gamma` as its box loss, or with its channels scaled by `width`."""
    if gamma is not None:
        if stage.architecture != "yolov5s":
            raise TrainingError("gamma is a setting of ghostnet-yolov5s and the yolov5s recipes only")
        stage = replace(stage, loss=partial(neighbours_loss, box_loss=partial(focal_eiou, gamma=gamma)))
    if width is not None:
        if stage.architecture != "mti-yolo":
            raise TrainingError("width is a setting of the mti-yolo recipe only")
        stage = replace(stage, options={**stage.options, "width": width})
    return stage


def hurried(stage: Stage) -> Stage:
    """For a tenth of a paper's steps, in which its SGD would not get far: AdamW, mosaics, and a late, linear decay."""
    return replace(
        stage,
        batch=32,
        sampler=Mosaics,
        optimiser=lambda network: torch.optim.AdamW(
            decay_groups(network, 0.05), 2e-3 if stage.architecture == "yolov5s" else 1e-3, (0.9, 0.99), fused=True
        ),
        schedule=lambda progress: min(0.01 + progress / 0.05, 1.0, 0.01 + (1 - progress) / 0.6),
    )


_EVERY_LAYER_CHANGE = yolov5s(ghost=True, gsconv=True, p2=True)

PAPER_STAGES: dict[str, Stage] = {
    "yolo-tiny": darknet("yolo-tiny", anchors=6),
    "mti-yolo": darknet("mti-yolo", anchors=9),
    "yolov5s": yolov5s(),
    "yolov5s-ghost": yolov5s(ghost=True),
    "yolov5s-ghost-gsconv": yolov5s(ghost=True, gsconv=True),
    "yolov5s-ghost-gsconv-p2": _EVERY_LAYER_CHANGE,
    "ghostnet-yolov5s": adjusted(_EVERY_LAYER_CHANGE, gamma=0.5),
    "ghostnet-yolov5s-gamma3": adjusted(_EVERY_LAYER_CHANGE, gamma=3),
}
