"""A training run: a folder with a checkpoint for each network of a recipe."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from insulator_inspect.core.chains import GAP
from insulator_inspect.core.detections import STRING
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.detect import Detector
from insulator_inspect.detect.model import Model, Part
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.training.datasets import Photo, labels_of
from insulator_inspect.training.inheritance import inherit, inherit_trunk, load_parent, parent_part
from insulator_inspect.training.labelling import with_discs
from insulator_inspect.training.library import Library
from insulator_inspect.training.loop import Effort, fit, read_checkpoint
from insulator_inspect.training.mining import with_decoys
from insulator_inspect.training.plots import plot_losses
from insulator_inspect.training.pruning import prune
from insulator_inspect.training.recipes import Recipe
from insulator_inspect.training.rendered import rendered_photos
from insulator_inspect.training.stage import Stage

log = logging.getLogger(__name__)


def train(recipe: Recipe, photos: Sequence[Photo], folder: Path, effort: Effort, only: str | None = None) -> None:
    """Train each network of the recipe, or `only` one role, resuming what `folder` holds."""
    labels = labels_of(photos)
    for stage in recipe.stages:
        if stage.role != "reader" and not any(map(stage.learns, labels)):
            raise TrainingError(
                f"the recipe needs boxes of strings, labelled {STRING} or as --string-label says, and of defects; "
                f"the photos have {', '.join(labels) or 'none'}"
            )
    start = None if recipe.start == "scratch" else Model.open(recipe.start)
    if start and (set(labels) - {STRING}) & set(start.card.thresholds):
        # The photos use the model's names, so it must not forget the kinds of defect that they happen to lack.
        photos = [replace(photo, labelled=frozenset(filter(photo.knows, labels))) for photo in photos]
        labels = tuple(dict.fromkeys([*start.card.thresholds, *labels]))
    if GAP not in labels or (start and "reader" not in (*start.card.parts, only)):
        recipe = replace(recipe, stages=tuple(stage for stage in recipe.stages if stage.role != "reader"))
    stages = [stage for stage in recipe.stages if only in (None, stage.role)]
    if not stages:
        raise TrainingError(f"the recipe has no {only} network for photos with {', '.join(labels)}")
    if recipe.narrow:
        _check_narrowing(start, recipe.stages, labels)
        stages = [stage if stage.narrowed else replace(stage, steps=0) for stage in stages]
    trained = [stage.role for stage in stages if stage.steps]
    folder.mkdir(parents=True, exist_ok=True)
    log.info("%d photos with %s, on %s", len(photos), ", ".join(labels), effort.device)
    if "reader" in trained:
        teacher = start.path if start and "reader" in start.card.parts else "default"
        photos = with_discs(photos, Detector(teacher, device=str(effort.device)), folder / "discs.json")
    photos = [*photos, *rendered_photos(photos, folder / "rendered", recipe.rendered, effort.seed)]
    if not any(mark.chains for photo in photos for mark in photo.marks):
        # With no disc to learn from, it would only learn that there are none.
        stages = [replace(stage, steps=0) if stage.role == "reader" else stage for stage in stages]
    if start and {"look", "reader"} & set(trained):
        photos = with_decoys(photos, Detector(start.path, device=str(effort.device)), folder / "false-alarms.json")
    library, effort = Library(photos), replace(effort, seconds=effort.seconds / max(1, len(trained)))
    for stage in stages:
        _train_stage(recipe, stage, start, library, list(filter(stage.learns, labels)), folder, effort)


def _check_narrowing(start: Model | None, stages: Sequence[Stage], labels: Sequence[str]) -> None:
    if not any(stage.narrowed for stage in stages):
        raise TrainingError("only the default recipe's finder can be narrowed")
    if not start or any("narrowed" in parent_part(start, stage).options for stage in stages):
        raise TrainingError("--narrow needs a wide model as --start; `--start scratch` without it trains one")
    if unknown := set(labels) ^ set(start.card.thresholds):
        raise TrainingError(f"{start.path} and the photos must have the same labels, but only one has {min(unknown)}")


def _train_stage(
    recipe: Recipe, stage: Stage, start: Model | None, library: Library, labels: list[str], folder: Path, effort: Effort
) -> None:
    torch.manual_seed(effort.seed)
    options = {**stage.options, **stage.fit_options(library, stage.side)}
    parent = start and start.card.parts.get(stage.role)
    if narrowed := stage.narrowed if recipe.narrow else parent and parent.options.get("narrowed"):
        options["narrowed"] = dict(narrowed)
    part = Part(stage.architecture, options, labels)
    about = {"part": asdict(part), "sizes": dict(stage.sizes), "roles": [other.role for other in recipe.stages]}
    checkpoint = folder / f"{stage.role}.pt"
    resuming = checkpoint.exists()
    if resuming and read_checkpoint(checkpoint)["about"] != about:
        raise TrainingError(f"{folder} holds a run with another recipe or other labels; name a new folder")

    fresh = {"pretrained": True} if stage.pretrained and not (start or resuming) else {}
    network = ARCHITECTURES[part.architecture](len(labels), **options, **fresh)
    sampler, wide = stage.sampler(library, labels, stage.side), None
    if start and recipe.narrow and stage.narrowed:
        wide = load_parent(start, stage)
        if not resuming:
            prune(network, wide, stage, sampler, effort.seed)
    elif start and not parent and stage.role == "reader":
        if not resuming:
            inherit_trunk(network, start)
    elif start:
        if set(labels) <= set(start.card.thresholds):
            effort = replace(effort, rate=stage.tuning_rate)
        if not resuming:
            inherit(network, part, stage, start)
    history = fit(network, stage, sampler, effort, checkpoint, about, wide)
    if history.losses:
        plot_losses(history.losses, stage.role, folder / f"{stage.role}-loss.png")
