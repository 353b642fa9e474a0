"""A training run: a folder with a checkpoint for each network of a recipe."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from insulator_inspect.core.detections import STRING
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.detect import Detector
from insulator_inspect.detect.model import Model, Part
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.networks.base import Network
from insulator_inspect.networks.weights import load_network
from insulator_inspect.training.datasets import Photo, labels_of
from insulator_inspect.training.library import Library
from insulator_inspect.training.loop import Effort, fit, read_checkpoint
from insulator_inspect.training.mining import with_decoys
from insulator_inspect.training.plots import plot_losses
from insulator_inspect.training.recipes import Recipe
from insulator_inspect.training.rendered import rendered_photos
from insulator_inspect.training.stage import Stage

log = logging.getLogger(__name__)


def train(recipe: Recipe, photos: Sequence[Photo], folder: Path, effort: Effort, only: str | None = None) -> None:
    """Train each network of the recipe, or `only` one role, resuming what `folder` holds."""
    labels = labels_of(photos)
    for stage in recipe.stages:
        if not any(map(stage.learns, labels)):
            raise TrainingError(
                f"the recipe needs boxes of strings, labelled {STRING} or as --string-label says, and of defects; "
                f"the photos have {', '.join(labels) or 'none'}"
            )
    stages = [stage for stage in recipe.stages if only in (None, stage.role)]
    if not stages:
        raise TrainingError(f"the recipe has no {only} network")
    start = None if recipe.start == "scratch" else Model.open(recipe.start)
    if start and (set(labels) - {STRING}) & set(start.card.thresholds):
        # The photos use the model's names, so it must not forget the kinds of defect that they happen to lack.
        photos = [replace(photo, labelled=frozenset(filter(photo.knows, labels))) for photo in photos]
        labels = tuple(dict.fromkeys([*start.card.thresholds, *labels]))
    folder.mkdir(parents=True, exist_ok=True)
    log.info("%d photos with %s, on %s", len(photos), ", ".join(labels), effort.device)
    photos = [*photos, *rendered_photos(photos, folder / "rendered", recipe.rendered, effort.seed)]
    if start and any(stage.role == "look" for stage in stages):
        photos = with_decoys(photos, Detector(start.path, device=str(effort.device)))
    library = Library(photos)

    for stage in stages:
        torch.manual_seed(effort.seed)
        options = {**stage.options, **stage.fit_options(library, stage.side)}
        part = Part(stage.architecture, options, list(filter(stage.learns, labels)))
        about = {"part": asdict(part), "sizes": dict(stage.sizes), "roles": [other.role for other in recipe.stages]}
        checkpoint = folder / f"{stage.role}.pt"
        resuming = checkpoint.exists()
        if resuming and read_checkpoint(checkpoint)["about"] != about:
            raise TrainingError(f"{folder} holds a run with another recipe or other labels; name a new folder")
        fresh = {"pretrained": True} if stage.pretrained and not (start or resuming) else {}
        network = ARCHITECTURES[part.architecture](len(part.labels), **options, **fresh)
        if start and not resuming:
            _inherit(network, part, stage, start)
        sampler = stage.sampler(library, part.labels, stage.side)
        familiar = start and set(part.labels) <= set(start.card.thresholds)
        share = replace(effort, seconds=effort.seconds / len(stages), rate=stage.tuning_rate if familiar else 1.0)
        history = fit(network, stage, sampler, share, checkpoint, about)
        plot_losses(history.losses, stage.role, folder / f"{stage.role}-loss.png")


def _inherit(network: Network, part: Part, stage: Stage, model: Model) -> None:
    """Take a model's weights. An output layer keeps its rows for the box, and for the labels that both have."""
    old = model.card.parts.get(stage.role)
    if old is None or old.architecture != part.architecture:
        raise TrainingError(f"{model.path} has no {part.architecture} {stage.role} network to start from")
    parent = load_network(model.file(stage.role), old.architecture, len(old.labels), old.options)
    inherited = parent.state_dict()
    # A layer that changes size with the number of labels is an output layer.
    wider = ARCHITECTURES[part.architecture](len(part.labels) + 1, **part.options).state_dict()
    for name, value in network.state_dict().items():
        if value.shape != wider[name].shape:
            boxes_a_cell = len(wider[name]) - len(value)
            rows, old_rows = (tensor.unflatten(0, (boxes_a_cell, -1)) for tensor in (value, inherited[name]))
            shared = rows.shape[1] - len(part.labels)
            rows[:, :shared] = old_rows[:, :shared]
            for row, label in enumerate(part.labels, shared):
                if label in old.labels:
                    rows[:, row] = old_rows[:, shared + old.labels.index(label)]
        elif name not in inherited or inherited[name].shape != value.shape:
            raise TrainingError(f"{model.path} was built with other options than this recipe's; start from scratch")
        else:
            value.copy_(inherited[name])
