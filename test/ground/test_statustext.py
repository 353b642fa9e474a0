import socket
import subprocess
import sys
import time
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymavlink.dialects.v20 import common

from insulator_inspect.core.errors import SettingsError
from insulator_inspect.ground import StatusTextSender
from insulator_inspect.ground.wording import alert_text


def alert(finding="a", tower="17", defects=("missing_disc",), status="active"):
    return {"id": finding, "properties": {"tower": tower, "defects": list(defects), "status": status}}


class Station:
    """A ground station on loopback."""

    def __init__(self):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(10)
        self.address = "{}:{}".format(*self.socket.getsockname())

    def hear(self):
        return common.MAVLink(None).decode(bytearray(self.socket.recv(300)))

    def heard_so_far(self):
        self.socket.setblocking(False)
        texts = []
        while True:
            try:
                texts.append(self.hear().text)
            except BlockingIOError:
                return texts


@pytest.fixture
def station():
    station = Station()
    with station.socket:
        yield station


@pytest.mark.parametrize("scheme", ["", "udpout:", "udp://"])
def test_an_alert_arrives_under_the_vehicles_id_at_a_severity_that_is_spoken(station, scheme):
    with closing(StatusTextSender(scheme + station.address, system_id=7)) as sender:
        sender.send(alert())
        message = station.hear()
    assert (message.get_type(), message.text) == ("STATUSTEXT", "Tower 17: missing disc")
    assert (message.get_srcSystem(), message.severity) == (7, common.MAV_SEVERITY_NOTICE)
    assert message.get_srcComponent() != common.MAV_COMP_ID_AUTOPILOT1


def test_without_an_address_nothing_is_started_or_imported():
    code = """
import sys, threading
from insulator_inspect.ground import StatusTextSender
sender = StatusTextSender()
sender.send({})
sender.close()
assert threading.active_count() == 1 and "pymavlink" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_burst_waits_its_turn_and_is_summed_up_at_the_end(station):
    with closing(StatusTextSender(station.address, interval_s=3600)) as sender:
        for number in range(1000):
            sender.send(alert(str(number), f"T{number}"))
        assert station.hear().text == "T0: missing disc"
        assert station.heard_so_far() == []
    assert station.heard_so_far() == [
        *(f"T{number}: missing disc" for number in range(1, 6)),
        "994 more insulator alerts: see the report",
    ]


def test_only_news_is_said(station):
    with closing(StatusTextSender(station.address, interval_s=3600)) as sender:
        sender.send(alert("said"))
        station.hear()
        sender.send(alert("said"))
        for feature in (
            alert("grows", "T2"),
            alert("grows", "T2", ["broken", "flashover"]),
            alert("unsaid", "T3"),
            alert("unsaid", "T3", status="retracted"),
            alert("twin", "T4"),
            alert("twin", "T4", status="merged"),
        ):
            sender.send(feature)
    assert station.heard_so_far() == ["T2: broken, flashover"]


def test_a_finding_that_was_said_is_withdrawn_aloud(station):
    with closing(StatusTextSender(station.address, interval_s=0)) as sender:
        sender.send(alert())
        station.hear()
        sender.send(alert(status="retracted"))
        assert station.hear().text == "Tower 17: missing disc withdrawn"


def test_a_station_that_refuses_is_diagnosed_and_gets_the_alert_once_it_listens(station):
    # While connected to itself, the station keeps its port but refuses everybody else.
    station.socket.connect(station.socket.getsockname())
    with closing(StatusTextSender(station.address, interval_s=0.02)) as sender:
        sender.send(alert())
        deadline = time.monotonic() + 10
        while not sender.problem and time.monotonic() < deadline:
            time.sleep(0.01)
        assert station.address in sender.problem
        port = station.socket.getsockname()
        station.socket.close()
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as station.socket:
            station.socket.bind(port)
            station.socket.settimeout(10)
            assert station.hear().text == "Tower 17: missing disc"


@pytest.mark.parametrize("address", ["tcp:127.0.0.1:5760", "/dev/ttyUSB0", "127.0.0.1:99999", "14550", "udp:14550"])
def test_an_address_that_cannot_work_is_refused_by_name(address):
    with pytest.raises(SettingsError, match="mavlink_address"):
        StatusTextSender(address)


@pytest.mark.parametrize(
    ("tower", "defects", "text"),
    [
        (None, ["broken"], "Insulator: broken"),
        ("T-4", ["broken", "broken", "flashover"], "T-4: broken, flashover"),
        ("Linares to Baeza 132 kV 117", ["missing_disc", "flashover"], "Linares to Baeza 132 kV 117: missing disc +1"),
        (
            "Guadalquivir Medio to Andujar 220 kV tower 117",
            ["missing_disc"],
            "..Medio to Andujar 220 kV tower 117: missing disc",
        ),
    ],
)
def test_tower_and_defect_both_survive_shortening(tower, defects, text):
    assert alert_text({"tower": tower, "defects": defects}) == text


@settings(derandomize=True, database=None, deadline=None)
@given(st.none() | st.text(max_size=80), st.lists(st.text(min_size=1, max_size=60), max_size=4), st.booleans())
def test_every_text_fits_49_bytes(tower, defects, withdrawn):
    assert len(alert_text({"tower": tower, "defects": defects}, withdrawn).encode()) <= 49
