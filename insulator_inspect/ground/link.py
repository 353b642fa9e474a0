"""The way to the ground station. pymavlink's own connections swallow the errors that a pilot needs to see."""

from __future__ import annotations

import os
import re
import socket

from insulator_inspect.core.errors import SettingsError

_ADDRESS = re.compile(r"(?:udp(?:out)?:(?://)?)?(?P<host>[\w.-]{1,253}|\[[\da-fA-F:.]+\])(?::(?P<port>\d{1,5}))?")
_QGC_PORT = 14550


class UdpLink:
    """A UDP socket that is opened on first use, and again after a failure: the radio may come up after the node."""

    def __init__(self, address: str) -> None:
        self._destination = _parse(address)
        self._socket: socket.socket | None = None

    def __str__(self) -> str:
        return "{}:{}".format(*self._destination)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def write(self, packet: bytes) -> None:
        try:
            if self._socket is None:
                # IPv4 first: ground stations listen on it, and `localhost` names both.
                family, kind, _, _, address = min(socket.getaddrinfo(*self._destination, type=socket.SOCK_DGRAM))
                self._socket = socket.socket(family, kind)
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
                self._socket.connect(address)
            self._socket.send(packet)
        except OSError:
            self.close()
            raise

    def check(self) -> None:
        """Raise if the last packet was refused, which UDP only learns afterwards."""
        if self._socket and (code := self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)):
            raise OSError(code, os.strerror(code))


def _parse(address: str) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(address)
    port = int(match["port"] or _QGC_PORT) if match else 0
    if not match or not 0 < port < 2**16 or match["host"].isdigit() or match["host"] in ("udp", "udpout"):
        raise SettingsError(f"mavlink_address must be HOST or HOST:PORT, reached over UDP, not {address!r}")
    return match["host"].strip("[]"), port
