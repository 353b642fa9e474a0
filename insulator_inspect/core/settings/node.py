"""What only the live node needs."""

from dataclasses import dataclass

from insulator_inspect.core.settings.base import SettingsGroup, setting


@dataclass(frozen=True)
class NodeSettings(SettingsGroup):
    output_dir: str = setting("", "The inspection folder; an existing one is resumed")
