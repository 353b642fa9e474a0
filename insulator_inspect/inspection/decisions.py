"""A reviewer's decisions, and the strings as they stand after them.

Decisions are a log beside the pipeline's assets, which they never change, so a re-run cannot overwrite one.
Each names the decisions that it replaces. Undoing it brings those back, and when two strings turn out to be one,
neither's decisions silently cancel the other's.
"""

from __future__ import annotations

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any, Literal

from insulator_inspect.core.detections import DEFECTS
from insulator_inspect.core.errors import InspectError, StoreError
from insulator_inspect.inspection.severity import SEVERITIES, SeverityRule
from insulator_inspect.inspection.store import Feature, Store

MAX_COMMENT = 2000

Mark = dict[str, Any]
"""One defect: `label`, `score` (None if a person added it) and `box` (None if it is not placed in the picture)."""

State = Literal["unreviewed", "confirmed", "rejected"]
Kind = Literal["verdict", "severity", "comment"]


class DecisionError(InspectError):
    """A decision cannot be taken as given."""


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
    def marks(self) -> list[Mark]:
        """The defects that stand or, for a rejected finding, the ones that were rejected."""
        return _marks((self.feature if self.flagged else self.stored)["properties"])


class Review:
    """Every active string of a store, in `strings`; `refresh` takes in what a node or another reviewer has written."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.strings: dict[str, Reviewed] = {}
        self.version = 0
        """Rises whenever the store changes."""
        self.changed_in: dict[str, int] = {}
        """The version in which each string last changed, appeared or went away."""
        self._assets: dict[str, Feature] = {}
        self._decisions: dict[int, Decision] = {}
        self._change = 0
        self._store_state: object = None
        self.refresh()

    def refresh(self) -> None:
        store_state = self._query("PRAGMA data_version"), self.store.connection.total_changes
        if store_state == self._store_state:
            return
        # Decisions are read first, so that the asset of each one is among those read next.
        rows = self._query("SELECT * FROM decisions WHERE id > ? OR undone_time", max(self._decisions, default=0))
        decisions = {row[0]: Decision(row[0], row[1], row[2], json.loads(row[3]), row[4], row[5]) for row in rows}
        change = self.store.change()
        assets = {feature["id"]: feature for feature in self.store.assets(self._change)}
        touched = [*assets, *(new.asset for new in decisions.values() if new != self._decisions.get(new.id))]
        touched += [self._survivor(asset) for asset in assets if asset in self._assets]
        self._assets |= assets
        self._decisions |= decisions
        self._store_state, self._change = store_state, change
        self.version += 1

        histories = defaultdict(list)
        for decision in self._decisions.values():
            histories[self._survivor(decision.asset)].append(decision)
        for asset in dict.fromkeys([*touched, *map(self._survivor, touched)]):
            self.changed_in[asset] = self.version
            self.strings[asset] = _apply(self._assets[asset], histories.get(asset, []))
            if self.strings[asset].properties["status"] != "active":
                del self.strings[asset]

    def confirm(self, asset: str) -> int:
        """Confirm the defects shown. Like every decision, returns its id."""
        string = self.string(asset)
        if not string.marks:
            raise DecisionError("nothing is flagged on this string; add a defect first")
        return self._confirm(string, string.marks)

    def add_defect(self, asset: str, label: str, box: Sequence[float] | None = None) -> int:
        """Confirm the string with one more defect or, if one of that kind has no box yet, with that one placed."""
        string = self.string(asset)
        if label not in self.labels:
            raise DecisionError(f"a defect must be one of {', '.join(self.labels)}")
        marks = string.marks if string.flagged else []
        if box is not None:
            box = _within_crop(box, string.properties["evidence"])
            if unplaced := [mark for mark in marks if mark["label"] == label and not mark["box"]]:
                marks.remove(unplaced[0])
        return self._confirm(string, [*marks, {"label": label, "score": None, "box": box}])

    def remove_defect(self, asset: str, index: int) -> int:
        """Confirm the string without one of its `marks`, or reject it if that was the last."""
        string = self.string(asset)
        marks = [mark for number, mark in enumerate(string.marks) if number != index]
        if len(marks) == len(string.marks):
            raise DecisionError(f"the string has no defect number {index}")
        return self._confirm(string, marks) if marks else self.reject(asset)

    def reject(self, asset: str) -> int:
        """Say that the string has no defect."""
        string = self.string(asset)
        return self._verdict(string, "rejected", evidence=string.properties["evidence"])

    def regrade(self, asset: str, severity: str) -> int:
        string = self.string(asset)
        if severity not in SEVERITIES:
            raise DecisionError(f"severity must be one of {', '.join(SEVERITIES)}")
        if not string.flagged:
            raise DecisionError("only a string with a defect has a severity")
        return self._record(string, "severity", severity=severity)

    def comment(self, asset: str, text: str) -> int:
        if len(text) > MAX_COMMENT:
            raise DecisionError(f"a comment may have {MAX_COMMENT} characters at most")
        return self._record(self.string(asset), "comment", text=text.strip())

    def undo(self, decision: int) -> str:
        """Take a decision back, keeping it in the log. Returns the id of its string."""
        self.refresh()
        if decision not in self._decisions:
            raise DecisionError(f"there is no decision {decision}")
        self._write("UPDATE decisions SET undone_time = ifnull(undone_time, ?) WHERE id = ?", _now(), decision)
        return self._survivor(self._decisions[decision].asset)

    @property
    def labels(self) -> list[str]:
        """The kinds of defect that a reviewer can name: the shipped model's and any other in this inspection."""
        used = {label for string in self.strings.values() for label in string.properties["defects"]}
        return [*DEFECTS, *sorted(used - set(DEFECTS))]

    def string(self, asset: str) -> Reviewed:
        if asset not in self.strings:
            raise DecisionError(f"string {asset} is not in this inspection, or was merged or retracted")
        return self.strings[asset]

    def _confirm(self, string: Reviewed, marks: list[Mark]) -> int:
        labels, evidence = [mark["label"] for mark in marks], string.properties["evidence"]
        return self._verdict(
            string,
            "confirmed",
            defects=list(dict.fromkeys(labels)),
            defect_counts=Counter(labels),
            score=max((mark["score"] for mark in marks if mark["score"]), default=1.0),
            severity=SeverityRule(self.store.summary().severity_rules)(labels),
            evidence=evidence and evidence | {"defects": marks},
        )

    def _verdict(self, string: Reviewed, state: State, **properties: Any) -> int:
        # What the reviewer saw is kept with the verdict, because a later model may see something else.
        offered = string.stored["properties"]["defects"]
        return self._record(string, "verdict", state=state, offered=offered, properties=properties)

    def _record(self, string: Reviewed, kind: Kind, **value: Any) -> int:
        value["replaces"] = [decision.id for decision in _standing(string.history, kind)]
        query = "INSERT INTO decisions (asset, kind, value, time) VALUES (?, ?, ?, ?)"
        return self._write(query, string.id, kind, json.dumps(value), _now())

    def _survivor(self, asset: str) -> str:
        passed = set()
        while (into := self._assets[asset]["properties"].get("merged_into")) in self._assets and into not in passed:
            passed.add(asset := into)
        return asset

    def _write(self, query: str, *arguments: object) -> int:
        [(decision,)] = self._query(f"{query} RETURNING id", *arguments)
        self.refresh()
        return int(decision)

    def _query(self, query: str, *arguments: object) -> list[Any]:
        try:
            with self.store.connection as connection:
                return connection.execute(query, arguments).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the decisions in {self.store.folder}: {error}") from error


