"""report.html: one file, with no script and nothing to fetch."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.inspection.reviewed import Reviewed
from insulator_inspect.inspection.store import TowerCoverage
from insulator_inspect.report.contents import Contents, position
from insulator_inspect.report.pictures import FULL_PICTURES, Pictures
from insulator_inspect.report.sketch import sketch
from insulator_inspect.report.templating import TEMPLATES
from insulator_inspect.report.wording import COVERAGE, offset_text


def _tower_offset(finding: Reviewed, tower: TowerCoverage | None) -> str:
    """On which side of its tower a string hangs, where its position is good enough to tell."""
    place, properties = position(finding), finding.properties
    if not (tower and place) or properties["located_by"] not in ("triangulation", "range"):
        return ""
    east_m, north_m, _ = LocalFrame(tower.latitude, tower.longitude).enu(*place)
    return offset_text(east_m, north_m) if math.hypot(east_m, north_m) > 2 * properties["error_m"] else ""


def write_report(contents: Contents, pictures: Mapping[str, Pictures], path: Path) -> None:
    towers = {tower.name: tower for tower in contents.towers}
    sections = []
    for name, group in groupby(contents.findings, lambda finding: finding.properties["tower"]):
        findings = list(group)
        defects = sum((Counter(finding.properties["defect_counts"]) for finding in findings), Counter[str]())
        sections.append({"name": name, "tower": towers.get(name), "findings": findings, "defects": defects})
    page = TEMPLATES.get_template("report.html").stream(
        contents=contents,
        summary=contents.summary,
        sections=sections,
        pictures=pictures,
        tower_offset=_tower_offset,
        full_pictures=FULL_PICTURES,
        map=sketch(contents),
        severities=Counter(finding.properties["severity"] for finding in contents.findings),
        states=Counter(string.state for string in contents.strings if string.marks),
        conditions=Counter(string.properties["condition"] for string in contents.strings),
        coverage={state: [tower for tower in contents.towers if tower.state == state] for state in COVERAGE},
    )
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(page)
