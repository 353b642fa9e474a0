"""`review`: the review page."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import threading
import webbrowser
from pathlib import Path

from insulator_inspect.report.server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="An inspection folder; a node may still be writing it")
    parser.add_argument("--host", default="127.0.0.1", help="Where to listen; beyond loopback the address gets a key")
    parser.add_argument("--port", type=int, default=8765, help="0 takes any free port (default: %(default)s)")
    parser.add_argument("--no-browser", action="store_true", help="Only print the address")


def run(options: argparse.Namespace) -> None:
    def announce(address: str) -> None:
        print(f"Review at {address} (Ctrl-C ends)", flush=True)
        # With no desktop, `webbrowser` would start a text browser in this terminal.
        desktop = sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
        if desktop and not options.no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    # A shell starts a background job with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    serve(options.folder, options.host, options.port, announce)
