"""The state of each place along a chain, from the reader's scores and what a lineman knows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import GAP, HIDDEN, SOUND
from insulator_inspect.detect.grid import Grid

DOUBT = 0.24
"""From this score a cap may be bare, so its disc is not sound."""
_SHELL = 0.42
"""The heat of a disc that marks a chain's end. Fittings reach less."""
_FAINT, _PLAIN = 0.25, 0.62
_WELL_READ = 0.72
MISCOUNT_EVERY = 25
"""On a chain of so many discs, one more or less than its twin is likelier a slip than a loss."""
_COVERED = 0.3
_PERHAPS_AXIS = 0.2
"""Behind steel an axis can only be guessed at."""
_SPARE = 3
_END_PRIOR, _EQUAL_TWIN_PRIOR, _SHORT_TWIN_PRIOR = -0.13, -0.22, 0.03
"""Added to the score of a cap beyond the last shell: on its own, beside a twin of as many discs, and of more."""


@dataclass(eq=False)
class Slots:
    """Evenly pitched places in a strip's pixels, with some to spare beyond each end of the chain."""

    places: Array
    diameters: Array
    disc: Array
    bare: Array
    covered: Array
    on_axis: Array
    doubled: bool
    first: int
    last: int
    """Of the shells that were seen."""

    @classmethod
    def along(cls, grid: Grid, places: Array) -> Slots | None:
        cells = grid.cells_at(places)
        shells = (grid.highest("disc")[cells] > _SHELL) & (grid.scores["bare"][cells] < _FAINT)
        shells = np.flatnonzero(shells & (grid.scores["hidden"][cells] < 0.8))
        if len(shells) < 2:
            return None
        places, cells = places[shells[0] : shells[-1] + 1], cells[shells[0] : shells[-1] + 1]
        doubled, reach = grid.scores["doubled"][cells].mean() > 0.6, min(4, len(places) - 1)
        diameters = grid.diameters[cells[np.arange(-_SPARE - 2, len(cells) + _SPARE + 2).clip(0, len(cells) - 1)]]
        steps = np.arange(1, _SPARE + 1)[:, None] / reach
        before, after = (end + (end - inner) * steps for end, inner in (places[[0, reach]], places[[-1, -1 - reach]]))
        cells = grid.cells_at(places := np.vstack([before[::-1], places, after]))
        # A bare cap's heat spills onto the places beside it, so there it counts only if it is nearly as high.
        bare = grid.highest("bare")[cells]
        beside = np.maximum(np.r_[0, bare[:-1]], np.r_[bare[1:], 0])
        bare = bare * ((bare >= beside) | (grid.scores["bare"][cells] > 0.7 * beside))
        return cls(
            places,
            np.convolve(diameters, np.full(5, 0.2), "valid"),
            grid.highest("disc")[cells],
            bare,
            grid.scores["hidden"][cells] > _COVERED,
            grid.scores["axis"][cells] > _PERHAPS_AXIS,
            bool(doubled),
            _SPARE,
            len(places) - _SPARE - 1,
        )

    @property
    def count(self) -> int:
        return self.last - self.first + 1

    @property
    def clarity(self) -> float:
        """How plainly its discs show, from 0 to 1."""
        return float(self.disc[self.first : self.last + 1].mean())

    @property
    def is_covered(self) -> bool:
        return self.doubled or bool((self.covered & self.on_axis)[self.first - 1 : self.last + 2].any())

    @property
    def next_places(self) -> Array:
        """Where a further disc would be, at either end."""
        return self.places[[self.first - 1, self.last + 1]]

    def usual_count(self, twins: Sequence[Slots]) -> int | None:
        counts = sorted(twin.count for twin in twins if twin is not self and abs(twin.count - self.count) <= 2)
        return counts[len(counts) // 2] if counts else None

    def catch_up(self, twins: Sequence[Slots]) -> None:
        """Twins have equal counts, so a chain that is short takes in a faint shell at its end."""
        end = max(self.first - 1, self.last + 1, key=self.disc.__getitem__)
        if self.count < (self.usual_count(twins) or 0) and self.disc[end] > _FAINT and self.bare[end] < _FAINT:
            self.first, self.last = min(self.first, end), max(self.last, end)

    def priors(self, twins: Sequence[Slots]) -> Array:
        """What to add to each bare score. A coupling looks like a cap, but twins have equal counts."""
        usual, priors = self.usual_count(twins), np.zeros(len(self.bare))
        at_end = _END_PRIOR
        if usual and usual <= self.count:
            at_end = _EQUAL_TWIN_PRIOR
        elif usual and usual < MISCOUNT_EVERY:
            at_end = _SHORT_TWIN_PRIOR
        # Where the discs themselves are faint, a cap can hardly be told from a fitting.
        priors[: self.first] = priors[self.last + 1 :] = at_end - max(0, _WELL_READ - self.clarity)
        return priors

    def states(self, gap_score: float) -> tuple[slice, list[str]]:
        """The places that hold a disc, and the state of each. Beyond its shells a chain goes on while caps do."""
        goes_on = (self.bare >= gap_score) | (self.covered & self.on_axis) | (self.disc > _PLAIN)
        start, stop = self.first, self.last + 1
        while start > 0 and goes_on[start - 1]:
            start -= 1
        while stop < len(goes_on) and goes_on[stop]:
            stop += 1
        sound = (self.disc >= _FAINT) & (self.bare < DOUBT) & ~self.covered
        # A doubtful cap beyond an end is more likely a coupling, so it is not counted, but it leaves that end unproven.
        sound[start] &= start == 0 or self.bare[start - 1] < DOUBT
        sound[stop - 1] &= stop == len(sound) or self.bare[stop] < DOUBT
        states = np.where(self.bare >= gap_score, GAP, np.where(sound, SOUND, HIDDEN))
        return slice(start, stop), states[start:stop].tolist()
