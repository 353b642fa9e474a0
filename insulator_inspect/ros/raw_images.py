"""Take a raw picture from the middleware with one copy of its pixels, where rclpy makes three.

rclpy fills a C message, copies its pixels into `bytes`, and copies those into an array. Here the same functions fill
and convert the C message, but the pixels stay in it, and it lives as long as anything views them.
"""

from __future__ import annotations

import ctypes
from ctypes import PYFUNCTYPE, byref, c_bool, c_char_p, c_int64, c_size_t, c_uint64, c_void_p, py_object
from typing import Any

import numpy as np
from rclpy.impl.implementation_singleton import rclpy_implementation
from sensor_msgs.msg import Image

_NOTHING_TO_TAKE = 401
_NO_SEQUENCE_NUMBER = 2**64 - 1


class _Pixels(ctypes.Structure):
    """`sensor_msgs__msg__Image`, as far as the length of its data."""

    _fields_ = (("other_fields", ctypes.c_byte * 72), ("address", c_void_p), ("size", c_size_t))


class _Info(ctypes.Structure):
    """`rmw_message_info_t`, with room to spare for the fields that follow."""

    _fields_ = (("sent_ns", c_int64), ("received_ns", c_int64), ("sequence", c_uint64), ("rest", ctypes.c_byte * 256))


def _generated(name: str, *signature: Any) -> Any:
    """One of the C functions that rclpy itself calls for an `Image`."""
    unwrap = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    return PYFUNCTYPE(*signature)(unwrap(getattr(type(Image), name), None))


type(Image).__import_type_support__()
_create = _generated("_CREATE_ROS_MESSAGE", c_void_p)
_destroy = _generated("_DESTROY_ROS_MESSAGE", None, c_void_p)
_from_python = _generated("_CONVERT_FROM_PY", c_bool, py_object, c_void_p)
_to_python = _generated("_CONVERT_TO_PY", py_object, c_void_p)
_rcl_take = ctypes.CDLL(rclpy_implementation.__file__).rcl_take


class _CMessage:
    def __init__(self) -> None:
        self.address, self._destroy = _create(), _destroy
        self.pixels = _Pixels.from_address(self.address)

    def __del__(self) -> None:
        self._destroy(self.address)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return {"version": 3, "typestr": "|u1", "shape": (self.pixels.size,), "data": (self.pixels.address, False)}


def has_known_layout() -> bool:
    """Whether this ROS release and processor keep the pixels where `_Pixels` says."""
    probe, mark = _CMessage(), b"pixel"
    _from_python(Image(data=mark), probe.address)
    return probe.pixels.size == len(mark) and np.asarray(probe).tobytes() == mark


def take_image(subscription: Any) -> tuple[Image, dict[str, Any]] | None:
    """As the subscription handle's `take_message`, but the message's `data` is a NumPy array."""
    taken, info = _CMessage(), _Info()
    code = _rcl_take(c_void_p(subscription.handle.pointer), c_void_p(taken.address), byref(info), None)
    if code == _NOTHING_TO_TAKE:
        return None
    if code:
        raise RuntimeError(f"cannot take a message from {subscription.topic_name}: rcl error {code}")
    size, taken.pixels.size = taken.pixels.size, 0
    message = _to_python(taken.address)
    if size:
        taken.pixels.size = size
        message._data = np.asarray(taken)  # The public setter would copy.
    return message, {
        "source_timestamp": info.sent_ns,
        "received_timestamp": info.received_ns,
        "publication_sequence_number": None if info.sequence == _NO_SEQUENCE_NUMBER else info.sequence,
    }
