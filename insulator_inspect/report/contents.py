"""What the report and the exports hold: the inspection after review, read once."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from insulator_inspect.flights.files import natural_key
from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.reviewed import Reviewed
from insulator_inspect.inspection.severity import SEVERITIES
from insulator_inspect.inspection.store import Summary, TowerCoverage
from insulator_inspect.report.wording import hindrance_text


@dataclass(frozen=True)
class Contents:
    folder: Path
    summary: Summary
    strings: list[Reviewed]
    towers: list[TowerCoverage]
    path: list[list[tuple[float, float]]]

    @classmethod
    def of(cls, review: Review) -> Contents:
        store, strings = review.store, list(review.strings.values())
        towers = store.towers(string.feature for string in strings)
        return cls(store.folder.resolve(), store.summary(), strings, towers, store.flight_path())

    @cached_property
    def findings(self) -> list[Reviewed]:
        """In the order in which a crew works: tower by tower, the worst first, and those with no tower last."""

        def order(finding: Reviewed) -> tuple[object, ...]:
            tower = finding.properties["tower"]
            return tower is None, natural_key(tower or ""), tower, urgency(finding), finding.id

        return sorted((string for string in self.strings if string.flagged), key=order)

    @cached_property
    def hindrances(self) -> dict[str | None, Counter[str]]:
        """By tower, with no tower last: how many strings were not assessed for each reason."""
        towers: dict[str | None, Counter[str]] = defaultdict(Counter)
        for string in self.strings:
            if string.unassessed:
                towers[string.properties["tower"]][hindrance_text(string.properties)] += 1
        return {name: towers[name] for name in sorted(towers, key=lambda name: (not name, natural_key(name or "")))}


def urgency(finding: Reviewed) -> int:
    """Sorts the worst first."""
    return -SEVERITIES.index(finding.properties["severity"])


def position(string: Reviewed) -> tuple[float, float] | None:
    """Latitude and longitude."""
    geometry = string.feature["geometry"]
    return geometry and (geometry["coordinates"][1], geometry["coordinates"][0])
