"""`insulator-inspect train`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from insulator_inspect.cli.flags import add_dataset, dataset_from, positive
from insulator_inspect.detect.runtimes.pytorch import torch_device
from insulator_inspect.training.loop import Effort
from insulator_inspect.training.paper_recipes import adjusted
from insulator_inspect.training.recipes import RECIPES
from insulator_inspect.training.run import train

_CPU_BATCH = 16
_CPU_RENDERED = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("--out", type=Path, required=True, help="The run's folder; an existing run is resumed")
    parser.add_argument("--recipe", choices=RECIPES, default="default")
    parser.add_argument("--gamma", type=positive(float), help="Of Focal-EIoU, for ghostnet-yolov5s (default: 0.5)")
    parser.add_argument("--width", type=positive(float), help="Scale the channels of mti-yolo (default: 1)")
    parser.add_argument("--start", metavar="MODEL", help="The model to fine-tune, or `scratch` (default: the recipe's)")
    parser.add_argument("--narrow", action="store_true", help="Make the finder of a wide --start model faster")
    parser.add_argument("--minutes", type=positive(float), help="Finish the schedule within this much training time")
    parser.add_argument("--steps", type=positive(int), help="Steps for each network (default: the recipe's)")
    parser.add_argument("--batch", type=positive(int), help=f"Pictures a step (default: {_CPU_BATCH} on a CPU)")
    parser.add_argument("--rendered", type=int, help=f"Simulator pictures to add (default: {_CPU_RENDERED} on a CPU)")
    parser.add_argument("--only", choices=("finder", "look", "reader"), help="Train one network of the recipe")
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda[:N]")
    parser.add_argument("--workers", type=int, help="Processes that prepare pictures (default: one a core, less one)")
    parser.add_argument("--seed", type=int, default=0)


def run(options: argparse.Namespace) -> None:
    recipe, device = RECIPES[options.recipe], torch_device(options.device)
    on_cpu = device.type == "cpu"
    stages = tuple(
        replace(
            adjusted(stage, options.gamma, options.width),
            side=(on_cpu and stage.cpu_side) or stage.side,
            steps=options.steps or stage.steps,
            batch=options.batch or (min(stage.batch, _CPU_BATCH) if on_cpu else stage.batch),
        )
        for stage in recipe.stages
    )
    rendered = min(recipe.rendered, _CPU_RENDERED) if on_cpu else recipe.rendered
    recipe = replace(
        recipe,
        stages=stages,
        start=options.start or recipe.start,
        narrow=options.narrow,
        rendered=rendered if options.rendered is None else max(0, options.rendered),
    )
    effort = Effort(device, abs(options.seed), 60 * (options.minutes or float("inf")))
    if options.workers is not None:
        effort = replace(effort, workers=max(0, options.workers))
    train(recipe, dataset_from(options, "train"), options.out, effort, options.only)
    print(f"Trained. Next: insulator-inspect export {options.out} --val VAL --out MODEL.onnx")
