"""A model on disk: `NAME.onnx`, which describes itself, and the files beside it that it names."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from insulator_inspect.core.errors import ModelError
from insulator_inspect.core.paths import share_dir
from insulator_inspect.detect.windows import Size

CARD_KEY = "insulator_inspect"
"""The ONNX metadata entry that holds the card, as JSON."""

FORMAT = 1

_METADATA_PROPS = 14
"""The field's number in ONNX's `ModelProto`."""


@dataclass(frozen=True)
class Part:
    """One network of a model. With these the PyTorch runtime and the trainer rebuild it from its ONNX weights."""

    architecture: str
    options: dict[str, Any]
    labels: list[str]


@dataclass(frozen=True)
class Card:
    parts: dict[str, Part]
    """By role: always a `finder`, and perhaps a `look`."""
    thresholds: dict[str, float]
    video_side: int
    """The longer side to which a video frame is scaled."""
    still_sides: list[int]
    """The same for a still, coarsest first."""
    look_canvases: list[Size] = field(default_factory=list)
    look_scales: list[float] = field(default_factory=lambda: [1.0])
    """Multiply the canvases. A look uses the first; a suspect string gets the second, and in a still the rest."""
    int8: list[str] = field(default_factory=list)
    """The roles that also have an INT8 file."""

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})


def _read_metadata(path: Path) -> dict[str, str]:
    """Without ONNX Runtime, which would add a tenth to the memory of a node that runs on something else."""
    try:
        fields = UnknownFieldSet(Empty.FromString(path.read_bytes()))
        if not len(fields):
            raise DecodeError("the file is empty")
        pairs = (UnknownFieldSet(Empty.FromString(f.data)) for f in fields if f.field_number == _METADATA_PROPS)
        return {pair[0].data.decode(): pair[-1].data.decode() for pair in map(list, pairs)}
    except (OSError, DecodeError) as error:
        raise ModelError(f"{path}: not a usable ONNX model ({error})") from error


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted((share_dir() / "models").glob("*.onnx")) if "." not in path.stem}


@dataclass(frozen=True)
class Model:
    path: Path
    card: Card

    def file(self, role: str, int8: bool = False) -> Path:
        """Where a network lies: `NAME.onnx`, `NAME.look.onnx`, `NAME.int8.onnx` or `NAME.look.int8.onnx`."""
        return self.path.with_stem(self.path.stem + ("" if role == "finder" else f".{role}") + ".int8" * int8)

    @classmethod
    def open(cls, name: str | Path) -> Model:
        shipped = shipped_models()
        path = shipped.get(str(name), Path(name).expanduser())
        if not path.is_file():
            raise ModelError(f"{name}: neither a file nor a shipped model ({', '.join(shipped)})")
        try:
            fields = json.loads(_read_metadata(path)[CARD_KEY])
            if (version := fields.pop("format")) != FORMAT:
                raise ModelError(f"{path}: model format {version} needs a newer insulator_inspect")
            card = Card(**fields | {"parts": {role: Part(**part) for role, part in fields["parts"].items()}})
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path}: does not carry its labels and sizes; name the file given to `export`") from error
        model = cls(path, card)
        for role in card.parts:
            for needed in (model.file(role), model.file(role, role in card.int8)):
                if not needed.is_file():
                    raise ModelError(f"{needed}: missing; it is part of {path.name} and must lie beside it")
        return model
