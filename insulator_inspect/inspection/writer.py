"""The thread that writes pictures and rows, and then sends the alerts."""

from __future__ import annotations

import json
import logging
import os
import queue
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from insulator_inspect.core.errors import StoreError
from insulator_inspect.flights.images import encode_jpeg
from insulator_inspect.inspection.evidence import FOLDER, Exposure
from insulator_inspect.inspection.store import Feature, amended, connect, is_finding

QUEUED = 64
RETRY_S = 2.0
LOW_BYTES, RESERVE_BYTES = 500 * 2**20, 30 * 2**20
"""Below the first the disk is said to be filling. The second is kept for crops and rows, which are small."""
CROP_QUALITY, CONTEXT_QUALITY = 95, 85
MAX_WAITING_STATEMENTS = 10_000

log = logging.getLogger(__name__)

Statement = tuple[str, Sequence[Sequence[Any]]]
"""SQL and its rows of values."""


@dataclass(frozen=True)
class Record:
    """An asset as it is to be stored."""

    change: int
    feature: Feature
    alert: Feature | None
    announce: bool
    keys: list[str]
    state: list[dict[str, Any]]
    exposures: list[Exposure]


class Writer:
    """What cannot be written waits in memory for room on the disk, while its alert goes out all the same."""

    def __init__(self, folder: Path, alerts: list[Feature], on_alert: Callable[[Feature], object] | None) -> None:
        self.stored_change = 0
        self.alerts_sent = 0
        self.problem = ""
        self._folder, self._on_alert = folder, on_alert
        self._findings: dict[str, str] = {}
        self._connection = connect(folder)
        self._connection.execute("PRAGMA synchronous = FULL")  # A drone loses power without warning.
        self._connection.execute("PRAGMA cache_size = -256")
        self._queue: queue.Queue[Record | Statement | None] = queue.Queue(QUEUED)
        self._records: dict[str, tuple[Record, bytes]] = {}
        self._blocked = False
        self._statements: list[Statement] = []
        self._pictures: dict[str, bytes] = {}
        self._owed: set[str] = set()
        """Ids that were announced before they could be stored."""
        self._failure: BaseException | None = None
        for alert in alerts:
            self._remember(alert)
        self._thread = threading.Thread(target=self._work, args=[alerts], name="inspection writer", daemon=True)
        self._thread.start()

    def put(self, job: Record | Statement) -> None:
        self._queue.put(job)

    def findings(self) -> list[Feature]:
        return [json.loads(text) for _, text in sorted(self._findings.copy().items())]

    @property
    def finding_count(self) -> int:
        return len(self._findings)

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        self._connection.close()
        self.check()
        if self._records:
            raise StoreError(f"{len(self._records)} strings could not be stored: {self.problem}")

    def _work(self, earlier_alerts: list[Feature]) -> None:
        while earlier_alerts:
            self._send(earlier_alerts.pop(0))
        jobs: list[Record | Statement | None] = []
        while None not in jobs:
            try:
                jobs = [self._queue.get(timeout=RETRY_S if self._blocked else None)]
                jobs += [self._queue.get() for _ in range(self._queue.qsize())]
            except queue.Empty:
                jobs = []
            try:
                self._handle(jobs)
            except Exception as error:  # Raised on the caller's thread; this one lives on so that `put` never hangs.
                self._failure = error
            jobs = [job for job in jobs if job is None]  # Let go of the pixels.

    def _handle(self, jobs: list[Record | Statement | None]) -> None:
        free_bytes = self._free_bytes()
        alerts = []
        for job in jobs:
            if isinstance(job, Record):
                for exposure in job.exposures:
                    self._encode(exposure, free_bytes)
                state = zlib.compress(json.dumps(job.state).encode(), 1)
                self._records[job.feature["id"]] = replace(job, state=[], exposures=[]), state
                alerts += [job.alert] if job.alert and job.announce else []
            elif job:
                self._statements = [*self._statements[-MAX_WAITING_STATEMENTS:], job]
        try:
            self._write_pictures()
            self._commit()
        except (OSError, sqlite3.OperationalError) as error:
            self.problem = f"cannot write to {self._folder} ({error}): free some space; findings wait in memory"
            self._blocked = True
            self._owed.update(alert["id"] for alert in alerts)
        else:
            owed = self._owed - {alert["id"] for alert in alerts}
            alerts += [alert for name in sorted(owed) if (alert := self._records[name][0].alert)]
            self.stored_change = max([self.stored_change, *(record.change for record, _ in self._records.values())])
            self._records, self._statements, self._owed, self._blocked = {}, [], set(), False
            low = free_bytes < LOW_BYTES
            self.problem = f"the disk is filling: {free_bytes >> 20} MB are left for {self._folder}" if low else ""
        for alert in map(self._as_on_disk, alerts):
            self._remember(alert)
            self._send(alert)

    def _free_bytes(self) -> int:
        try:
            return shutil.disk_usage(self._folder).free
        except OSError:
            return 0

    def _encode(self, exposure: Exposure, free_bytes: int) -> None:
        is_context = exposure.boxes is not None
        if is_context and (free_bytes < RESERVE_BYTES or self._blocked):
            return
        if exposure.path not in self._pictures and not self._exists(exposure.path):
            jpeg = encode_jpeg(exposure.picture, CONTEXT_QUALITY if is_context else CROP_QUALITY)
            self._pictures[exposure.path] = jpeg.tobytes()
        if is_context:
            self._statements.append(
                ("REPLACE INTO contexts VALUES (?, ?)", [(exposure.path, json.dumps(exposure.boxes))])
            )

    def _write_pictures(self) -> None:
        draft = self._folder / FOLDER / ".draft"
        for path, jpeg in list(self._pictures.items()):
            draft.parent.mkdir(exist_ok=True)
            with draft.open("wb") as file:
                file.write(jpeg)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / path)
            del self._pictures[path]

    def _commit(self) -> None:
        with self._connection as connection:
            for name, (record, state) in self._records.items():
                texts = [part and json.dumps(self._as_on_disk(part)) for part in (record.feature, record.alert)]
                connection.execute(
                    "INSERT INTO assets VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
                    "SET change = excluded.change, feature = excluded.feature, alert = excluded.alert",
                    (name, record.change, *texts),
                )
                connection.execute("REPLACE INTO states VALUES (?, ?, ?)", (name, json.dumps(record.keys), state))
            for statement in self._statements:
                connection.executemany(*statement)

    def _exists(self, path: str | None) -> bool:
        return path is not None and os.access(self._folder / path, os.F_OK)

    def _as_on_disk(self, feature: Feature) -> Feature:
        """A Feature never names a picture that is not there."""
        evidence = feature["properties"]["evidence"]
        if evidence and not self._exists(evidence["crop"]):
            return amended(feature, evidence=None)
        if evidence and not self._exists(evidence["context"]):
            return amended(feature, evidence=evidence | {"context": None})
        return feature

    def _remember(self, alert: Feature) -> None:
        if is_finding(alert):
            self._findings[alert["id"]] = json.dumps(alert)
        else:
            self._findings.pop(alert["id"], None)

    def _send(self, alert: Feature) -> None:
        self.alerts_sent += 1
        try:
            if self._on_alert:
                self._on_alert(json.loads(json.dumps(alert)))  # A copy, which the listener may keep or change.
        except Exception:  # A broken link to the ground must not stop the recording.
            log.exception("the alert for %s could not be sent", alert["id"])
