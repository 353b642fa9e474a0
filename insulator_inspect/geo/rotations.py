"""Rotation matrices between east-north-up, forward-left-up and optical frames."""

from __future__ import annotations

import math

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array

FLU_FROM_OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def from_euler(roll: float, pitch: float, yaw: float) -> Array:
    """Right-handed turns in radians: about z, then the new y, then the new x."""
    x, y, z = (cv2.Rodrigues(turn)[0] for turn in np.diag(np.array([roll, pitch, yaw], float)))
    return np.asarray(z @ y @ x)


def from_compass_angles(roll_deg: float, pitch_deg: float, yaw_deg: float) -> Array:
    """`enu_from_flu` for angles as a pilot gives them: right side down, nose up, and clockwise from north."""
    return from_euler(math.radians(roll_deg), math.radians(-pitch_deg), math.radians(90 - yaw_deg))


def level(enu_from_body: Array) -> Array:
    """The rotation with the same heading and neither roll nor pitch."""
    return from_euler(0, 0, math.atan2(enu_from_body[1, 0], enu_from_body[0, 0]))


def turn(first: Array, second: Array) -> Array:
    """The axis, in the frame that both map into, times the angle that takes one rotation to the other."""
    return np.asarray(cv2.Rodrigues(second @ first.T)[0].ravel())


def cross_matrix(vector: Array) -> Array:
    """`rows @ cross_matrix(v)` is `v` crossed with each row, at a tenth of the cost of `np.cross`."""
    x, y, z = vector
    return np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])


def between(first: Array, second: Array, share: float) -> tuple[Array, float]:
    """The rotation `share` of the short way from one to the other, and the angle of the whole way."""
    whole = turn(first, second)
    return cv2.Rodrigues(whole * share)[0] @ first, math.hypot(*whole)
