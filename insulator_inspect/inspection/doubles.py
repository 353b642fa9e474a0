"""Entries that separate photos made for one string, found by going over all the photos of a tower at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.geo.bundle import adjust
from insulator_inspect.geo.grouping import same_strings
from insulator_inspect.geo.locator import best_ray
from insulator_inspect.inspection.asset import Asset
from insulator_inspect.inspection.identity import seen_apart
from insulator_inspect.inspection.sighting import Sighting

ENTRIES, RAYS = 48, 240
"""As many as are solved together."""
VAGUEST_M = 15.0
"""A photo whose tags leave more doubt than this about a string adds nothing."""
OTHER_CONDITION_ODDS = 0.25
"""For a flagged entry and a healthy one: a defect may show in one view and not in the next."""


def doubles(assets: Iterable[Asset]) -> list[list[Asset]]:
    """The sets of assets that are one string. Of a crowd, the best known are considered, and then the first."""
    views: dict[Asset, list[tuple[str, Array]]] = {}
    for asset in sorted(assets, key=lambda asset: -len(asset.sightings)):
        if len(views) == ENTRIES or sum(map(len, views.values())) >= RAYS:
            break
        if photos := [sighting.main_rays for sighting in asset.sightings if _is_usable(sighting)]:
            views[asset] = [(datum, best_ray(rays)) for datum, rays in photos]
    # The strings of one photo follow each other, so that they soon bear out a pairing or refute it.
    entries = sorted(views, key=lambda asset: (-len(views[asset]), asset.sightings[0].stamp_ns))
    fits = _fits(entries)
    if not fits.any():
        return []
    strings, datums, rays = zip(*((n, *view) for n, asset in enumerate(entries) for view in views[asset]), strict=True)
    typical = min((s.length for asset in entries for s in asset.sightings), key=lambda length: length.std)
    bundle = adjust(np.concatenate(rays), datums, np.array(strings), typical.metres)
    groups = ([entries[index] for index in group] for group in same_strings(bundle, fits))
    return [part for group in groups for part in _harmless_parts(group) if len(part) > 1]


def _is_usable(sighting: Sighting) -> bool:
    place = sighting.place
    if not (sighting.sparse and place and place.datum) or place.method == "drone":
        return False
    return bool(np.linalg.norm(place.biases) < VAGUEST_M)


def _fits(entries: list[Asset]) -> Array:
    conditions = [asset.verdict().condition for asset in entries]
    fits = np.zeros((len(entries), len(entries)))
    for row, column in combinations(range(len(entries)), 2):
        if not seen_apart(entries[row], entries[column]):
            differ = {conditions[row], conditions[column]} == {"flagged", "healthy"}
            fits[row, column] = fits[column, row] = OTHER_CONDITION_ODDS if differ else 1
    return fits


def _harmless_parts(group: list[Asset]) -> Iterator[list[Asset]]:
    """Should the match be wrong after all, a neighbour's photos must not have outvoted a defect."""
    flagged = [asset for asset in group if asset.verdict().defects]
    if _keeps_defects(group):
        yield group
    else:
        yield from filter(_keeps_defects, (flagged, [asset for asset in group if asset not in flagged]))


def _keeps_defects(group: list[Asset]) -> bool:
    joined = Asset("", [sighting for asset in group for sighting in asset.sightings]).verdict()
    return all(joined.defects.keys() >= asset.verdict().defects.keys() for asset in group)
