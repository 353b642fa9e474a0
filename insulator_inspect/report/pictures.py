"""Evidence pictures made small, with their boxes drawn, for the report and the KMZ."""

from __future__ import annotations

import io
import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw

from insulator_inspect.inspection.reviewed import Reviewed
from insulator_inspect.report.contents import Contents, urgency

FULL_PICTURES = 300
"""The most urgent findings get a large crop and a context frame; the rest a small crop, to keep the file small."""

_LARGE_PX, _SMALL_PX, _CONTEXT_PX = 720, 320, 520

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pictures:
    """JPEG bytes, or None where there is no picture."""

    crop: bytes | None = None
    context: bytes | None = None


def evidence_file(folder: Path, name: str | None) -> Path | None:
    """The picture of that name, if it really lies in the folder: an inspection may come from somebody else."""
    if not name or "\0" in name:
        return None
    path = Path(os.path.realpath(folder / name))
    return (
        path if path.is_relative_to(folder.resolve()) and path.suffix == ".jpg" and os.access(path, os.R_OK) else None
    )


def finding_pictures(contents: Contents) -> dict[str, Pictures]:
    def render(rank: int, finding: Reviewed) -> tuple[str, Pictures]:
        evidence = finding.properties["evidence"]
        if not evidence:
            return finding.id, Pictures()
        full = rank < FULL_PICTURES
        boxes = [mark["box"] for mark in finding.marks if mark["box"]]
        crop, context = (evidence_file(contents.folder, evidence[kind]) for kind in ("crop", "context"))
        return finding.id, Pictures(
            _thumbnail(crop, _LARGE_PX if full else _SMALL_PX, evidence["crop_box"], boxes),
            _thumbnail(context, _CONTEXT_PX, (0, 0, *evidence["frame_size"]), [evidence["box"]]) if full else None,
        )

    findings = sorted(contents.findings, key=urgency)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pictures = dict(pool.map(render, range(len(findings)), findings))
    if missing := sum(picture.crop is None for picture in pictures.values()):
        log.warning("%s: the pictures of %d findings are missing or unreadable", contents.folder, missing)
    return pictures


def _thumbnail(
    path: Path | None, side_px: int, region: Sequence[float], boxes: Sequence[Sequence[float]]
) -> bytes | None:
    """`region` is the part of the source frame that the file shows; it and `boxes` are in source pixels."""
    if path is None:
        return None
    try:
        with Image.open(path, formats=["JPEG"]) as source:
            # A distant string is enlarged, or its outline would hide the defect.
            scale = min(side_px / max(source.size), max(1.0, side_px / 2 / max(source.size)))
            size = max(1, round(source.width * scale)), max(1, round(source.height * scale))
            source.draft("RGB", size)
            picture = source.convert("RGB").resize(size)
    except (OSError, Image.DecompressionBombError):
        return None
    left, top, right, bottom = region
    across, down = size[0] / (right - left), size[1] / (bottom - top)
    pen = ImageDraw.Draw(picture)
    for x0, y0, x1, y1 in boxes:
        x0, y0, x1, y1 = (x0 - left) * across, (y0 - top) * down, (x1 - left) * across, (y1 - top) * down
        pen.rectangle((x0 - 6, y0 - 6, x1 + 6, y1 + 6), outline="black", width=6)
        pen.rectangle((x0 - 5, y0 - 5, x1 + 5, y1 + 5), outline="#ffd60a", width=4)
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=80)
    return encoded.getvalue()
