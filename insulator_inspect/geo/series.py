"""The recent samples of one kind of telemetry."""

from __future__ import annotations

from bisect import bisect_left
from typing import Generic, Protocol, TypeVar

from insulator_inspect.core.units import SECOND_NS

KEPT = 2048
"""Some seconds' worth at the fastest rates at which autopilots publish."""


class Stamped(Protocol):
    @property
    def stamp_ns(self) -> int: ...


T = TypeVar("T", bound=Stamped)


class Series(Generic[T]):
    """In the order of their stamps, with bounded memory."""

    def __init__(self) -> None:
        self._stamps: list[int] = []
        self._samples: list[T] = []

    def add(self, sample: T) -> None:
        index = bisect_left(self._stamps, sample.stamp_ns)
        if self._stamps and self._stamps[-1] - sample.stamp_ns > SECOND_NS:
            # Time has jumped back, and what follows may not be what was recorded for it before.
            del self._stamps[index:], self._samples[index:]
        end = index + (self._stamps[index : index + 1] == [sample.stamp_ns])
        self._stamps[index:end], self._samples[index:end] = [sample.stamp_ns], [sample]
        if len(self._stamps) > KEPT:
            del self._stamps[: KEPT // 4], self._samples[: KEPT // 4]

    @property
    def newest_ns(self) -> int | None:
        return self._stamps[-1] if self._stamps else None

    def nearest(self, stamp_ns: int, within_s: float) -> T | None:
        index = bisect_left(self._stamps, stamp_ns)
        near = min(self._samples[max(index - 1, 0) : index + 1], key=lambda s: abs(s.stamp_ns - stamp_ns), default=None)
        return near if near and abs(near.stamp_ns - stamp_ns) <= within_s * SECOND_NS else None

    def around(self, stamp_ns: int, gap_s: float, hold_s: float) -> tuple[T, T, float] | None:
        """The samples on either side, if at most `gap_s` apart, and how far between them the stamp lies.

        Failing that, a sample at most `hold_s` away stands for both.
        """
        index = bisect_left(self._stamps, stamp_ns)
        if 0 < index < len(self._stamps):
            before, after = self._stamps[index - 1 : index + 1]
            if after - before <= gap_s * SECOND_NS:
                return self._samples[index - 1], self._samples[index], (stamp_ns - before) / (after - before)
        near = self.nearest(stamp_ns, hold_s)
        return (near, near, 0.0) if near else None
