"""Names of nodes, frames and folders, which differ between drones in different namespaces."""

import os
import secrets
import time
from pathlib import Path

INSPECTOR = "insulator_inspect"
PLAYER = "player"

RUN_VARIABLE = "INSULATOR_INSPECT_RUN"
"""Set once by a launch, so that a restarted inspector comes back to the same folder."""


def new_run() -> str:
    # The random part is for computers without a battery clock, which boot into the same minute every time.
    return f"{time.strftime('%Y-%m-%d_%H%M%S')}_{secrets.token_hex(2)}"


def default_folder(namespace: str) -> Path:
    return Path("inspections", namespace.strip("/"), os.environ.get(RUN_VARIABLE) or new_run())


def frame_name(namespace: str, frame: str) -> str:
    return f"{namespace.rstrip('/')}/inspection_{frame}".lstrip("/")
