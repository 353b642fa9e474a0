"""A string disc by disc."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.boxes import around, centres, enclosing, sizes

SOUND, HIDDEN, GAP = "sound", "hidden", "missing_disc"
ROD = "polymer"
NO_STRING = "no_string"


@dataclass(frozen=True, eq=False)
class Chain:
    """Two or more discs in order, shattered ones included. A composite rod is a row of points on its axis."""

    places: Array
    """The middle of each shell, or of where it was: x, y in source pixels."""
    diameters_px: Array
    states: tuple[str, ...]
    """`SOUND`, `HIDDEN` or a defect's label."""
    material: str = ""
    """`glass`, `porcelain` or `ROD`, where it is known."""

    def __len__(self) -> int:
        return len(self.states)

    @property
    def steps(self) -> Array:
        """At each disc, the way to the next."""
        return np.asarray(np.gradient(self.places, axis=0))

    @property
    def pitches_px(self) -> Array:
        return np.asarray(np.hypot(*self.steps.T).clip(1e-3))

    @property
    def boxes(self) -> Array:
        """Round each shell, which is an ellipse that opens as the pitch is foreshortened."""
        along, pitches = self.steps / self.pitches_px[:, None], self.pitches_px / self.diameters_px
        opening = np.sqrt((1 - (pitches / 0.56) ** 2).clip(0.3**2))[:, None]
        return around(self.places, np.hypot(along[:, ::-1], along * opening) * self.diameters_px[:, None])

    def past_ends(self, pitches: float) -> Array:
        """The points so many pitches beyond its first disc and its last."""
        return np.asarray(self.places[[0, -1]] + self.steps[[0, -1]] * np.array([[-pitches], [pitches]]))

    def gap_box(self, index: int) -> Array:
        """A missing shell with the disc on either side, or at an end with the whole of its cap."""
        cap = self.places[index] + np.array([[-0.6], [0.6]]) * self.steps[index]
        return enclosing(np.vstack([self.boxes[max(index - 1, 0) : index + 2], np.tile(cap, 2)]))

    def distances(self, box: Array) -> Array:
        """From each disc to the middle of a box, as a share of how far that could be for a defect of this disc."""
        reach = np.maximum(0.65 * self.diameters_px, sizes(box).min() / 2)
        return np.asarray(np.linalg.norm(self.places - centres(box), axis=1) / reach)

    def hiding(self, discs: Container[int]) -> Chain:
        """With those of these discs that were sound hidden."""
        states = (HIDDEN if state == SOUND and index in discs else state for index, state in enumerate(self.states))
        return replace(self, states=tuple(states))

    def behind(self) -> Chain:
        """The chain that this one hides."""
        return replace(self, states=(HIDDEN,) * len(self))

    def with_state(self, index: int, state: str) -> Chain:
        return replace(self, states=(*self.states[:index], state, *self.states[index + 1 :]))

    def records(self) -> list[dict[str, Any]]:
        places = self.places.tolist()
        return [
            {"x": round(x, 1), "y": round(y, 1), "state": state}
            for (x, y), state in zip(places, self.states, strict=True)
        ]

    def to_label(self) -> dict[str, Any]:
        """As a labelled set holds it."""
        numbers = np.column_stack([self.places, self.diameters_px]).tolist()
        discs = [[*(round(n, 1) for n in row), state] for row, state in zip(numbers, self.states, strict=True)]
        return {"material": self.material, "discs": discs}

    @classmethod
    def from_label(cls, label: Mapping[str, Any]) -> Chain:
        discs: Sequence[Sequence[Any]] = label["discs"]
        numbers = np.array([(x, y, diameter) for x, y, diameter, _ in discs], np.float32)
        if len(discs) < 2 or not np.isfinite(numbers).all() or numbers[:, 2].min() <= 0:
            raise ValueError("a chain needs two or more discs, each with a place and a diameter above 0")
        return cls(numbers[:, :2], numbers[:, 2], tuple(str(disc[3]) for disc in discs), str(label.get("material", "")))


@dataclass(frozen=True, eq=False)
class Reading:
    """What one close look made of a string."""

    chains: tuple[Chain, ...] = ()
    """Side by side, all running the same way. A composite rod is among them."""
    hindrance: str = ""
    """One of `HINDRANCES`, unless every disc could have shown a gap."""

    @property
    def disc_chains(self) -> list[Chain]:
        return [chain for chain in self.chains if chain.material != ROD]


HINDRANCES = {
    "small": "too far away",
    "dark": "too dark",
    "bright": "too bright",
    "end_on": "seen end-on",
    "noisy": "too noisy",
    "blurred": "blurred",
    "cut": "cut off by the picture's edge",
    "covered": "partly covered",
    "unclear": "discs not made out",
    NO_STRING: "perhaps no string",
}
"""Why a view of a string proves nothing, as a word and as a phrase."""