def _apply(stored: Feature, history: Sequence[Decision]) -> Reviewed:
    live = [decision for decision in history if not decision.undone_time]
    if not live:
        return Reviewed(stored, "unreviewed", stored, history)
    properties = dict(stored["properties"])
    verdicts = [decision.value for decision in _standing(history, "verdict")]
    confirmed = [verdict for verdict in verdicts if verdict["state"] == "confirmed"]
    offered = {label for verdict in verdicts for label in verdict["offered"]}
    state: State = "unreviewed"
    if confirmed:
        state = "confirmed"
        known = [label for verdict in confirmed[:-1] for label in verdict["properties"]["defects"]]
        known += [label for label in properties["defects"] if label not in offered]
        properties |= confirmed[-1]["properties"] | {"status": "active", "condition": "flagged"}
        if new_defects := sorted(set(known) - set(properties["defects"])):
            properties["new_defects"] = new_defects
    elif verdicts and offered.issuperset(properties["defects"]):
        # A rejection does not hide a kind of defect that the reviewer was never shown.
        state = "rejected"
        properties |= {"condition": "healthy", "defects": [], "defect_counts": {}, "severity": None}
    if properties["condition"] == "flagged" and (grades := _standing(history, "severity")):
        properties["severity"] = max((grade.value["severity"] for grade in grades), key=SEVERITIES.index)
    comment = " / ".join(filter(None, (decision.value["text"] for decision in _standing(history, "comment"))))
    properties |= {"review": state, "review_time": live[-1].time, "comment": comment}
    return Reviewed(stored | {"properties": properties}, state, stored, history)


def _standing(history: Sequence[Decision], kind: Kind) -> list[Decision]:
    """The decisions of a kind that hold: one at most, unless strings were merged."""
    replaced: set[int] = set()
    standing = []
    for decision in reversed(history):
        if decision.kind == kind and (decision.id in replaced or not decision.undone_time):
            if decision.id not in replaced:
                standing.append(decision)
            replaced.update(decision.value["replaces"])
    return standing[::-1]


def _marks(properties: dict[str, Any]) -> list[Mark]:
    """A mark for each counted defect. The count comes from all views, so the picture may show more or fewer."""
    boxed = properties["evidence"]["defects"] if properties["evidence"] else []
    marks = []
    for label, count in properties["defect_counts"].items():
        shown = sorted((mark for mark in boxed if mark["label"] == label), key=lambda mark: -(mark["score"] or 0))
        marks += [*shown, *[{"label": label, "score": properties["score"], "box": None}] * count][:count]
    return marks


def _within_crop(box: object, evidence: dict[str, Any] | None) -> list[float]:
    match box:
        case [int() | float(), int() | float(), int() | float(), int() | float()] if evidence:
            left, top, right, bottom = evidence["crop_box"]
            x0, y0, x1, y1 = max(box[0], left), max(box[1], top), min(box[2], right), min(box[3], bottom)
            if x0 + 1 <= x1 and y0 + 1 <= y1:
                return [round(edge, 1) for edge in (x0, y0, x1, y1)]
    raise DecisionError("draw the box on the string's picture")


def _now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
