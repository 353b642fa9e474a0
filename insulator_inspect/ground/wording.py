"""An alert in the few words that a pilot can hear."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

MAX_BYTES = 49
"""STATUSTEXT holds 50, but MAVROS passes on only 49."""

_TOWER_BYTES = 16
"""What a tower's name keeps, however long the defects' names are."""


def alert_text(properties: Mapping[str, Any], withdrawn: bool = False) -> str:
    """For example `Tower 17: missing disc, flashover`."""
    names = [label.replace("_", " ") for label in dict.fromkeys(properties["defects"])] or ["defect"]
    tower = properties["tower"]
    if not tower:
        tower = "Insulator"
    elif not tower[0].isalpha():
        tower = f"Tower {tower}"
    suffix = " withdrawn" if withdrawn else ""
    room = MAX_BYTES - len(": ") - len(suffix)
    defects = ", ".join(names)
    if len(names) > 1 and len((tower + defects).encode()) > room:
        defects = f"{names[0]} +{len(names) - 1}"
    defects = defects.encode()[: room - min(len(tower.encode()), _TOWER_BYTES)].decode(errors="ignore")
    room -= len(defects.encode())
    if len(tower.encode()) > room:
        # Names on one line differ at their ends.
        tower = ".." + tower.encode()[2 - room :].decode(errors="ignore")
    return f"{tower}: {defects}{suffix}"
