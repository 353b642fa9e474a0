"""A bag's bytes as messages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from insulator_inspect.core.errors import FlightError
from insulator_inspect.flights.bags.compression import ZSTD_MAGIC, unpack
from insulator_inspect.flights.bags.layouts import known_definitions
from insulator_inspect.flights.bags.records import Channel, Record

_BASIC_PACKAGES = ("builtin_interfaces/", "std_msgs/msg/Header", "geometry_msgs/msg/Quaternion")


class MessageDecoder:
    """Only the types that are used get parsed, so a definition that rosbags cannot read harms no other topic."""

    def __init__(self) -> None:
        self._stores: dict[Channel, Any] = {}

    def decode(self, record: Record) -> Any:
        channel, data = record.channel, record.data
        if not channel.ros1 and data.startswith(ZSTD_MAGIC):
            data = unpack("zstd", data)
        fitted = self._stores.get(channel)
        for store in [fitted] if fitted else _candidates(channel):
            with suppress(Exception):  # Generated code raises whatever the bytes lead it to.
                message = (store.deserialize_ros1 if channel.ros1 else store.deserialize_cdr)(
                    memoryview(data), channel.type
                )
                self._stores[channel] = store
                return message
        advice = (
            "" if fitted or channel.definition else "; if its layout is unusual, source the workspace that defines it"
        )
        raise FlightError(f"not a whole {channel.type}{advice}")


@cache
def standard_types(distribution: Stores = Stores.ROS2_JAZZY) -> Any:
    return get_typestore(distribution)


def _candidates(channel: Channel) -> Iterator[Any]:
    """Stores that may fit, the most trustworthy first. Jazzy's standard types are Humble's but for Range."""
    standard = not channel.ros1 and channel.type in standard_types().types
    if standard:
        yield standard_types()
    for definition in (channel.definition, *_installed_definitions(channel.type), *known_definitions(channel.type)):
        if definition:
            yield _store(channel.type, definition, channel.ros1)
    if standard:
        yield standard_types(Stores.ROS2_HUMBLE)


def _installed_definitions(type_name: str) -> Iterator[str]:
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        with suppress(OSError, ValueError):
            yield (Path(prefix) / "share" / f"{type_name}.msg").read_text(encoding="utf-8")


@cache
def _store(type_name: str, definition: str, ros1: bool) -> Any:
    """A store in which nothing is found, if the definition cannot be parsed."""
    store = get_typestore(Stores.EMPTY)
    with suppress(Exception):
        types = (
            {}
            if ros1
            else {
                name: fields for name, fields in standard_types().fielddefs.items() if name.startswith(_BASIC_PACKAGES)
            }
        )
        if idl_parts := re.split(r"^=+\nIDL: .*\n", definition, flags=re.MULTILINE)[1:]:
            for part in idl_parts:
                types |= get_types_from_idl(part)
        else:
            types |= get_types_from_msg(definition, type_name)
        # A damaged definition may still parse, and would then give a standard type without its fields.
        standard = standard_types(Stores.ROS2_HUMBLE).fielddefs
        if all(_field_names(standard[name]) <= _field_names(types[name]) for name in types.keys() & standard.keys()):
            store.register(types)
    return store


def _field_names(definition: Any) -> set[str]:
    """ROS 1 spells the matrices of CameraInfo in capitals."""
    return {name.lower() if len(name) == 1 else name for name, _ in definition[1]}
