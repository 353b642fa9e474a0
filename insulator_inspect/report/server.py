"""Serve the review page until interrupted."""

from __future__ import annotations

import logging
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

from waitress import create_server

from insulator_inspect.core.errors import SettingsError
from insulator_inspect.inspection.store import Store
from insulator_inspect.report.app import Desk, create_app
from insulator_inspect.report.guard import is_loopback

log = logging.getLogger(__name__)


def serve(folder: Path, host: str, port: int, on_ready: Callable[[str], object]) -> None:
    """`on_ready` gets the page's address. At the end the report and exports are brought up to date."""
    key = "" if is_loopback(host) else secrets.token_urlsafe(16)
    # A list asks for a screenful of pictures at once, which waitress would log as overload.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with Store(folder) as store:
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, OverflowError) as error:
            raise SettingsError(f"cannot listen on {host} port {port}: {error}; try --port 0") from error
        desk = Desk(store)
        server = create_server(create_app(desk, key), sockets=[listener], threads=6)
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        on_ready(f"http://{name}:{listener.getsockname()[1]}/" + (f"?key={key}" if key else ""))
        server.run()
        if desk.decided:
            log.info("Writing the report and exports with your decisions")
            desk.update_outputs()
