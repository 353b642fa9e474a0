"""Command-line flags that follow from the settings."""

from __future__ import annotations

import argparse
from typing import Any

from insulator_inspect.core.settings import Settings
from insulator_inspect.core.settings.base import SettingsGroup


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
