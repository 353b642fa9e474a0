"""Views of one string added up disc by disc."""

from __future__ import annotations

import math
from dataclasses import dataclass

from insulator_inspect.core.chains import HIDDEN, SOUND, Reading

SEEN, UNSEEN, DAMAGED = "o", "?", "x"
_LOCAL = ("", "cut", "covered", "unclear")
"""Hindrances that leave the other discs readable."""
_STEEP = 0.8
_SAME_HEADING_RAD = math.radians(50)


@dataclass(frozen=True)
class DiscRow:
    """What one view saw at each place along a string. Of parallel chains the worst counts, since views mix them up."""

    marks: str
    chains: int
    heading_rad: float
    """From its first disc to its last, in the picture."""

    @classmethod
    def of(cls, reading: Reading | None) -> DiscRow | None:
        chains = reading.disc_chains if reading and reading.hindrance in _LOCAL else []
        if len({len(chain) for chain in chains}) != 1:
            return None
        places = (set(states) - {SOUND} for states in zip(*(chain.states for chain in chains), strict=True))
        marks = "".join(DAMAGED if states - {HIDDEN} else UNSEEN if states else SEEN for states in places)
        x, y = (chains[0].places[-1] - chains[0].places[0]).tolist()
        return cls(marks, len(chains), round(math.atan2(y, x), 2))

    @property
    def counted(self) -> bool:
        """Whether both ends were seen, so that it has the string's true length."""
        return UNSEEN not in (self.marks[0], self.marks[-1])

    def marked(self, mark: str) -> set[int]:
        return {number for number, other in enumerate(self.marks) if other == mark}

    def sound_in(self, whole: DiscRow, same_side: bool) -> set[int]:
        """Which discs of a `counted` view this one saw sound. If it might lie either way round, those of both ways."""
        turn = math.cos(self.heading_rad - whole.heading_rad)
        hangs = all(abs(math.sin(row.heading_rad)) > _STEEP for row in (self, whole))
        ways = [self.marks, self.marks[::-1]]
        if (same_side or hangs) and abs(turn) > math.cos(_SAME_HEADING_RAD):
            ways = [ways[turn < 0]]
        count = len(whole.marks)
        if self.chains < whole.chains or len(self.marks) > count or (self.counted and len(self.marks) < count):
            return set()
        return set.intersection(*(_counted_from_an_end(marks, count) for marks in ways))


def _counted_from_an_end(marks: str, count: int) -> set[int]:
    if marks[0] == marks[-1] == UNSEEN and len(marks) < count:
        return set()
    start = count - len(marks) if marks[0] == UNSEEN else 0
    return {number for number, mark in enumerate(marks, start) if mark == SEEN}
