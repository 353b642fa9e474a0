"""Record a flight as an MCAP bag."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Event
from insulator_inspect.flights.autopilots.plain import RANGE
from insulator_inspect.flights.bags.decoding import standard_types
from insulator_inspect.flights.publishing import MessageWriter

_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    10,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    QosLiveliness.AUTOMATIC,
    _UNSET,
    False,
)


def write_bag(folder: Path | str, events: Iterable[Event], compressed: bool = True) -> None:
    """`compressed` stores the pictures as JPEG."""
    if Path(folder).exists():
        raise FlightError(f"{folder} exists already; name a new folder for the bag")
    store = standard_types()
    classes = store.types | {RANGE: partial(store.types[RANGE], variance=0.0)}
    source = MessageWriter(classes.__getitem__, compressed=compressed)
    connections: dict[str, Any] = {}
    log_ns = 0
    with Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        for event in events:
            log_ns = max(log_ns, int(getattr(event, "stamp_ns", 0)))
            for topic, message in source.messages(event):
                kind = source.topics[topic]
                if topic not in connections:
                    qos = [_LATCHED] if topic.endswith("_static") else []
                    connections[topic] = bag.add_connection(topic, kind, typestore=store, offered_qos_profiles=qos)
                bag.write(connections[topic], log_ns, store.serialize_cdr(message, kind))
