"""`insulator-inspect detect`."""

from __future__ import annotations

import argparse
import json
import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from insulator_inspect.cli.flags import add_settings, settings_from
from insulator_inspect.core.chains import HINDRANCES
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.errors import ImageError, InspectError
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.detect import Detector
from insulator_inspect.detect.drawing import draw
from insulator_inspect.flights.ahead import ahead
from insulator_inspect.flights.images import encode_jpeg
from insulator_inspect.flights.photos import find_photos, read_photo
from insulator_inspect.inspection.foresight import Searched, search_ahead

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="Photos, or folders of them")
    parser.add_argument("--json", action="store_true", help="Print a line of JSON for each photo")
    parser.add_argument("--out", type=Path, metavar="DIR", help="Also write each photo with its boxes drawn")
    add_settings(parser, "detector", DetectorSettings)


def run(options: argparse.Namespace) -> int:
    photos = find_photos(options.paths)
    copies = _copies(photos, options.out) if options.out else {}
    detector = Detector.from_settings(settings_from(options))
    log.info("Running %s", detector.runtime)
    skipped = 0
    events = ahead(partial(_read, path) for path in photos)
    for path, event in zip(photos, search_ahead(detector, events), strict=True):
        if not isinstance(event, Searched):
            log.error("error: %s", cast(Skipped, event).reason)
            skipped += 1
            continue
        picture, found = event.frame.image, event.found
        height, width = picture.shape[:2]
        record = {"image": str(path), "width": width, "height": height, "detections": found.records()}
        print(json.dumps(record) if options.json else f"{path}: {_describe(found)}", flush=True)
        if copies:
            copies[path].parent.mkdir(parents=True, exist_ok=True)
            copies[path].write_bytes(encode_jpeg(draw(picture, found)).tobytes())
    if skipped and len(photos) > 1:
        log.error("%d of %d photos could not be read", skipped, len(photos))
    return 1 if skipped else 0


def _read(path: Path) -> Frame | Skipped:
    try:
        return Frame(read_photo(path), 0, str(path), still=True)
    except ImageError as error:
        return Skipped(str(path), str(error))


def _copies(photos: Sequence[Path], out: Path) -> dict[Path, Path]:
    """Where each annotated copy goes. Sub-folders are kept, since cameras reuse file names."""
    sources = {path: path.resolve() for path in photos}
    root = os.path.commonpath([source.parent for source in sources.values()])
    copies = {path: out / source.relative_to(root) for path, source in sources.items()}
    copies = {path: copy.with_name(f"{copy.name}.boxes.jpg") for path, copy in copies.items()}
    if set(sources.values()) & {copy.resolve() for copy in copies.values()}:
        raise InspectError(f"{out} holds copies that are among the photos to read; name a folder outside them")
    return copies


def _describe(found: Detections) -> str:
    strings, unassessed = int(found.is_string.sum()), found.readings[found.is_string & ~found.assessed]
    why = ", ".join(dict.fromkeys(HINDRANCES[reading.hindrance] for reading in unassessed))
    defects = [f"{row['label']} {row['score']:.2f} at {row['box']}" for row in found[~found.is_string].records()]
    count = f"{strings} string{'s' * (strings != 1)}" + (f" ({len(unassessed)} not assessed: {why})" if why else "")
    return ", ".join([count, *(defects or ["no defect found"])])
