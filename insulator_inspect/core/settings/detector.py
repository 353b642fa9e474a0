"""Which model runs, and on what."""

from dataclasses import dataclass

from insulator_inspect.core.settings.base import SettingsGroup, setting


@dataclass(frozen=True)
class DetectorSettings(SettingsGroup):
    model: str = setting("default", "A shipped model's name, or an ONNX file written by `export`")
    backend: str = setting(
        "auto",
        "The runtime; auto takes the fastest that loads",
        choices=("auto", "onnxruntime", "tensorrt", "openvino", "torch"),
    )
    device: str = setting("auto", "auto, cpu or cuda[:N]")
    threads: int = setting(0, "CPU threads for inference; 0 uses every core", (0, 1024))
    min_score: float = setting(
        0.0, "Lowest score reported, for every label; 0 keeps the model's own thresholds", (0, 1), live=True
    )
