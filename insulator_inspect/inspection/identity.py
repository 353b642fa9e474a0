"""Which known asset a sighting is of."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from insulator_inspect.geo.matching import GATE, Gaps, chances
from insulator_inspect.geo.place import Place
from insulator_inspect.inspection.asset import Asset
from insulator_inspect.inspection.sighting import Sighting

SAME_BOX = 0.3
"""In string lengths."""
CERTAIN, SURE, LIKELY, POSSIBLE = 0.9, 0.8, 0.5, 0.02
SEEN_BEFORE_ODDS, SETTLED_ODDS = 3.0, 30.0
SAME_DEFECT_ODDS = 8.0
"""Defects are rare, so two like ones in about the same place are probably one."""
TWIN_M = 0.8
"""Two boxes in one frame are one string only if both are measured to be this close."""
NEIGHBOUR_M = 3.0
TOGETHER_NS = 3 * 10**8
"""For less than this, a track that is losing its string may go on beside the one that has taken it up."""
RIVALS, COMPANIONS = 6, 8
"""As many as are weighed, so that the hundredth photo of a tower costs little more than the tenth."""
COMPANION_M, PASS_S = 30.0, 20.0


@dataclass(frozen=True)
class Match:
    asset: Asset | None = None
    rivals: Sequence[Asset] = ()
    """The assets that it may be, while none is sure,"""
    known: float = 0.0
    """and about how likely it is to be one of them."""
    double: Asset | None = None
    """A second asset that it surely is, and so a second entry for the same string."""

    def may_be_listed(self, defects: Collection[str]) -> bool:
        """Whether a rival is already a finding with these defects."""
        return any(set(defects) <= set(rival.announced) for rival in self.rivals)


def by_frames(sighting: Sighting, assets: Iterable[Asset]) -> Asset | None:
    """The asset that an earlier run or round of a loop saw in the same boxes, or that a break interrupted."""
    distances = [
        (_frame_distance(sighting, old), asset)
        for asset in assets
        if sighting not in asset.sightings and not _taken(asset, sighting)
        for old in asset.sightings
    ]
    distance, asset = min(distances, key=lambda pair: pair[0], default=(math.inf, None))
    return asset if distance < SAME_BOX else None


def _frame_distance(sighting: Sighting, old: Sighting) -> float:
    if sighting.reel.repeats(old.reel) and sighting.shared_ns(old) >= 0:
        return sighting.distance(old)
    # Where geometry cannot tell, an unmoved box in an unchanged picture can.
    new_place, old_place = sighting.place, old.place
    if (
        new_place
        and old_place
        and (new_place.method != "drone" or math.dist(new_place.point, old_place.point) > NEIGHBOUR_M)
    ):
        return math.inf
    return sighting.distance_after(old) if old.reel.stream == sighting.reel.stream else math.inf


def by_place(
    sighting: Sighting, defects: Collection[str], assets: Iterable[Asset], recent: Iterable[Sighting]
) -> Match:
    """`recent` sightings include its companions, whose pattern can settle what its own place cannot."""
    place = sighting.place
    known = [(asset, anchor) for asset in assets for anchor in asset.anchors() if anchor.method != "drone"]
    if place is None or place.method == "drone" or not known:
        return Match()
    gaps = Gaps.between([place], [anchor for _, anchor in known])
    chi_squares, vagueness = gaps.chi_squares()[0], gaps.vagueness()[0]
    # Each asset is judged by the one of its places that can be compared most closely.
    closest: dict[Asset, int] = {}
    for index in np.argsort(vagueness, kind="stable"):
        closest.setdefault(known[index][0], index)
    costs = chi_squares + np.log(vagueness)
    fitting = (known[i] for i in sorted(closest.values(), key=costs.__getitem__) if chi_squares[i] < GATE)
    rivals = dict(islice((pair for pair in fitting if not _taken(pair[0], sighting)), RIVALS))
    if not rivals:
        return Match()

    strings = [sighting, *_companions(sighting, place, recent)]
    places = [string.place for string in strings if string.place]
    best: dict[Asset, float] = {}
    for rival, anchor in rivals.items():
        if rival in best:
            continue
        group = _seen_with(anchor, [pair for pair in known if pair[1] not in places], sighting.sparse)
        # A rival from another pass competes only if it cannot be a second entry for this same string.
        others = {asset: other for asset, other in rivals.items() if _distinct(rival, anchor, asset, other)}
        field = others | group | {rival: anchor}
        odds = np.array([[_odds(string, asset) for asset in field] for string in strings])
        # Between two photos' guessed places that would be the only evidence, and it would hide the second defect.
        trusted = [asset for asset, other in field.items() if not sighting.sparse or place.measured or other.measured]
        odds[0] *= [SAME_DEFECT_ODDS if asset in trusted and {*defects} & {*asset.announced} else 1 for asset in field]
        shares = dict(zip(field, chances(places, list(field.values()), odds).tolist(), strict=True))
        for asset in field:
            if asset is rival or (asset in group and group[asset] is rivals.get(asset)):
                best.setdefault(asset, _pooled(asset, shares, field))
    possible = sorted((asset for asset in best if best[asset] > POSSIBLE), key=best.__getitem__, reverse=True)
    if possible and best[possible[0]] > SURE:
        first, second = possible[0], possible[1] if possible[1:] and best[possible[1]] > CERTAIN else None
        if second and (first.dormant or second.dormant or _distinct(first, rivals[first], second, rivals[second])):
            second = None
        return Match(first, double=second)
    # A video's glimpse from afar holds no verdict that a wrong match could spoil; a photo's one ray would misplace it.
    likely = (asset for asset in possible if best[asset] > LIKELY)
    glimpsed = (asset for asset in likely if all(old.blank and not old.sparse for old in asset.sightings))
    return Match(next(glimpsed, None), possible, sum(best.values()))


def _pooled(asset: Asset, shares: Mapping[Asset, float], places: Mapping[Asset, Place]) -> float:
    """Two measured entries for one string split its chance between them, and neither would ever be sure."""
    if shares[asset] < LIKELY / 2 or not places[asset].measured:
        return shares[asset]
    others = (other for other in shares if other is not asset and shares[other] > POSSIBLE and places[other].measured)
    doubles = (other for other in others if not _distinct(asset, places[asset], other, places[other]))
    return shares[asset] + sum(shares[other] for other in doubles)


def again(asset: Asset, near: Sequence[Asset]) -> Asset | None:
    """The asset that a vague one has turned out to be, now that more is known of those around it."""
    if not any(anchor.measured for other in near for anchor in other.anchors()):
        return None
    seen = [sighting for other in near for sighting in other.sightings]
    known = by_place(asset.sightings[0], asset.announced, near, seen).asset
    return None if known is None or seen_apart(known, asset) else known


def seen_apart(first: Asset, second: Asset) -> bool:
    """Whether some frame showed both."""
    return any(_taken(first, sighting) for sighting in second.sightings)


def _seen_with(anchor: Place, known: Sequence[tuple[Asset, Place]], photos: bool) -> dict[Asset, Place]:
    """The place of each asset in the same pass or photo; places fixed by many photos all go together."""
    if photos and anchor.measured:
        pairs = [(asset, other) for asset, other in known if other.measured]
    else:
        pairs = [pair for pair in known if abs(pair[1].time_s - anchor.time_s) <= (0 if photos else PASS_S)]
    group = dict(sorted(pairs, key=lambda pair: (pair[1].measured, -abs(pair[1].time_s - anchor.time_s))))
    return dict(sorted(group.items(), key=lambda pair: math.dist(pair[1].point, anchor.point))[: 2 * COMPANIONS])


def _distinct(first: Asset, first_place: Place, second: Asset, second_place: Place) -> bool:
    if seen_apart(first, second):
        return True
    doubt_m = 2 * math.sqrt(np.trace(first_place.scatter + second_place.scatter))
    apart = math.dist(first_place.point, second_place.point) > np.clip(doubt_m, TWIN_M, NEIGHBOUR_M)
    return bool(first_place.measured and second_place.measured and apart)


def _companions(sighting: Sighting, place: Place, recent: Iterable[Sighting]) -> list[Sighting]:
    distances = {
        other: math.dist(other.place.point, place.point)
        for other in recent
        if other is not sighting and other.reel == sighting.reel and other.shared_ns(sighting) >= 0
        if other.place and other.place.method == place.method
    }
    nearest = sorted(distances, key=distances.__getitem__)[:COMPANIONS]
    return [other for other in nearest if distances[other] < COMPANION_M]


def _odds(sighting: Sighting, asset: Asset) -> float:
    return SETTLED_ODDS if sighting in asset.sightings else 0 if _taken(asset, sighting) else SEEN_BEFORE_ODDS


def _taken(asset: Asset, sighting: Sighting) -> bool:
    """Whether the asset was another box in the frames of this sighting."""
    for other in asset.sightings:
        if other is not sighting and other.reel == sighting.reel:
            together = other.shared_ns(sighting) > TOGETHER_NS or other.span_ns == sighting.span_ns
            if together and not _twins(other.place, sighting.place):
                return True
    return False


def _twins(first: Place | None, second: Place | None) -> bool:
    return bool(
        first and second and first.measured and second.measured and math.dist(first.point, second.point) < TWIN_M
    )
