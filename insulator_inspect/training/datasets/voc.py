"""Pascal VOC: an XML file for each photo."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.training.datasets.photo import Mark


def read_voc(path: Path) -> tuple[Mark, ...]:
    marks = []
    where = str(path)
    try:
        for number, thing in enumerate(ElementTree.parse(path).iterfind("object"), 1):
            where = f"{path}, object {number}"
            corners = [float(thing.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
            if not (label := thing.findtext("name", "").strip()):
                raise ValueError("it has no name")
            marks.append(Mark.parse(label, corners, where, thing.findtext("difficult", "0").strip() == "1"))
    except (ElementTree.ParseError, ValueError) as error:
        raise TrainingError(f"{where}: {error}") from error
    return tuple(marks)
