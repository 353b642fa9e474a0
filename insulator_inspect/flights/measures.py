"""Measurements, with each source's way of saying "unknown" turned into None."""

from __future__ import annotations

import math
from typing import Any

from insulator_inspect.core.telemetry import Datum, Fix, FixLost

_HIGHEST_M = 20_000


def number(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError, ZeroDivisionError):
        return None


def positive(value: float | None) -> float | None:
    return float(value) if value is not None and 0 < value < math.inf else None


def deviation(variance: float) -> float | None:
    return positive(variance) and math.sqrt(variance)


def rtk_is_solved(state: float) -> bool:
    """DJI's solution states from 32 to 49 are float, and 50 is fixed."""
    return 32 <= state <= 50


def checked_fix(
    stamp_ns: int,
    latitude: float,
    longitude: float,
    height_m: float | None,
    datum: Datum,
    horizontal_std_m: float | None = None,
    vertical_std_m: float | None = None,
) -> Fix | FixLost:
    """Receivers without a position report NaN, or 0, 0."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 180) or max(abs(latitude), abs(longitude)) < 1e-6:
        return FixLost(stamp_ns)
    height_m = float(height_m) if height_m is not None and abs(height_m) < _HIGHEST_M else None
    deviations = positive(horizontal_std_m), positive(vertical_std_m)
    return Fix(stamp_ns, float(latitude), float(longitude), height_m, datum, *deviations)
