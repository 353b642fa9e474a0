"""How urgent a finding is, from the kind and number of its defects and apart from the detector's score."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from insulator_inspect.core.detections import DEFECTS
from insulator_inspect.core.errors import SettingsError
from insulator_inspect.core.settings.inspection import InspectionSettings

SEVERITIES = ("low", "medium", "high", "critical")


class SeverityRule:
    """For each level a list such as `missing_disc>=2, broken`; the highest level with a term that holds is given."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self.rules = dict(rules)
        self._terms = [
            (level, *_parse(level, term))
            for level in reversed(SEVERITIES)
            for term in re.split("[,;]", rules.get(level, ""))
            if term.strip()
        ]

    @classmethod
    def from_settings(cls, settings: InspectionSettings) -> SeverityRule:
        return cls({level: getattr(settings, f"severity_{level}") for level in SEVERITIES[1:]})

    def unknown_labels(self, labels: Iterable[str]) -> list[str]:
        """Those in the rule that are neither a model's nor the shipped one's, and so probably misspelt."""
        known = {"any", *DEFECTS, *map(str.casefold, labels)}
        return sorted({label for _, label, _ in self._terms} - known)

    def __call__(self, defects: Iterable[str]) -> str:
        """`defects` has a label for each defect."""
        counts = Counter(map(str.casefold, defects))
        counts["any"] = counts.total()
        return next((level for level, label, least in self._terms if counts[label] >= least), SEVERITIES[0])


def _parse(level: str, term: str) -> tuple[str, int]:
    match = re.fullmatch(r"([^<>=≥]+)(?:(?:>=|≥)\s*([1-9]\d{0,3}))?", term.strip())
    if not match:
        raise SettingsError(f"severity_{level} takes terms such as 'missing_disc>=2, broken', not {term.strip()!r}")
    return match[1].strip().casefold(), int(match[2] or 1)
