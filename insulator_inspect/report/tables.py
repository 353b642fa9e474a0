"""The findings as GeoJSON and as CSV."""

from __future__ import annotations

import csv
import json
import re
from pathlib import Path

from insulator_inspect.inspection.reviewed import Reviewed
from insulator_inspect.report.contents import Contents, position
from insulator_inspect.report.wording import defects_text, map_link, new_defects_text

COLUMNS = (
    *("tower", "severity", "defects", "review", "comment", "latitude", "longitude", "error_m", "located_by"),
    *("height_m", "height_datum", "time", "score", "views", "new_defects", "id", "source", "picture", "map"),
)

# A spreadsheet runs a cell that starts like a formula. Where it splits at semicolons, a cell starts after each one.
_FORMULA = re.compile(r"(^|[;\r\n])(?=[\s\"]*[-=+@])")
# It also rewrites 007 as 7, 3-12 as a date and 1E5 or a long number as a float.
_REWRITTEN = re.compile(
    r"0\d+|\d{12,}|\d+e[-+]?\d+|(?!\d{5,}-)\d+([-/:.,]\d+)+|"
    r"(\d+[-/ ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[-/ ]?\d*",
    re.IGNORECASE,
)


def write_geojson(contents: Contents, path: Path) -> None:
    features = ",\n".join(json.dumps(finding.feature) for finding in contents.findings)
    path.write_text(f'{{"type": "FeatureCollection", "features": [\n{features}\n]}}\n', encoding="ascii")


def write_csv(contents: Contents, path: Path) -> None:
    # Excel takes a file for UTF-8 only if it starts with the byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        table.writerows([_cell(value) for value in row(finding).values()] for finding in contents.findings)


def row(finding: Reviewed) -> dict[str, object]:
    """A finding as flat values under `COLUMNS`."""
    evidence, place = finding.properties["evidence"] or {}, position(finding)
    values = finding.properties | {
        "id": finding.id,
        "defects": defects_text(finding.properties["defect_counts"]),
        "review": finding.state,
        "new_defects": new_defects_text(finding.properties),
        "source": evidence.get("source"),
        "picture": evidence.get("crop"),
    }
    if place:
        values |= {"latitude": place[0], "longitude": place[1], "map": map_link(*place)}
    return {column: values.get(column) for column in COLUMNS}


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return f"'{value}" if _REWRITTEN.fullmatch(value) else _FORMULA.sub(r"\1'", value.replace("\0", ""))
