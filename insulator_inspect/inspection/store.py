"""An inspection's SQLite file, and how to read it, also while a node is writing."""

from __future__ import annotations

import json
import secrets
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np

from insulator_inspect.core.errors import StoreError
from insulator_inspect.geo.geodesy import ecef

Feature = dict[str, Any]
"""GeoJSON for one string, as in `alert.schema.json`."""

FILE_NAME = "inspection.sqlite"
VERSION = 1
APPLICATION_ID = int.from_bytes(b"INSU", "big")

PATH_GAP_S, PATH_GAP_M = 300, 500
"""Consecutive points of the path further apart than either belong to different flights."""

CLEAR_SHARE = 0.75
"""The share of a tower's strings that must have been assessed for it to count as clear."""


def connect(folder: str | Path, create: bool = False) -> sqlite3.Connection:
    path = Path(folder) / FILE_NAME
    if not create and not path.is_file():
        raise StoreError(f"{folder} is not an inspection folder: it has no {FILE_NAME}")
    try:
        if not path.is_file():
            _create(path)
        connection = sqlite3.connect(path, timeout=10, check_same_thread=False)
        owner, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except sqlite3.Error as error:
        raise StoreError(f"cannot open {path}: {error}") from error
    if (owner, version) != (APPLICATION_ID, VERSION):
        connection.close()
        cause = f"has format {version}; this release reads {VERSION}" if owner == APPLICATION_ID else "is not ours"
        raise StoreError(f"{path} {cause}")
    return connection


def _create(path: Path) -> None:
    """Build the file under another name, so that neither a reader nor a restart ever meets half a store."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    connection = sqlite3.connect(draft)
    connection.executescript(
        f"""PRAGMA journal_mode = OFF; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};
        BEGIN;
        {Path(__file__).with_name("schema.sql").read_text()}
        INSERT INTO meta VALUES ('inspection', '"{secrets.token_hex(4)}"');
        COMMIT;
        PRAGMA journal_mode = WAL;"""
    )
    connection.close()
    draft.replace(path)


def is_finding(feature: Feature) -> bool:
    return bool(feature["properties"]["status"] == "active" and feature["properties"]["condition"] == "flagged")


def amended(feature: Feature, **properties: object) -> Feature:
    return feature | {"properties": feature["properties"] | properties}


@dataclass(frozen=True)
class TowerCoverage:
    name: str
    latitude: float
    longitude: float
    state: Literal["flagged", "clear", "poor", "unseen"]
    flagged: int
    healthy: int
    not_assessed: int


@dataclass
class Summary:
    inspection: str
    model: str = ""
    flights: list[str] = field(default_factory=list)
    frames: int = 0
    skipped: int = 0
    skipped_examples: list[tuple[str, str]] = field(default_factory=list)
    """The source and the reason of the first ones."""
    first_time: str | None = None
    last_time: str | None = None
    problems: list[str] = field(default_factory=list)
    severity_rules: dict[str, str] = field(default_factory=dict)


class Store:
    def __init__(self, folder: str | Path, create: bool = False) -> None:
        self.folder = Path(folder)
        self.connection = connect(folder, create)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def change(self) -> int:
        """A number that rises whenever an asset is written."""
        return int(self.rows("SELECT ifnull(max(change), 0) FROM assets")[0][0])

    def last_number(self) -> int:
        """The highest number in an asset's id."""
        return int(self.rows("SELECT ifnull(max(substr(id, instr(id, '-') + 1) + 0), 0) FROM assets")[0][0])

    def assets(self, since: int = 0) -> list[Feature]:
        """Every string, whatever its status and condition, or those written after an earlier `change()`."""
        return self._json("SELECT feature FROM assets WHERE change > ? ORDER BY rowid", since)

    def asset(self, asset_id: str) -> Feature | None:
        return next(iter(self._json("SELECT feature FROM assets WHERE id = ?", asset_id)), None)

    def alerts(self) -> list[Feature]:
        """The last announcement of everything that was ever a finding, oldest first."""
        return self._json("SELECT alert FROM assets WHERE alert IS NOT NULL ORDER BY change")

    def findings(self) -> list[Feature]:
        return sorted(filter(is_finding, self.alerts()), key=lambda feature: feature["id"])

    def boxes(self, context: str) -> list[dict[str, Any]]:
        """Every detection of the frame that a context picture shows, in source pixels."""
        return next(iter(self._json("SELECT boxes FROM contexts WHERE path = ?", context)), [])

    def flight_path(self) -> list[list[tuple[float, float]]]:
        """Longitudes and latitudes, in a line for each unbroken stretch."""
        points = np.array(self.rows("SELECT stamp_ns, longitude, latitude FROM path ORDER BY stamp_ns, rowid"))
        if not len(points):
            return []
        steps_m = np.linalg.norm(np.diff(ecef(points[:, 2], points[:, 1]), axis=0), axis=1)
        breaks = np.flatnonzero((np.diff(points[:, 0]) > PATH_GAP_S * 1e9) | (steps_m > PATH_GAP_M)) + 1
        return [list(map(tuple, stretch.tolist())) for stretch in np.split(points[:, 1:], breaks)]

    def towers(self, assets: Iterable[Feature] | None = None) -> list[TowerCoverage]:
        """How well each listed tower was seen, going by the stored assets or by the (reviewed) ones given."""
        strings = (feature["properties"] for feature in (self.assets() if assets is None else assets))
        counts = Counter((string["tower"], string["condition"]) for string in strings if string["status"] == "active")
        towers = []
        for name, latitude, longitude, in_view in self.rows("SELECT * FROM towers ORDER BY rowid"):
            flagged, healthy, unsure = (counts[name, kind] for kind in ("flagged", "healthy", "not_assessed"))
            state: Any = "poor" if in_view or unsure else "unseen"
            if flagged:
                state = "flagged"
            elif healthy and healthy >= CLEAR_SHARE * (healthy + unsure):
                state = "clear"
            towers.append(TowerCoverage(name, latitude, longitude, state, flagged, healthy, unsure))
        return towers

    def meta(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self.rows("SELECT key, value FROM meta")}

    def summary(self) -> Summary:
        meta = self.meta()
        return Summary(**{f.name: meta[f.name] for f in fields(Summary) if f.name in meta})

    def _json(self, query: str, *arguments: object) -> list[Any]:
        return [json.loads(text) for (text,) in self.rows(query, *arguments)]

    def rows(self, query: str, *arguments: object) -> list[Any]:
        try:
            return self.connection.execute(query, arguments).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"cannot read {self.folder / FILE_NAME}: {error}") from error
