import os
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from insulator_inspect.ros import transport


def segments_of(process):
    """Those whose lock it holds."""
    files = (str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir() if link.exists())
    return [Path(name.removesuffix("_el")) for name in files if name.endswith("_el") and "_port" not in name]


def test_segments_of_a_killed_node_are_reclaimed_and_those_of_a_live_one_kept(drone):
    inspector = drone.inspector()
    segments = segments_of(inspector)
    assert max(segment.stat().st_size for segment in segments) // transport.MIB == 8
    for segment in segments:
        os.utime(f"{segment}_el", (0, 0))
    transport.reclaim_segments()
    assert all(segment.exists() for segment in segments)
    inspector.end(signal.SIGKILL)
    transport.reclaim_segments()
    assert not any(segment.exists() for segment in segments)


def test_a_profile_of_the_users_own_is_kept(drone):
    profile = drone.cwd / "mine.xml"
    profile.write_text(transport.shipped_profile().read_text().replace("50331648", str(3 * transport.MIB)))
    variables = dict.fromkeys(["FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"], str(profile))
    inspector = drone.inspector({"RIG": "colours"} | variables)
    assert max(segment.stat().st_size for segment in segments_of(inspector)) // transport.MIB == 3


@pytest.mark.parametrize(("localhost_only", "transports"), [("0", ["frames_shm", "link_udp"]), ("1", ["frames_shm"])])
def test_humbles_localhost_only_is_not_overruled(monkeypatch, localhost_only, transports):
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", localhost_only)
    monkeypatch.setattr(transport, "version", lambda _: "3.3.16")
    with transport.tuned(1):
        profile = ElementTree.parse(os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"])
    assert [each.text for each in profile.findall(".//{*}userTransports/{*}transport_id")] == transports
