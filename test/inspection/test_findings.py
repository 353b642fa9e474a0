"""One finding for each damaged string."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from insulator_inspect.core.frame import Frame
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Fix
from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.store import Store

MISSING = ("missing_disc",)


@pytest.mark.parametrize("one_network", [False, True])
def test_a_pass_gives_each_damaged_string_one_finding_where_it_hangs(world, inspect, one_network):
    world.one_network = one_network
    strings = world.add_tower(b=MISSING, e=("flashover",))
    outcome = inspect(world.fly())
    assert outcome.conditions == ["flagged"] * 2 + ["healthy"] * 4
    for finding, string in zip(outcome.findings, (strings[1], strings[4]), strict=True):
        properties = finding["properties"]
        assert properties["defects"] == list(string.defects)
        assert properties["located_by"] == "triangulation"
        assert world.error_m(finding, string) < 0.05 < properties["error_m"] < 1
        assert finding["geometry"]["coordinates"][2] == properties["height_m"] == pytest.approx(30, abs=0.05)
        revisions = [alert["properties"]["revision"] for alert in outcome.alerts if alert["id"] == finding["id"]]
        assert revisions == list(range(1, properties["revision"] + 1))
    assert len(outcome.alerts) <= 10


def test_the_alert_comes_within_a_second_of_the_first_view(world, inspect):
    world.add_tower(f=MISSING)
    first = inspect(world.fly(start=(0, 0, 30), rate_hz=30, seconds=2, end=(8, 0, 30))).alerts[0]["properties"]
    assert first["time"] == "2026-05-28T20:26:40.000Z"
    assert first["revised"] < "2026-05-28T20:26:40.700Z"


def test_detections_come_back_at_once_with_their_tracks(world, folder):
    world.add_tower(b=MISSING)
    with Inspection(folder, Settings(), world) as inspection:
        answers = [inspection.feed(event) for event in world.fly(start=(0, 0, 30), end=(4, 0, 30), seconds=1)]
    answers = [answer for answer in answers if answer is not None]
    assert [answer.tracks[:6].tolist() for answer in answers] == [[1, 2, 3, 4, 5, 6]] * 10
    assert {track for answer in answers for track in answer.tracks[~answer.is_string]} == {2}


def test_close_looks_stay_within_their_budget(world, inspect):
    for east in range(0, 100, 5):
        world.add_tower(east)
    counters = inspect(world.fly(end=(104, 0, 30), seconds=30, rate_hz=30)).status.counters
    assert 120 <= world.looks == counters["looks"] < counters["frames"] / 5


def test_a_hover_stops_spending_looks(world, inspect):
    world.add_tower(b=MISSING)
    outcome = inspect(world.fly((0, 0, 30), (0, 0, 30), seconds=40))
    assert len(outcome.findings) == 1
    assert world.looks < 30


def test_a_defect_in_one_frame_raises_no_alert(world, inspect):
    world.add_tower()
    seen = set()
    world.false_defects = lambda string, _: () if id(string) in seen else seen.add(id(string)) or MISSING
    outcome = inspect(world.fly())
    assert len(seen) == 6
    assert not outcome.alerts
    assert outcome.conditions == ["healthy"] * 6


def test_a_defect_that_every_look_shows_is_announced_at_the_second(world, inspect):
    world.add(0, 20, 30, defects=MISSING)
    first = inspect(world.fly(start=(0, 0, 30), rate_hz=15, seconds=2, end=(8, 0, 30))).alerts[0]["properties"]
    assert first["revised"] < "2026-05-28T20:26:40.300Z"


@pytest.mark.parametrize(("own_defect", "findings"), [(False, 1), (True, 2)])
def test_a_string_does_not_take_on_the_defect_of_one_that_it_hides(world, inspect, own_defect, findings):
    far, near = world.add(0, 24, 30, defects=MISSING), world.add(0, 20, 30)
    world.one_network = True
    world.sees = lambda string, label, time_s: string is near or not 2.6 < time_s < 3.4
    world.false_defects = lambda string, time_s: (
        MISSING if string is near and time_s > 2.6 and (own_defect or time_s < 3.4) else ()
    )
    outcome = inspect(world.fly(start=(-12, 0, 30), end=(12, 0, 30)))
    assert len({alert["id"] for alert in outcome.alerts}) == len(outcome.findings) == findings
    assert world.error_m(outcome.findings[0], far) < 0.3


def test_evidence_is_not_of_a_nearer_string_that_passes_in_front(world, inspect):
    far, _ = world.add(0, 24, 30, defects=MISSING), world.add(0, 20, 31)

    def flight():
        for event in world.fly(start=(-12, 0, 30), end=(12, 0, 30), seconds=12):
            if isinstance(event, Frame):
                # For a moment the two have one box, larger than either, which the far one's track takes.
                crossing = len(world._boxes) == 2 and abs(world._boxes[0][1][0] - world._boxes[1][1][0]) < 4
                if crossing:
                    world._boxes = [(far, world._boxes[0][1] + [0, -12, 0, 12])]
            yield event

    _, top, _, bottom = inspect(flight())["evidence"]["box"]
    assert bottom - top < 60


def test_a_finding_that_better_looks_refute_is_retracted(world, inspect):
    world.add(0, 30, 30)
    world.false_defects = lambda _, time_s: MISSING * (time_s < 1)
    outcome = inspect(world.fly((-3, 0, 30), (-1, 20, 30)))
    assert [outcome.alerts[i]["properties"]["status"] for i in (0, -1)] == ["active", "retracted"]
    assert outcome.alerts[-1]["properties"]["defects"] == list(MISSING)
    assert outcome.conditions == ["healthy"]


def test_damage_that_shows_from_one_side_only_stays_a_finding(world, inspect):
    world.add_tower(b=("broken",))
    world.sees = lambda _, label, time_s: label is None or time_s < 10
    outcome = inspect(world.fly(), world.fly((20, 35, 30), (-16, 35, 30), 180, begin_s=30))
    assert outcome.conditions == ["flagged"] + ["healthy"] * 5


def test_damage_that_turns_out_of_sight_within_one_track_stays_a_finding(world, inspect):
    world.add(0, 20, 30, defects=("flashover",))
    world.sees = lambda _, label, time_s: label is None or time_s < 3
    angles = np.radians(np.arange(0, 300, 1.5))
    arcs = [(-20 * np.sin(angle), 20 - 20 * np.cos(angle), 30) for angle in angles]
    steps = (world.fly(arcs[n], arcs[n], np.degrees(angles[n]), 0.1, n / 10) for n in range(len(arcs)))
    outcome = inspect(event for step in steps for event in step)
    assert (outcome["defects"], outcome["views"]) == (["flashover"], 200)


@pytest.mark.parametrize("hidden_s", [0.5, 1.6])
def test_a_string_that_is_hidden_for_a_while_stays_one_finding(world, inspect, hidden_s):
    world.add_tower(b=MISSING, e=MISSING)
    world.sees = lambda _, label, time_s: not 2.2 < time_s < 2.2 + hidden_s
    outcome = inspect(world.fly(seconds=7))
    assert outcome.conditions == ["flagged"] * 2 + ["healthy"] * 4
    assert len({alert["id"] for alert in outcome.alerts}) == 2


@pytest.mark.parametrize(
    "second_pass",
    [
        {},
        {"bias": (2.6, -1.5, 4), "std_m": 1.5},
        {"bias": (0, 0, -47), "datum": "sea_level"},
    ],
    ids=["rtk", "gnss off by more than half the spacing", "another datum"],
)
def test_a_second_pass_from_the_far_side_doubles_nothing(world, inspect, second_pass):
    strings = world.add_tower(a=MISSING, d=MISSING)
    outcome = inspect(world.fly(), world.fly((20, 40, 30), (-16, 40, 30), 180, begin_s=900, **second_pass))
    assert outcome.conditions == ["flagged"] * 2 + ["healthy"] * 4
    for finding, string in zip(outcome.findings, strings[::3], strict=True):
        assert world.error_m(finding, string) < finding["properties"]["error_m"]
        assert finding["properties"]["height_m"] == pytest.approx(25.5, abs=0.5)
        assert finding["properties"]["height_datum"] == "ellipsoid"
        assert finding["properties"]["views"] > 50


def test_two_findings_that_prove_to_be_one_are_announced_as_merged(world, inspect):
    world.add_tower(b=MISSING)

    def second_flight():
        # A long hover tells too little to match, so it gets a finding of its own.
        gnss = {"bias": (2, 0, 0), "std_m": 3}
        yield from world.fly((-4, 0, 30), (-4, 0, 30), begin_s=900, **gnss)
        yield from world.fly((-4, 0, 30), (20, 0, 30), begin_s=906, **gnss)

    world.sees = lambda string, _, time_s: string.defects or not 900 <= time_s < 906
    outcome = inspect(world.fly(), second_flight())
    (merged,) = (alert for alert in outcome.alerts if alert["properties"]["status"] == "merged")
    assert merged["properties"]["merged_into"] == outcome.finding["id"] == outcome.alerts[0]["id"]


def test_a_string_too_small_to_judge_is_not_called_healthy(world, inspect):
    world.add(0, 50, 30, defects=MISSING)
    world.add(0, 20, 33)
    assert inspect(world.fly()).conditions == ["healthy", "not_assessed"]


def test_photos_of_one_tower_are_joined_by_geometry(world, inspect):
    strings = world.add_tower(b=MISSING, e=MISSING)
    views = [((2, 0, 30), 0, 1.5), ((-6, 3, 31), 25, -2), ((10, 2, 29), -24, 0.5)]
    outcome = inspect(world.photo(f"{n}.jpg", *view[:2], 10 * n, view[2]) for n, view in enumerate(views))
    assert outcome.conditions == ["flagged"] * 2 + ["healthy"] * 4
    for finding, string in zip(outcome.findings, strings[1::3], strict=True):
        assert (finding["properties"]["located_by"], finding["properties"]["views"]) == ("triangulation", 3)
        assert world.error_m(finding, string) < finding["properties"]["error_m"]


def photos_along_a_tower(world, seed):
    """From afar and then nearer, with plain GNSS and yaw tags that are each some degrees off."""
    errors_deg = np.random.default_rng(seed).normal(0, 2, 6)
    for n, east in enumerate(range(-42, 6, 8)):
        bearing_deg = np.degrees(np.arctan2(2 - east, 35))
        yield world.photo(f"{n}.jpg", (east, -15, 31), bearing_deg, 2 * n, errors_deg[n], bias=(1, -2, 2), std_m=1.5)


@pytest.mark.parametrize("seed", range(3))
def test_photos_too_vague_to_match_one_by_one_are_joined_together(world, inspect, seed):
    world.assessable_px = 0
    strings = world.add_tower(a=MISSING, b=MISSING, e=MISSING)
    outcome = inspect(photos_along_a_tower(world, seed))
    assert outcome.conditions == ["flagged"] * 3 + ["healthy"] * 3
    assert [string["properties"]["views"] for string in outcome.strings] == [6] * 6
    for finding, string in zip(outcome.findings, [*strings[:2], strings[4]], strict=True):
        assert world.error_m(finding, string) < finding["properties"]["error_m"]
    assert inspect(photos_along_a_tower(world, seed)).assets == outcome.assets


def test_joining_photos_afterwards_takes_no_defect_off_the_list(world, inspect):
    world.assessable_px = 0
    world.add_tower(b=MISSING)
    world.sees = lambda _, label, time_s: label is None or time_s == 0
    assert inspect(photos_along_a_tower(world, 0))["evidence"]["source"] == "0.jpg"


def test_photos_of_neighbouring_strings_are_not_joined(world, inspect):
    world.add_tower(b=MISSING, e=MISSING)
    photos = (world.photo(f"{east}.jpg", (east, 14, 30), time_s=20 * east, std_m=1.5) for east in (0, 4.5))
    assert len(inspect(photos).findings) == 2


@pytest.mark.parametrize("defects", [(), MISSING])
def test_close_ups_of_the_strings_on_either_side_of_a_tower_are_not_joined(world, inspect, defects):
    for east in (-0.5, 0.5):
        world.add(east, 3, 30, defects=defects)

    def photos():
        for side in (-1, 1):
            world.sees = lambda string, *_, side=side: string.east * side > 0
            yield world.photo(f"{side}.jpg", bearing_deg=9 * side, time_s=20 + 6 * side, std_m=1.5)

    assert len(inspect(photos()).strings) == 2


def test_photos_that_nothing_triangulates_do_not_outvote_one_that_shows_a_defect(world, inspect):
    world.add(0, 8, 30, defects=MISSING)
    world.sees = lambda string, label, time_s: label is None or time_s == 3
    outcome = inspect(world.photo(f"{n}.jpg", time_s=n) for n in range(4))
    assert (outcome["views"], outcome["evidence"]["source"]) == (4, "3.jpg")


def test_photos_whose_tags_are_too_vague_are_not_joined(world, inspect):
    world.add(0, 40, 30)
    photos = (world.photo(f"{n}.jpg", (20 * n, 0, 30), -27 * n, 3600 * n, std_m=5) for n in range(2))
    assert len(inspect(photos).strings) == 2


@pytest.mark.parametrize(("score", "condition"), [(0.9, "flagged"), (0.5, "not_assessed")])
def test_one_photo_confirms_a_defect_if_it_is_strong(world, inspect, score, condition):
    world.add(0, 20, 30, defects=MISSING)
    world.score = score
    assert inspect([world.photo("a.jpg")], still_score=0.7).conditions == [condition]


def test_unrelated_pictures_on_a_camera_topic_share_no_track(world, inspect):
    world.add(0, 20, 30, defects=MISSING)

    def slides():
        for number in range(30):
            backdrop = np.random.default_rng(number // 10).integers(0, 255, (6, 8, 3), np.uint8)
            world.picture((0, 0, 30), 0, 0)
            yield Frame(cv2.resize(backdrop, world.size), (number + 1) * 10**8, f"/camera@{number}")

    assert len(inspect(slides()).findings) == 3


def test_evidence_is_the_nearest_view_at_full_resolution(world, inspect, folder):
    world.size = 1280, 720
    world.add(0, 30, 30, defects=MISSING)
    world.add(2, 30, 30)
    outcome = inspect(world.fly((0, 0, 30), (0, 22, 30)))
    shown, healthy = (string["properties"]["evidence"] for string in outcome.strings)
    x0, y0, x1, y1 = shown["crop_box"]
    crop = cv2.imread(str(folder / shown["crop"]))
    assert crop.shape[:2] == (y1 - y0, x1 - x0)
    assert crop[len(crop) // 2, crop.shape[1] // 2].tolist() == pytest.approx([0, 200, 0], abs=5)
    assert shown["box"][3] - shown["box"][1] > 200
    assert cv2.imread(str(folder / shown["context"])).shape[:2] == (720, 1280)
    assert cv2.imread(str(folder / healthy["context"])).shape[:2] == (540, 960)
    with Store(folder) as store:
        assert [box["label"] for box in store.boxes(shown["context"])] == ["insulator", "insulator", "missing_disc"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(3))
def test_chaotic_input_gives_valid_features(world, inspect, seed):
    rng = np.random.default_rng(seed)
    world.add_tower(a=MISSING, b=MISSING)
    world.assessable_px = 0
    world.sees = lambda *_: rng.random() < 0.8
    world.false_defects = lambda *_: ("broken",) * (rng.random() < 0.3)

    def flight():
        for _ in range(7):
            world.size = [(640, 480), (640, 480), (48, 64), (900, 9)][rng.integers(4)]
            start = rng.normal((0, 5, 30), 6)
            end = start + rng.normal(0, rng.choice([0, 5]), 3)
            fix = {"std_m": rng.choice([1e-4, 0.02, 300]), "datum": str(rng.choice(["ellipsoid", "takeoff"]))}
            restamp, still = rng.choice([0, 1, 1, 1, 2]), bool(rng.random() < 0.15)
            for event in world.fly(start, end, rng.normal(0, 20), rng.uniform(0.1, 1.5), rng.uniform(0, 9), **fix):
                if isinstance(event, Frame):
                    event = replace(event, stamp_ns=event.stamp_ns * int(restamp), still=still)
                elif isinstance(event, Fix) and rng.random() < 0.1:
                    event = replace(event, height_m=None, horizontal_std_m=None)
                if rng.random() < 0.9:
                    yield event

    outcome = inspect(flight(), flight(), live=seed % 2)
    assert outcome.findings
    json.dumps(outcome.assets, allow_nan=False)
    latest = {alert["id"]: alert for alert in outcome.alerts}
    assert [
        latest[name] for name in sorted(latest) if latest[name]["properties"]["status"] == "active"
    ] == outcome.findings
    assert all(asset["properties"]["evidence"] for asset in outcome.assets)
