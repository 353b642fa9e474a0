"""The best honest position, whatever the telemetry lacks."""

import math
from dataclasses import replace

import pytest

from insulator_inspect.core.frame import Frame
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, FixLost, Gimbal
from insulator_inspect.geo.rotations import from_euler

SECOND = 10**9
HOVER = (0, 0, 30), (0, 0, 30)


@pytest.fixture
def string(world):
    return world.add(0, 20, 30, defects=("broken",))


def changed(flight, kind, change):
    """`change` gives the event's replacement, or None to leave it out."""
    return filter(None, (change(event) if isinstance(event, kind) else event for event in flight))


@pytest.mark.parametrize(
    ("missing", "located_by", "problem"),
    [(Fix, "none", "position"), (Attitude, "drone", "attitude"), (Calibration, "drone", "calibration")],
)
def test_missing_telemetry_still_alerts_and_says_what_is_missing(world, inspect, string, missing, located_by, problem):
    outcome = inspect(changed(world.fly(), missing, lambda _: None), live=True)
    assert outcome["located_by"] == located_by
    assert outcome["location_note"] == outcome.status.problems[problem]
    assert outcome["location_note"] in outcome.summary.problems
    assert outcome["height_m"] is None
    assert outcome.finding["geometry"] is None or world.error_m(outcome.finding, string) < outcome["error_m"]


def test_a_field_of_view_stands_in_for_a_calibration(world, inspect, string):
    flight = changed(world.fly(), Calibration, lambda _: None)
    outcome = inspect(flight, field_of_view_deg=math.degrees(2 * math.atan(0.5)))
    assert world.error_m(outcome.finding, string) < 0.05


def test_a_sideways_camera_that_is_taken_to_look_ahead_gives_the_drones_position(world, inspect, string):
    def flight():
        nose_east = changed(world.fly(), Attitude, lambda event: replace(event, enu_from_body=from_euler(0, 0, 0)))
        return changed(nose_east, Gimbal, lambda _: None)

    outcome = inspect(flight())
    assert outcome["located_by"] == "drone"
    assert "mount" in outcome["location_note"]
    assert world.error_m(inspect(flight(), mount_yaw_deg=-90).finding, string) < 0.05


def test_a_wide_sweep_takes_out_most_of_a_heading_bias(world, inspect, string):
    def bias(event):
        return Attitude(event.stamp_ns, from_euler(0, 0, math.radians(2.5)) @ event.enu_from_body, math.radians(2.5))

    outcome = inspect(changed(world.fly(), Attitude, bias))
    assert world.error_m(outcome.finding, string) < 0.4 * 20 * math.radians(2.5)


def test_a_hover_falls_back_on_size_and_then_on_the_listed_tower(world, inspect, string, tmp_path):
    outcome = inspect(world.fly(*HOVER), string_length_m=3)
    assert outcome["located_by"] == "size"
    assert 9 < world.error_m(outcome.finding, string) < outcome["error_m"]
    outcome = inspect(towers=world.tower_list(tmp_path / "towers.csv", T1=(2, 23), T2=(200, 20), T3=(0, -25)))
    assert (outcome["located_by"], outcome["tower"]) == ("tower", "T1")
    assert world.error_m(outcome.finding, string) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(("range_m", "located_by"), [(20, "range"), (140, "size")])
def test_a_laser_range_counts_unless_it_hit_the_ground_behind(world, inspect, string, range_m, located_by):
    outcome = inspect([world.photo("a.jpg", range_m=range_m)], string_length_m=2.6)
    assert outcome["located_by"] == located_by
    assert world.error_m(outcome.finding, string) < (0.05 if located_by == "range" else outcome["error_m"])


def test_size_is_judged_loosely_until_the_line_has_shown_its_strings_length(world, inspect, string):
    world.add_tower(100)
    far = world.add(300, 20, 30, defects=("broken",))
    flights = world.fly(*HOVER), world.fly((84, 0, 30), (120, 0, 30), begin_s=20)
    guessed, learnt = inspect(*flights, (world.photo("a.jpg", (300, 0, 30)) for _ in "a")).findings
    assert 4 < world.error_m(guessed, string) < 30 < guessed["properties"]["error_m"]
    assert world.error_m(learnt, far) < 1 < learnt["properties"]["error_m"] < 15


def test_a_receivers_wander_in_a_hover_is_no_baseline(world, inspect, string):
    def wander(fix):
        return replace(fix, longitude=fix.longitude + 1e-5 * math.sin(fix.stamp_ns / 3e9), horizontal_std_m=1.5)

    def waver(event):
        return replace(
            event, enu_from_body=from_euler(0, 0, 0.1 * math.sin(event.stamp_ns / 3e9)) @ event.enu_from_body
        )

    outcome = inspect(changed(changed(world.fly(*HOVER, seconds=20), Fix, wander), Attitude, waver))
    assert outcome["located_by"] == "size"


