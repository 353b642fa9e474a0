"""Write the report and the exports of an inspection."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.store import Store
from insulator_inspect.report.contents import Contents
from insulator_inspect.report.tables import write_csv, write_geojson

OUTPUTS = REPORT, CSV, KMZ, GEOJSON = "report.html", "findings.csv", "findings.kmz", "findings.geojson"


def write_outputs(folder: str | Path) -> Path:
    """Write all four files into the inspection's folder, and return the report's path."""
    with Store(folder) as store:
        contents = Contents.of(Review(store))
    with replacing(contents.folder / GEOJSON) as draft:
        write_geojson(contents, draft)
    with replacing(contents.folder / CSV) as draft:
        write_csv(contents, draft)

    # A node imports this module at start-up, and needs templates and pictures only when it ends.
    from insulator_inspect.report.document import write_report
    from insulator_inspect.report.kmz import write_kmz
    from insulator_inspect.report.pictures import finding_pictures

    pictures = finding_pictures(contents)
    with replacing(contents.folder / REPORT) as draft:
        write_report(contents, pictures, draft)
    with replacing(contents.folder / KMZ) as draft:
        write_kmz(contents, pictures, draft)
    return Path(folder) / REPORT


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place once it is whole, so that a full disk leaves the last good one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
