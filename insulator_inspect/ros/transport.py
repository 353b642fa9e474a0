"""Set a process up to move large frames quickly. Needs no ROS import, because it must come before rclpy starts."""

from __future__ import annotations

import ctypes
import fcntl
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile

from insulator_inspect.core.paths import share_dir

SHARED_MEMORY = Path("/dev/shm")
MIB = 2**20

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_SEGMENT_LOCK = re.compile(r"fast(dds|rtps)_[0-9a-f]{16}_el")
_WRITER = """<data_writer profile_name="radio_link" is_default_profile="true">
<times><{period}><sec>0</sec><nanosec>200000000</nanosec></{period}></times>
</data_writer>"""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def shipped_profile() -> Path:
    return share_dir() / "config" / "fastdds.xml"


@contextmanager
def tuned(segment_mib: int) -> Iterator[None]:
    """Start rclpy and make the first node inside this. The segment need only hold what this process sends."""
    _keep_freed_frames()
    reclaim_segments()
    chosen = {name: os.environ[name] for name in _PROFILE_VARIABLES if os.environ.get(name)}
    # Our own file, exported for the camera's sake, is not a choice against tailoring it.
    if any(Path(path).resolve() != shipped_profile().resolve() for path in chosen.values()):
        yield
        return
    has_fastdds_3 = int(version("rclpy").split(".")[0]) >= 9
    with NamedTemporaryFile("w", suffix=".xml") as file:
        file.write(_tailored_profile(segment_mib, has_fastdds_3))
        file.flush()
        for name in chosen:
            del os.environ[name]
        os.environ[_PROFILE_VARIABLES[has_fastdds_3]] = file.name
        try:
            yield
        finally:
            del os.environ[_PROFILE_VARIABLES[has_fastdds_3]]
            os.environ.update(chosen)


def _keep_freed_frames() -> None:
    """By default glibc unmaps each frame when it is freed, and faults the next one in page by page."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 128 * MIB)
    libc.mallopt(_M_TRIM_THRESHOLD, 256 * MIB)


def release_freed_memory() -> None:
    """Loading a model frees far more than any frame will need again."""
    ctypes.CDLL(None).malloc_trim(0)


def _tailored_profile(segment_mib: int, has_fastdds_3: bool) -> str:
    # All of a segment is resident memory, and one that does not fit makes Fast DDS fall back to UDP.
    size = max(MIB, min(segment_mib * MIB, shutil.disk_usage(SHARED_MEMORY).free // 2))
    writer = _WRITER.format(period="heartbeat_period" if has_fastdds_3 else "heartbeatPeriod")
    profile = re.sub(r"(?<=<segment_size>)\d+", str(size), shipped_profile().read_text())
    # Humble obeys this by adding a loopback transport to the profile's, and would leave ours open to the network.
    if not has_fastdds_3 and os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        profile = re.sub(r"(?<=<userTransports>)(.*?)<transport_id>link_udp</transport_id>", r"\1", profile, flags=re.S)
    return profile.replace("</profiles>", f"{writer}</profiles>")


def reclaim_segments(folder: Path = SHARED_MEMORY) -> None:
    """Remove this user's segments whose process was killed. A live owner holds the lock file beside its segment."""
    for lock in folder.glob("fast*_el"):
        if not _SEGMENT_LOCK.fullmatch(lock.name):
            continue
        with suppress(OSError):
            status = lock.stat()
            # An owner creates the file a moment before it locks it.
            if status.st_uid == os.getuid() and abs(time.time() - status.st_mtime) > 1:
                with lock.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                    lock.unlink()
