"""The training loop for one network: mixed precision, a moving average, a time budget, and checkpoints."""

from __future__ import annotations

import itertools
import os
import time
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.networks.base import Network, to_input
from insulator_inspect.training.batches import Batches, Sampler
from insulator_inspect.training.cpu import economise, has_bfloat16
from insulator_inspect.training.stage import Stage
from insulator_inspect.training.teacher import Teacher

_SAVE_EVERY_S = 30
_LOG_EVERY = 10
_BAR = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"


@dataclass(frozen=True)
class Effort:
    """What a stage may use."""

    device: torch.device
    seed: int = 0
    seconds: float = float("inf")
    """The schedule is run through in this time, if the stage's steps would take longer."""
    rate: float = 1.0
    """Scales the learning rate."""
    workers: int = field(default_factory=lambda: len(os.sched_getaffinity(0)) - 1)


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    losses: list[tuple[int, float]] = field(default_factory=list)

    def progress(self, stage: Stage, effort: Effort) -> float:
        return min(1.0, max(self.step / stage.steps, self.seconds / effort.seconds)) if stage.steps else 1.0


def fit(
    network: Network,
    stage: Stage,
    sampler: Sampler,
    effort: Effort,
    checkpoint: Path,
    about: Any,
    wide: Network | None = None,
) -> History:
    """Train, from `checkpoint` if it exists. The averaged weights are kept there, together with `about`.

    A `wide` network teaches it, beside the labels.
    """
    device = effort.device
    torch.backends.cudnn.benchmark = True
    network.to(device).to(memory_format=torch.channels_last).train()
    average, optimiser, history = deepcopy(network), stage.optimiser(network), History()
    rates = [group["lr"] * effort.rate for group in optimiser.param_groups]
    stateful: dict[str, Any] = {"network": network, "average": average, "optimiser": optimiser}
    if checkpoint.exists():
        saved = read_checkpoint(checkpoint)
        for name, thing in stateful.items():
            thing.load_state_dict(saved[name])
        history = History(**saved["history"])

    def save() -> None:
        state = {name: thing.state_dict() for name, thing in stateful.items()}
        torch.save(state | {"history": asdict(history), "about": about}, partial := checkpoint.with_suffix(".partial"))
        partial.replace(checkpoint)

    live, averaged = ([t for t in n.state_dict().values() if t.is_floating_point()] for n in (network, average))
    on_gpu = device.type == "cuda"
    if not on_gpu:
        economise(network, freeze=not wide)
    teacher = wide and Teacher(wide.to(device).to(memory_format=torch.channels_last), network)
    loader = DataLoader(
        Batches(sampler, stage.batch, effort.seed),
        batch_size=None,
        sampler=itertools.count(history.step),
        num_workers=effort.workers,
        pin_memory=on_gpu,
    )
    started, saved_at = time.monotonic() - history.seconds, history.seconds
    shown = int(1000 * history.progress(stage, effort))
    with tqdm(desc=stage.role, total=1000, initial=shown, bar_format=_BAR) as bar:
        for pictures, targets in loader:
            progress = history.progress(stage, effort)
            bar.update(int(1000 * progress) - bar.n)
            if progress >= 1:
                break
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * stage.schedule(progress)
            torch.manual_seed(effort.seed * 10**9 + history.step)
            inputs = stage.colour(to_input(pictures.to(device, non_blocking=True)))
            inputs = inputs.contiguous(memory_format=torch.channels_last)
            with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu or has_bfloat16()):
                maps = network(inputs)
                lesson = teacher.loss(inputs, maps) if teacher else 0
            targets = targets._make(tensor.to(device, non_blocking=True) for tensor in targets)
            loss = stage.loss(network, [level.float() for level in maps], targets) + lesson
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0)
            optimiser.step()
            # The average spans the last twentieth or so of the steps taken, however long the run.
            torch._foreach_lerp_(averaged, live, min(1.0, 20 / (history.step + 1)))

            history.step, history.seconds = history.step + 1, time.monotonic() - started
            if history.step % _LOG_EVERY == 1:
                if not loss.isfinite():
                    raise TrainingError(f"the {stage.role} network diverged at step {history.step}")
                history.losses.append((history.step, loss.item()))
                bar.set_postfix(step=history.step, loss=f"{loss.item():.3f}", refresh=False)
                if history.seconds - saved_at > _SAVE_EVERY_S:
                    save()
                    saved_at = history.seconds
    save()
    return history


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        return dict(torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # PyTorch has no one type for a damaged file.
        raise TrainingError(f"{path}: not a checkpoint written by `train`") from error
