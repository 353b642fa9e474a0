"""Plots of a run and of an evaluation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from insulator_inspect.core.arrays import Array


def plot_losses(losses: Sequence[tuple[int, float]], title: str, path: Path) -> None:
    figure = Figure(layout="constrained")
    axes = figure.subplots(subplot_kw={"title": title, "xlabel": "step", "ylabel": "loss", "yscale": "log"})
    axes.plot(*zip(*losses, strict=True))
    figure.savefig(path)


def plot_precision_recall(curves: Mapping[str, Array], path: Path) -> None:
    """Each curve is the precision at evenly spaced recalls from 0 to 1."""
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "recall", "ylabel": "precision at IoU 0.5", "ylim": (0, 1.02)})
    for name, precision in curves.items():
        axes.plot(np.linspace(0, 1, len(precision)), precision, label=name.replace("$", r"\$"))
    figure.legend(loc="outside right upper")
    figure.savefig(path)
