"""The inspection as the review page's script wants it."""

from __future__ import annotations

import zlib
from typing import Any

from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.reviewed import Decision, Reviewed
from insulator_inspect.report import wording
from insulator_inspect.report.contents import Contents, position


def summary_view(string: Reviewed) -> dict[str, Any]:
    """A row of the list. Every string is sent at the start, so it holds little."""
    properties = string.properties if string.flagged else string.stored["properties"]
    text = wording.defects_text(properties["defect_counts"])
    if "new_defects" in properties:
        text += f" (new: {wording.new_defects_text(properties)})"
    return {
        "id": string.id,
        "tower": string.properties["tower"],
        "state": string.state if properties["defects"] else "sound" if string.state == "rejected" else "unflagged",
        "severity": properties["severity"],
        "defects": properties["defects"],
        "text": text or (wording.hindrance_text(string.properties) if string.unassessed else "nothing found"),
        "score": properties["score"],
        "time": properties["time"],
        "position": position(string),
        "error_m": properties["error_m"],
        "crop": (string.properties["evidence"] or {}).get("crop"),
        "shown": shown_token(string),
    }


def shown_token(string: Reviewed) -> int:
    """Changes with the picture or its defects, so that a verdict applies only to what the reviewer had on screen."""
    evidence = string.properties["evidence"] or {}
    return zlib.crc32(ascii((evidence.get("crop"), [mark["label"] for mark in string.marks])).encode())


def detail_view(string: Reviewed) -> dict[str, Any]:
    properties, place = string.properties, position(string)
    facts = {
        "Accuracy" if place else "Position": wording.location_text(properties),
        "Height": wording.height_text(properties),
        "Seen": wording.time_text(properties["time"]),
        "Views": properties["views"],
        "Source": (properties["evidence"] or {}).get("source"),
        "Also reported": wording.new_defects_text(properties),
        "Id": string.id,
    }
    return summary_view(string) | {
        "evidence": properties["evidence"],
        "marks": string.marks,
        "comment": properties.get("comment", ""),
        "map_link": place and wording.map_link(*place),
        "facts": [(name, text) for name, text in facts.items() if text],
        "history": [
            {
                "id": decision.id,
                "text": _decision_text(decision),
                "time": wording.time_text(decision.time),
                "undone": bool(decision.undone_time),
            }
            for decision in reversed(string.history)
        ],
    }


def overview(review: Review) -> dict[str, Any]:
    contents = Contents.of(review)
    return {
        "towers": [(tower.name, tower.latitude, tower.longitude, tower.state) for tower in contents.towers],
        "path": [[point[::-1] for point in stretch] for stretch in contents.path],
        "labels": review.labels,
    }


def _decision_text(decision: Decision) -> str:
    value = decision.value
    if decision.kind == "severity":
        return f"Regraded to {value['severity']}"
    if decision.kind == "comment":
        return f"Comment: {value['text']}" if value["text"] else "Comment removed"
    if value["state"] == "confirmed":
        return f"Confirmed {wording.defects_text(value['properties']['defect_counts'])}"
    return "Rejected" if value["offered"] else "Found sound"
