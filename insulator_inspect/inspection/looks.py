"""What close looks saw, and what follows from several of them."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean, median_low
from typing import Literal

CONFIRMING = 3
"""The looks at a video that make a defect a finding, even if others did not show it."""
AS_GOOD = 0.8
"""A look at this share of the detail of those that saw a defect should have seen it too."""
SAME_SIDE_RAD = math.radians(25)


@dataclass(frozen=True)
class Look:
    tick_ns: int
    """Which frame of its stream."""
    detail: float
    """The string's length in pixels, less if it is cut off or overlaps another."""
    assessed: bool
    """Whether seeing no defect means something."""
    defects: dict[str, list[float]]
    """The scores of each label's boxes."""
    weight: int = 1
    """How many looks its defects count for: a strong photo needs no second."""
    sight: Sequence[float] = ()
    """The direction in which it looked, if known."""

    def is_from_side_of(self, other: Look) -> bool:
        return not (self.sight and other.sight) or math.dist(self.sight, other.sight) < SAME_SIDE_RAD


@dataclass(frozen=True)
class Verdict:
    condition: Literal["flagged", "healthy", "not_assessed"]
    defects: dict[str, int]
    score: float = 0.0

    @property
    def labels(self) -> list[str]:
        """One for each defect."""
        return [label for label, number in self.defects.items() for _ in range(number)]


def judge(looks: Sequence[Look], announced: Collection[str] = (), final: bool = False) -> Verdict:
    """What is `announced` takes more to refute than to doubt. Once looks are `final`, two from one side are enough."""
    seen: dict[str, list[list[float]]] = {}
    doubtful = False
    for label in {label for look in looks for label in look.defects}:
        hits = [look for look in looks if label in look.defects]
        votes, detail = sum(look.weight for look in hits), median_low(look.detail for look in hits)
        # Damage may show from one side only, and only from near.
        misses = sum(
            any(map(look.is_from_side_of, hits))
            for look in looks
            if look.assessed and label not in look.defects and look.detail >= AS_GOOD * detail
        )
        # A defect that turns up late on a string is more often a neighbour's, or the background's.
        unanimous = all(label in look.defects for look in looks if look.assessed)
        two_will_do = unanimous or (misses <= 1 if label in announced else final and not misses)
        enough = votes >= (2 if two_will_do else CONFIRMING)
        if enough and misses <= len(hits) + (label in announced):
            seen[label] = [look.defects[label] for look in hits]
        else:
            doubtful |= len(hits) > misses
    if not seen:
        assessed = any(look.assessed for look in looks)
        return Verdict("healthy" if assessed and not doubtful else "not_assessed", {})
    counts = {label: median_low(map(len, hits)) for label, hits in sorted(seen.items())}
    return Verdict("flagged", counts, max(fmean(map(max, hits)) for hits in seen.values()))
