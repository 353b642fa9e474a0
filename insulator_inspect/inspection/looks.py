"""What close looks saw, and what follows from several of them."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean, median_low
from typing import Literal

from insulator_inspect.inspection.discs import DAMAGED, DiscRow

CONFIRMING = 3
"""The looks at a video that make a defect a finding, even if others did not show it."""
AS_GOOD = 0.8
"""A look at this share of the detail of those that saw a defect should have seen it too."""
SAME_SIDE_RAD = math.radians(25)
SAME_PASS_NS = 3 * 10**9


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
    hindrance: str = ""
    """Why it is not assessed, where that is known."""
    discs: DiscRow | None = None

    def is_from_side_of(self, other: Look) -> bool:
        return not (self.sight and other.sight) or math.dist(self.sight, other.sight) < SAME_SIDE_RAD

    def sound_in(self, whole: Look) -> set[int]:
        """The discs of a look at the whole string that this one saw sound."""
        if not (self.discs and whole.discs and whole.discs.counted):
            return set()
        # Without directions, only frames within a few seconds of each other are surely from one side.
        near = bool(self.sight and whole.sight) or abs(self.tick_ns - whole.tick_ns) < SAME_PASS_NS
        return self.discs.sound_in(whole.discs, near and self.is_from_side_of(whole))

    def contradicts(self, hit: Look) -> bool:
        """Whether it would have shown what `hit` saw: it is assessed, or saw those very discs sound."""
        damaged = hit.discs.marked(DAMAGED) if hit.discs else set()
        return self.is_from_side_of(hit) and (self.assessed or bool(damaged and damaged <= self.sound_in(hit)))


@dataclass(frozen=True)
class Verdict:
    condition: Literal["flagged", "healthy", "not_assessed"]
    defects: dict[str, int]
    score: float = 0.0
    hindrance: str = ""
    """Why a string is not assessed, where that is known."""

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
            any(map(look.contradicts, hits))
            for look in looks
            if label not in look.defects and look.detail >= AS_GOOD * detail
        )
        # A defect that turns up late on a string is more often a neighbour's, or the background's.
        unanimous = not misses and all(label in look.defects for look in looks if look.assessed)
        two_will_do = unanimous or (misses <= 1 if label in announced else final and not misses)
        enough = votes >= (2 if two_will_do else CONFIRMING)
        if enough and misses <= len(hits) + (label in announced):
            seen[label] = [look.defects[label] for look in hits]
        else:
            doubtful |= len(hits) > misses
    if not seen:
        if not doubtful and (any(look.assessed for look in looks) or _add_up(looks)):
            return Verdict("healthy", {})
        best = max(looks, key=lambda look: look.detail, default=None)
        return Verdict("not_assessed", {}, hindrance="unclear" if doubtful else best.hindrance if best else "")
    counts = {label: median_low(map(len, hits)) for label, hits in sorted(seen.items())}
    return Verdict("flagged", counts, max(fmean(map(max, hits)) for hits in seen.values()))


def _add_up(looks: Sequence[Look]) -> bool:
    """Whether every disc was seen sound in one look or another, going by the fullest count that any of them made."""
    counted = [(row.chains, len(row.marks), look) for look in looks if (row := look.discs) and row.counted]
    if not counted:
        return False
    _, count, whole = max(counted, key=lambda entry: entry[:2])
    return len(set().union(*(look.sound_in(whole) for look in looks))) == count
