"""Where frames and poses come from, live and in bags."""

from dataclasses import dataclass

from insulator_inspect.core.settings.base import SettingsGroup, setting


@dataclass(frozen=True)
class SourceSettings(SettingsGroup):
    image_topic: str = setting("", "The camera's Image or CompressedImage topic; empty finds it")
