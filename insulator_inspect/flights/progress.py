"""A bar for the reading that comes before any result."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], unit: str, total: int | None = None) -> Iterable[T]:
    """Shown only on a terminal, and only once the reading has taken a second."""
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f" {unit}", delay=1, leave=False, disable=None)
