"""Find assets by place and by frame, with only those in use held in memory."""

from __future__ import annotations

import json
import zlib
from collections import OrderedDict
from collections.abc import Iterable
from itertools import product

import numpy as np

from insulator_inspect.geo.place import Place
from insulator_inspect.inspection.asset import Asset
from insulator_inspect.inspection.sighting import Sighting
from insulator_inspect.inspection.store import Store

CELL_M = 60.0
"""Assets within half of this of a place are always found."""
TICK_BITS = 35
"""Frames are looked up in spans of about half a minute."""
HELD, NEWEST = 64, 400


def frame_keys(stream: str, first_ns: int, last_ns: int) -> list[str]:
    return [f"{stream}@{span}" for span in range(first_ns >> TICK_BITS, (last_ns >> TICK_BITS) + 1)]


def _cells(place: Place, reach: Iterable[float]) -> list[str]:
    # At height zero, so that the datum does not matter.
    foot = (place.point - place.axes[:, 2] * place.geodetic[2]) / CELL_M
    corners = np.floor(np.add.outer(foot, list(reach))).astype(int).tolist()
    return [f"{x},{y},{z}" for x, y, z in product(*corners)]


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: OrderedDict[str, Asset] = OrderedDict()
        self._crowd = 0
        """How many were near the last places asked for; the next will most likely need them too."""
        self._changes: dict[str, int] = {}
        self._ids: dict[str, list[str]] = {}
        for asset_id, keys in store.rows("SELECT asset, keys FROM states ORDER BY asset"):
            self._index(asset_id, json.loads(keys))

    def file(self, asset: Asset, change: int) -> list[str]:
        """Take note of an asset that is being stored under that change number, and return its keys."""
        keys = set()
        for sighting in asset.sightings:
            keys.update(frame_keys(sighting.reel.stream, *sighting.span_ns))
            keys.update(_cells(sighting.place, [0]) if sighting.place else ())
        self._index(asset.id, keys)
        self._held[asset.id], self._changes[asset.id] = asset, change
        return sorted(keys)

    def near(self, place: Place) -> list[Asset]:
        cells = _cells(place, [-0.5, 0.5])
        self._crowd = max(min(len(self.ids(cells)), NEWEST), self._crowd - 1)
        return self._under(cells)

    def in_frames_of(self, sighting: Sighting) -> list[Asset]:
        """Those of the moments before included."""
        first_ns, last_ns = sighting.span_ns
        return self._under(frame_keys(sighting.reel.stream, first_ns - (1 << TICK_BITS), last_ns))

    def _under(self, keys: Iterable[str]) -> list[Asset]:
        """The newest only. Keys are never taken back, so some of these may no longer be there."""
        return [asset for asset in map(self.get, self.ids(keys)[-NEWEST:]) if asset.sightings]

    def ids(self, keys: Iterable[str] | None = None) -> list[str]:
        return sorted(
            {name for key in (self._ids if keys is None else keys) for name in self._ids.get(key, ())},
            key=lambda name: (len(name), name),
        )

    def get(self, asset_id: str) -> Asset:
        if asset_id not in self._held:
            query = "SELECT state, feature, alert FROM assets JOIN states ON asset = id WHERE id = ?"
            ((state, feature, alert),) = self._store.rows(query, asset_id)
            sightings = [Sighting.from_state(part) for part in json.loads(zlib.decompress(state))]
            self._held[asset_id] = Asset(asset_id, sightings, json.loads(feature), alert and json.loads(alert))
        self._held.move_to_end(asset_id)
        return self._held[asset_id]

    def release(self, stored_change: int) -> None:
        """Let go of the assets used longest ago, unless they are in view or not yet safe in the store."""
        for asset in list(self._held.values())[: -HELD - self._crowd]:
            if self._changes.get(asset.id, 0) <= stored_change and all(part.ended for part in asset.sightings):
                del self._held[asset.id]
                self._changes.pop(asset.id, None)

    def _index(self, asset_id: str, keys: Iterable[str]) -> None:
        for key in keys:
            if asset_id not in (ids := self._ids.setdefault(key, [])):
                ids.append(asset_id)
