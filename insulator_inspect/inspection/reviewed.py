"""A string as it stands after a reviewer's decisions.

Each decision names the ones that it replaces. Undoing it brings those back, and when two strings turn out to be one,
neither's decisions silently cancel the other's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from insulator_inspect.inspection.severity import SEVERITIES
from insulator_inspect.inspection.store import Feature

Mark = dict[str, Any]
"""One defect: `label`, `score` (None if a person added it) and `box` (None if it is not placed in the picture)."""

State = Literal["unreviewed", "confirmed", "rejected"]
Kind = Literal["verdict", "severity", "comment"]


@dataclass(frozen=True)
class Decision:
    id: int
    asset: str
    kind: Kind
    value: dict[str, Any]
    time: str
    undone_time: str | None


@dataclass(frozen=True)
class Reviewed:
    """One string after its decisions."""

    feature: Feature
    state: State
    """`rejected` also stands for a string that was never flagged and that the reviewer found sound."""
    stored: Feature
    """As the pipeline has it."""
    history: Sequence[Decision] = ()

    @property
    def id(self) -> str:
        return str(self.feature["id"])

    @property
    def properties(self) -> dict[str, Any]:
        return self.feature["properties"]

    @property
    def flagged(self) -> bool:
        return bool(self.properties["condition"] == "flagged")

    @property
    def unassessed(self) -> bool:
        return bool(self.properties["condition"] == "not_assessed")

    @property
    def judged_evidence(self) -> dict[str, Any] | None:
        """The pictures on which the verdict was given, even if better ones came later."""
        if self.state == "rejected":
            return standing(self.history, "verdict")[-1].value["properties"]["evidence"]
        return self.properties["evidence"] if self.state == "confirmed" else None

    @property
    def marks(self) -> list[Mark]:
        """The defects that stand, new kinds included, or, for a rejected finding, the ones that were rejected."""
        reported = self.stored["properties"]
        if not self.flagged:
            return _marks(reported)
        # A new kind was seen in another picture than the confirmed one, so it has no box here.
        new = [
            {"label": label, "score": reported["score"], "box": None}
            for label in self.properties.get("new_defects", ())
            for _ in range(reported["defect_counts"].get(label, 1))
        ]
        return _marks(self.properties) + new


def apply(stored: Feature, history: Sequence[Decision]) -> Reviewed:
    live = [decision for decision in history if not decision.undone_time]
    if not live:
        return Reviewed(stored, "unreviewed", stored, history)
    properties = dict(stored["properties"])
    verdicts = [decision.value for decision in standing(history, "verdict")]
    confirmed = [verdict for verdict in verdicts if verdict["state"] == "confirmed"]
    offered = {label for verdict in verdicts for label in verdict["offered"]}
    state: State = "unreviewed"
    if confirmed:
        state = "confirmed"
        known = [label for verdict in confirmed[:-1] for label in verdict["properties"]["defects"]]
        levels = [verdict["properties"]["severity"] for verdict in confirmed]
        unseen = set(properties["defects"]) - offered
        properties |= confirmed[-1]["properties"] | {"status": "active", "condition": "flagged"}
        if unseen := unseen - set(properties["defects"]):
            levels.append(stored["properties"]["severity"])
        # Confirming one kind of defect must not mask a worse kind, from a later run or from a merged string.
        properties["severity"] = max(levels, key=SEVERITIES.index)
        if new_defects := sorted({*known, *unseen} - set(properties["defects"])):
            properties["new_defects"] = new_defects
    elif verdicts and offered.issuperset(properties["defects"]):
        # A rejection does not hide a kind of defect that the reviewer was never shown.
        state = "rejected"
        properties |= {"condition": "healthy", "defects": [], "defect_counts": {}, "severity": None}
    if properties["condition"] == "flagged" and (grades := standing(history, "severity")):
        levels = [grade.value["severity"] for grade in grades]
        kinds = [*properties["defects"], *properties.get("new_defects", ())]
        if not all(set(grade.value["offered"]).issuperset(kinds) for grade in grades):
            # A low grade for one kind of defect must not mask a worse kind that came later.
            levels.append(properties["severity"])
        properties["severity"] = max(levels, key=SEVERITIES.index)
    comment = " / ".join(filter(None, (decision.value["text"] for decision in standing(history, "comment"))))
    properties |= {"review": state, "review_time": live[-1].time, "comment": comment}
    return Reviewed(stored | {"properties": properties}, state, stored, history)


def standing(history: Sequence[Decision], kind: Kind) -> list[Decision]:
    """The decisions of a kind that hold: one at most, unless strings were merged."""
    replaced: set[int] = set()
    holding = []
    for decision in reversed(history):
        if decision.kind == kind and (decision.id in replaced or not decision.undone_time):
            if decision.id not in replaced:
                holding.append(decision)
            replaced.update(decision.value["replaces"])
    return holding[::-1]


def _marks(properties: dict[str, Any]) -> list[Mark]:
    """A mark for each counted defect. The count comes from all views, so the picture may show more or fewer."""
    boxed = properties["evidence"]["defects"] if properties["evidence"] else []
    marks = []
    for label, count in properties["defect_counts"].items():
        shown = sorted((mark for mark in boxed if mark["label"] == label), key=lambda mark: -(mark["score"] or 0))
        marks += [*shown, *[{"label": label, "score": properties["score"], "box": None}] * count][:count]
    return marks