@pytest.mark.parametrize(
    ("restamp", "located_by", "words"),
    [
        (lambda _: 0, "triangulation", "stamped zero"),
        (lambda stamp: stamp + 9 * SECOND, "triangulation", "9 s ahead"),
        (lambda stamp: stamp - 9 * SECOND, "drone", "9 s behind"),
        (lambda stamp: stamp % (10**6 * SECOND) + SECOND, "triangulation", "behind"),
    ],
    ids=["zero", "ahead", "behind", "since boot"],
)
def test_clocks_that_disagree_give_no_confident_wrong_position(world, inspect, string, restamp, located_by, words):
    flight = world.fly((-60, 0, 30), seconds=20)
    outcome = inspect(changed(flight, Frame, lambda frame: replace(frame, stamp_ns=restamp(frame.stamp_ns))), live=True)
    assert outcome["located_by"] == located_by
    assert world.error_m(outcome.finding, string) < outcome["error_m"] > 1
    assert words in outcome.status.problems["clocks"]
    assert words in outcome["location_note"]


def test_a_known_clock_offset_can_be_set(world, inspect, string):
    flight = changed(world.fly(), Frame, lambda frame: replace(frame, stamp_ns=frame.stamp_ns - 9 * SECOND))
    outcome = inspect(flight, time_offset_s=9)
    assert world.error_m(outcome.finding, string) < 0.05
    assert not outcome.status.problems


@pytest.mark.parametrize(
    ("lose", "words"), [(lambda fix: FixLost(fix.stamp_ns), "no fix"), (lambda _: None, "stopped")]
)
def test_a_stale_position_is_not_used(world, inspect, string, lose, words):
    flight = world.fly((-80, 0, 30), seconds=20)
    outcome = inspect(changed(flight, Fix, lambda fix: fix if fix.stamp_ns % (100 * SECOND) < SECOND else lose(fix)))
    assert outcome["located_by"] == "none"
    assert words in outcome["location_note"]


def test_positions_once_a_second_are_interpolated(world, inspect, string):
    outcome = inspect(changed(world.fly(), Fix, lambda fix: None if fix.stamp_ns % SECOND else fix))
    assert world.error_m(outcome.finding, string) < 0.05


def test_heights_of_two_datums_in_one_track_are_never_combined(world, inspect, string):
    def switch(fix):
        early = fix.stamp_ns % (100 * SECOND) < 2.2 * SECOND
        return fix if early else replace(fix, height_m=fix.height_m - 22, datum="sea_level")

    outcome = inspect(changed(world.fly(), Fix, switch), live=True)
    assert (outcome["height_datum"], round(outcome["height_m"], 1)) == ("sea_level", 8)
    assert len(outcome.finding["geometry"]["coordinates"]) == 2
    assert world.error_m(outcome.finding, string) < 0.05
    assert "datum" in outcome.status.problems


def test_a_camera_that_returns_at_another_size_keeps_its_calibration_and_findings(world, inspect, string):
    def flight():
        yield from world.fly((-10, 0, 30), (0, 0, 30), seconds=2)
        world.size = 1280, 960
        yield from changed(world.fly((1, 0, 30), (11, 0, 30), seconds=2, begin_s=2.2), Calibration, lambda _: None)

    outcome = inspect(flight(), live=True)
    assert world.error_m(outcome.finding, string) < 0.1
    assert outcome["evidence"]["frame_size"] == [1280, 960]


def test_each_tower_is_reported_by_how_well_it_was_seen(world, inspect, string, tmp_path):
    world.add(60, 20, 30)
    world.add(120, 55, 30)
    places = {"damaged": (0, 22), "sound": (60, 22), "far": (120, 57), "behind": (60, -30), "beyond": (400, 20)}
    outcome = inspect(world.fly(end=(150, 0, 30), seconds=25), towers=world.tower_list(tmp_path / "t.csv", **places))
    assert [tower.state for tower in outcome.towers] == ["flagged", "clear", "poor", "unseen", "unseen"]
    assert outcome["tower"] == "damaged"


@pytest.mark.parametrize("towers", [{"far": (0, 90)}, {"west": (-12, 20), "east": (12, 20)}])
def test_a_finding_is_unassigned_rather_than_put_on_a_doubtful_tower(world, inspect, string, tmp_path, towers):
    assert inspect(world.fly(), towers=world.tower_list(tmp_path / "t.csv", **towers))["tower"] is None
