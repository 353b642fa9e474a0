"""Turn sightings into assets, and changes of assets into records and alerts."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Sequence
from functools import reduce
from statistics import median

from insulator_inspect.geo.geodesy import ecef
from insulator_inspect.geo.line import Line
from insulator_inspect.geo.place import ANY_LENGTH, LINE_LENGTH_STD, Length
from insulator_inspect.inspection import identity
from insulator_inspect.inspection.asset import Asset
from insulator_inspect.inspection.catalogue import Catalogue, frame_keys
from insulator_inspect.inspection.doubles import ENTRIES, doubles
from insulator_inspect.inspection.evidence import Exposure
from insulator_inspect.inspection.looks import judge
from insulator_inspect.inspection.severity import SeverityRule
from insulator_inspect.inspection.sighting import Sighting
from insulator_inspect.inspection.store import Feature, Store, amended, is_finding
from insulator_inspect.inspection.timeline import Span, rfc3339
from insulator_inspect.inspection.writer import Record, Writer

RECENT, UNPLACED = 40, 200
FLEETING_VIEWS = 5
"""A video track shorter than this, with nothing confirmed, is taken for a false box."""
GLIMPSE_NS = 3 * 10**9
"""A briefer track that could not be assessed is too vague to list as a string; its tower counts as poorly seen."""
COVERED = 0.8
SCENE_M = 30.0
"""The entries of one tower lie within this of each other, even those that a single photo placed."""
NEWS = ("condition", "defect_counts", "severity", "tower", "located_by")
"""A change in these is announced at once; the rest wait until the string has left the picture."""


class Register:
    def __init__(self, store: Store, writer: Writer, line: Line, severity: SeverityRule, first_number: int) -> None:
        self.severity = severity
        self.stamp_ns = 0
        """Of the latest frame."""
        self._catalogue, self._writer, self._line = Catalogue(store), writer, line
        self._inspection, self._number, self._change = store.summary().inspection, first_number, store.change()
        self._assets: dict[Sighting, Asset] = {}
        """Of the tracks in view that have one."""
        self._recent: deque[Sighting] = deque(maxlen=RECENT)
        self._lengths_m: deque[float] = deque(maxlen=RECENT)
        """Of the strings measured last."""
        self._unplaced: deque[str] = deque()
        """New assets that were too vague to match; those around them may be placed better later."""
        self._joined: set[str] = set()
        """Those of them whose photos have been gone over already, together with a neighbour's."""

    def typical_length(self, given_m: float) -> Length:
        if given_m:
            return Length(given_m, LINE_LENGTH_STD)
        return Length(median(self._lengths_m), LINE_LENGTH_STD) if len(self._lengths_m) >= 3 else ANY_LENGTH

    def review(self, sighting: Sighting, in_view: Collection[Sighting], may_wait: bool) -> None:
        """Announce what a track in view has confirmed, or what has changed since."""
        asset = self._assets.get(sighting)
        if asset is None:
            defects = judge(sighting.looks).defects
            if not defects:
                return
            match = self._identify(sighting, defects, in_view)
            # Better a moment's delay than a second alert for a string that is already on the list.
            if may_wait and match.may_be_listed(defects):
                return
            asset = self._assets[sighting] = match.asset or self._new_asset()
            asset.add(sighting)
        self._publish(asset, only_news=True)

    def settle(self, sighting: Sighting, in_view: Collection[Sighting]) -> None:
        """Give a finished sighting its asset."""
        asset = self._assets.pop(sighting, None)
        defects = judge(sighting.looks, asset.announced if asset else (), final=True).defects
        sighting.end(defects)
        if not (asset or defects) and _is_negligible(sighting):
            return
        if asset is None or asset.sightings == [sighting]:
            match = self._identify(sighting, defects, in_view, asset)
            if not (asset or match.asset) and _is_ghost(sighting, defects, match):
                return
            known = self._merge(match.asset, match.double) if match.asset and match.double else match.asset
            if asset is None:
                asset = known or self._new_asset()
                asset.add(sighting)
            elif known:
                asset = self._merge(asset, known)
        self._recent.append(sighting)
        is_new = asset.sightings == [sighting] and not asset.dormant
        asset.sightings = [old for old in asset.sightings if not _replaces(sighting, old)]
        asset.prune()
        self._publish(asset)

        measured = [place for place in asset.anchors() if place.measured]
        if measured and not sighting.blank and (len(asset.sightings) >= 3 or sighting.place in measured):
            self._lengths_m.append(measured[-1].length.metres)
        if is_new and sighting.place and not measured:
            self._unplaced.append(asset.id)
        self.reconsider(leave=UNPLACED)

    def reconsider(self, leave: int = 0) -> None:
        """Try again to match the assets that were too vague, the oldest first."""
        while len(self._unplaced) > leave:
            asset = self._catalogue.get(self._unplaced.popleft())
            if not asset.dormant and asset.sightings and (place := asset.sightings[0].place):
                self._match_again(asset, [other for other in self._catalogue.near(place) if not other.dormant])
            self._joined.discard(asset.id)
            self._catalogue.release(self._writer.stored_change)
        self._catalogue.release(self._writer.stored_change)

    def withdraw(self, spans: Sequence[Span], before: tuple[int, int]) -> None:
        """Drop what earlier runs saw in these frames: the run that has just gone through them has the last word."""
        for stream, take, first_ns, last_ns in spans:
            for asset_id in self._catalogue.ids(frame_keys(stream, first_ns, last_ns)):
                asset = self._catalogue.get(asset_id)
                stale = [
                    old
                    for old in asset.sightings
                    if (old.reel.session, old.reel.number) <= before
                    and (old.reel.stream, old.reel.take or take) == (stream, take)
                    and first_ns <= old.span_ns[0] <= old.span_ns[1] <= last_ns
                ]
                if stale and stale == asset.sightings:
                    self._store(asset, amended(asset.feature, status="retracted"))
                elif stale:
                    asset.sightings = [old for old in asset.sightings if old not in stale]
                    self._publish(asset)
                self._catalogue.release(self._writer.stored_change)

    def refresh(self) -> None:
        """Describe every asset again, after the tower list or the severity rule has changed."""
        for asset_id in self._catalogue.ids():
            if (asset := self._catalogue.get(asset_id)).sightings and not asset.dormant:
                self._publish(asset, only_news=True)
            self._catalogue.release(self._writer.stored_change)

    def _match_again(self, asset: Asset, near: Sequence[Asset]) -> None:
        if asset.sightings[0].lone and asset.id not in self._joined:
            self._join_photos(asset, near)
        others = [other for other in near if other.sightings and other is not asset]
        tracked = not all(sighting.lone for other in (asset, *others) for sighting in other.sightings)
        if asset.sightings and tracked and (known := identity.again(asset, others)):
            self._publish(self._merge(asset, known))

    def _join_photos(self, asset: Asset, near: Sequence[Asset]) -> None:
        """Merge the doubles around an asset. Each merge corrects some photos' tags, which may bring out more."""
        points = {other: place.point for other in (asset, *near) if (place := other.place(self._line))}
        distances = {other: math.dist(point, points[asset]) for other, point in points.items()}
        scene = sorted((other for other in points if distances[other] < SCENE_M), key=distances.__getitem__)
        while groups := doubles(scene):
            for group in groups:
                self._publish(reduce(self._merge, group))
        done = {other.id for other in scene[: ENTRIES // 2] if distances[other] < SCENE_M / 2}
        self._joined |= done.intersection(self._unplaced)

    def _identify(
        self, sighting: Sighting, defects: Collection[str], in_view: Collection[Sighting], own: Asset | None = None
    ) -> identity.Match:
        if asset := identity.by_frames(sighting, self._catalogue.in_frames_of(sighting)):
            return identity.Match(asset)
        near = self._catalogue.near(sighting.place) if sighting.place else []
        recent = dict.fromkeys([*in_view, *self._recent])
        return identity.by_place(sighting, defects, [asset for asset in near if asset is not own], recent)

    def _new_asset(self) -> Asset:
        self._number += 1
        return Asset(f"{self._inspection}-{self._number - 1:04}")

    def _merge(self, *assets: Asset) -> Asset:
        """The id that ground control knows survives; of two such, the older."""
        kept, gone = sorted(assets, key=lambda asset: (not asset.announced, len(asset.id), asset.id))
        sightings = [sighting for asset in (kept, gone) if not asset.dormant for sighting in asset.sightings]
        kept.sightings, gone.sightings = sightings or kept.sightings, []
        kept.prune()
        self._assets |= {sighting: kept for sighting, asset in self._assets.items() if asset is gone}
        self._store(gone, amended(gone.feature, status="merged", merged_into=kept.id))
        return kept

    def _publish(self, asset: Asset, only_news: bool = False) -> None:
        verdict = asset.verdict()
        feature = asset.describe(verdict, self._line, self.severity)
        if only_news and asset.feature and not _is_news(asset.feature, feature):
            return
        shown = asset.evidence(verdict)
        exposures: list[Exposure] = []
        for sighting in asset.sightings:
            for evidence in sighting.evidence:
                if sighting.ended or evidence is shown:
                    exposures, evidence.exposures = exposures + evidence.exposures, []
        self._store(asset, feature, exposures)

    def _store(self, asset: Asset, feature: Feature, exposures: Sequence[Exposure] = ()) -> None:
        alert = None
        if feature != asset.feature and (is_finding(feature) or asset.announced):
            revision = {"revision": feature["properties"]["revision"] + 1, "revised": rfc3339(self.stamp_ns)}
            alert = feature = amended(feature, **revision)
            if asset.alert and feature["properties"]["condition"] != "flagged":
                # The string lives on; what is taken back is the finding as it was announced.
                alert = amended(asset.alert, status="retracted", **revision)
        asset.feature, asset.alert = feature, alert or asset.alert
        self._change += 1
        keys = self._catalogue.file(asset, self._change)
        state = [sighting.state() for sighting in asset.sightings]
        self._writer.put(Record(self._change, feature, asset.alert, alert is not None, keys, state, list(exposures)))


def _is_negligible(sighting: Sighting) -> bool:
    first_ns, last_ns = sighting.span_ns
    fleeting = sighting.views < FLEETING_VIEWS or (sighting.blank and last_ns - first_ns < GLIMPSE_NS)
    fleeting |= bool(sighting.brief and sighting.place and sighting.place.method == "size")
    return sighting.sliver or sighting.mistaken or (fleeting and not sighting.sparse)


def _is_ghost(sighting: Sighting, defects: Collection[str], match: identity.Match) -> bool:
    """Whether it says little, and is probably a known string although it cannot be told which."""
    if sighting.sparse:
        return sighting.blank and not sighting.suspect and match.known > 0.5
    if defects:
        return sighting.brief and match.may_be_listed(defects)
    return bool(match.rivals) and (sighting.blank or not (sighting.place and sighting.place.measured))


def _replaces(new: Sighting, old: Sighting) -> bool:
    first_ns, last_ns = old.span_ns
    return old.ended and new.reel.repeats(old.reel) and new.shared_ns(old) >= COVERED * (last_ns - first_ns)


def _is_news(old: Feature, new: Feature) -> bool:
    before, now = old["properties"], new["properties"]
    if any(before[name] != now[name] for name in ("status", *NEWS)):
        return True
    if new["geometry"] is None:
        return False
    moved_m = math.dist(*(ecef(*feature["geometry"]["coordinates"][1::-1]) for feature in (old, new)))
    return bool(moved_m > before["error_m"] or now["error_m"] < before["error_m"] / 2)
