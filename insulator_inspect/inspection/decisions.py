"""Take, store and undo a reviewer's decisions.

They are a log beside the pipeline's assets, which they never change, so a re-run cannot overwrite one.
"""

from __future__ import annotations

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any

from insulator_inspect.core.detections import DEFECTS
from insulator_inspect.core.errors import InspectError, StoreError
from insulator_inspect.inspection.reviewed import Decision, Kind, Mark, Reviewed, State, apply, standing
from insulator_inspect.inspection.severity import SEVERITIES, SeverityRule
from insulator_inspect.inspection.store import Feature, Store

MAX_COMMENT = 2000


class DecisionError(InspectError):
    """A decision cannot be taken as given."""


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
        store_state = self.store.rows("PRAGMA data_version"), self.store.connection.total_changes
        if store_state == self._store_state:
            return
        # Decisions are read first, so that the asset of each one is among those read next.
        rows = self.store.rows(
            "SELECT * FROM decisions WHERE id > ? OR undone_time IS NOT NULL", max(self._decisions, default=0)
        )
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
            self.strings[asset] = apply(self._assets[asset], histories.get(asset, []))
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
        offered = list(dict.fromkeys(mark["label"] for mark in string.marks))
        return self._record(string, "severity", severity=severity, offered=offered)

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
        stored = string.stored["properties"]
        unchanged = Counter(labels) == stored["defect_counts"]
        return self._verdict(
            string,
            "confirmed",
            defects=list(dict.fromkeys(labels)),
            defect_counts=Counter(labels),
            score=max((mark["score"] for mark in marks if mark["score"]), default=1.0),
            severity=stored["severity"] if unchanged else SeverityRule(self.store.summary().severity_rules)(labels),
            evidence=evidence and evidence | {"defects": marks},
        )

    def _verdict(self, string: Reviewed, state: State, **properties: Any) -> int:
        # What the reviewer saw is kept with the verdict, because a later model may see something else.
        offered = string.stored["properties"]["defects"]
        return self._record(string, "verdict", state=state, offered=offered, properties=properties)

    def _record(self, string: Reviewed, kind: Kind, **value: Any) -> int:
        value["replaces"] = [decision.id for decision in standing(string.history, kind)]
        query = "INSERT INTO decisions (asset, kind, value, time) VALUES (?, ?, ?, ?)"
        return self._write(query, string.id, kind, json.dumps(value), _now())

    def _survivor(self, asset: str) -> str:
        passed = set()
        while (into := self._assets[asset]["properties"].get("merged_into")) in self._assets and into not in passed:
            passed.add(asset := into)
        return asset

    def _write(self, query: str, *arguments: object) -> int:
        try:
            with self.store.connection as connection:
                decision = connection.execute(query, arguments).lastrowid
        except sqlite3.Error as error:
            raise StoreError(f"cannot save the decision in {self.store.folder}: {error}") from error
        self.refresh()
        return decision or 0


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
