"""Flags that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from insulator_inspect.core.detections import STRING
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.settings.base import SettingsGroup

if TYPE_CHECKING:
    from insulator_inspect.training.datasets import Photo


def add_settings(parser: argparse.ArgumentParser, title: str, group: type[SettingsGroup]) -> None:
    flags = parser.add_argument_group(title)
    for name, spec in group.specs().items():
        kind = type(spec.default)
        parsing: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if kind is bool
            else {"type": kind, "choices": spec.choices or None}
        )
        text = spec.help.replace("%", "%%") + (f" (default: {spec.default})" if spec.default else "")
        flags.add_argument(f"--{name.replace('_', '-')}", default=spec.default, help=text, **parsing)


def settings_from(options: argparse.Namespace) -> Settings:
    return Settings(**{name: value for name, value in vars(options).items() if name in Settings.specs()})


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not (value := kind(text)) > 0:
            raise ValueError(text)
        return value

    return positive_number


def add_dataset(parser: argparse.ArgumentParser, flag: str = "data", what: str = "Labelled photos") -> None:
    parser.add_argument(flag, type=Path, help=f"{what}: a COCO file, or a COCO, YOLO or Pascal VOC folder")
    parser.add_argument("--string-label", default=STRING, metavar="NAME", help="What the labels call a whole string")
    parser.add_argument("--sources", nargs="+", metavar="NAME", help="Use only the photos with these COCO `source`s")


def dataset_from(options: argparse.Namespace, part: str, flag: str = "data") -> list[Photo]:
    from insulator_inspect.training.datasets import read_dataset

    path = getattr(options, flag)
    photos = read_dataset(path, part, options.string_label)
    present = {photo.source for photo in photos}
    if unknown := set(options.sources or ()) - present:
        raise TrainingError(f"{path} has no source {', '.join(sorted(unknown))}; it has {', '.join(sorted(present))}")
    return [photo for photo in photos if photo.source in (options.sources or present)]
