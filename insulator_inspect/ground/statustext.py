"""Alerts as MAVLink STATUSTEXT over UDP, which QGroundControl shows and speaks."""

from __future__ import annotations

import logging
import threading
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from insulator_inspect.ground.link import UdpLink
from insulator_inspect.ground.wording import alert_text

_FAREWELL_MESSAGES = 5

log = logging.getLogger(__name__)


class StatusTextSender:
    """Sends one message an interval from its own thread. With no address it does nothing."""

    def __init__(self, address: str = "", system_id: int = 1, interval_s: float = 3.0) -> None:
        self.problem = ""
        """Why messages are not getting through, if that is known."""
        self._interval_s = interval_s
        self._changed = threading.Condition()
        self._closing = False
        self._waiting: dict[str, str] = {}
        """Finding id to text, oldest first: a finding that changes while it waits is still said once."""
        self._said: dict[str, str] = {}
        self._thread: threading.Thread | None = None
        if address.strip():
            self._link = UdpLink(address.strip())
            from pymavlink.dialects.v20 import common

            self._severity = common.MAV_SEVERITY_NOTICE
            self._mavlink = common.MAVLink(self._link, system_id, common.MAV_COMP_ID_ONBOARD_COMPUTER)
            self._thread = threading.Thread(target=self._run, name="statustext", daemon=True)
            self._thread.start()

    def send(self, feature: Mapping[str, Any]) -> None:
        """Queue an alert if it tells the pilot something new. Returns at once."""
        if self._thread is None:
            return
        finding, properties = feature["id"], feature["properties"]
        with self._changed:
            text = alert_text(properties, withdrawn=properties["status"] == "retracted")
            is_news = properties["status"] == "active" or (
                properties["status"] == "retracted" and finding in self._said
            )
            if is_news and text != self._said.get(finding):
                self._waiting[finding] = text
                self._changed.notify()
            else:
                self._waiting.pop(finding, None)

    def close(self) -> None:
        """Send the next few waiting messages at once, count the rest in one more, and stop."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread:
            self._thread.join(1.0)

    def _run(self) -> None:
        with closing(self._link):
            while alert := self._next():
                try:
                    self._transmit(alert[1])
                    self._rest()
                    self._link.check()
                    self.problem = ""
                except (OSError, UnicodeError) as error:
                    self._failed(*alert, error)
                    self._rest()
            with self._changed:
                texts = list(self._waiting.values())
            if len(texts) > _FAREWELL_MESSAGES + 1:
                texts[_FAREWELL_MESSAGES:] = [
                    f"{len(texts) - _FAREWELL_MESSAGES} more insulator alerts: see the report"
                ]
            try:
                for text in texts:
                    self._transmit(text)
            except (OSError, UnicodeError) as error:
                log.warning("the last MAVLink alerts were not sent: %s", error)

    def _next(self) -> tuple[str, str] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            if self._closing:
                return None
            finding = next(iter(self._waiting))
            self._said[finding] = self._waiting.pop(finding)
            return finding, self._said[finding]

    def _rest(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closing, self._interval_s)

    def _transmit(self, text: str) -> None:
        self._mavlink.statustext_send(self._severity, text.encode())

    def _failed(self, finding: str, text: str, error: Exception) -> None:
        problem = f"MAVLink alerts do not reach {self._link} ({error}); check mavlink_address"
        if not self.problem:
            log.warning("%s", problem)
        self.problem = problem
        with self._changed:
            del self._said[finding]
            self._waiting = {finding: text} | self._waiting
