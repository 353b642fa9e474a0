"""Nothing is lost, and nothing doubled, when a folder is used again."""

import errno
import multiprocessing
import os
import random
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from dataclasses import replace
from itertools import chain

import cv2
import pytest

from insulator_inspect.core.errors import SettingsError, StoreError
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Fix
from insulator_inspect.inspection import Inspection, catalogue
from insulator_inspect.inspection.store import FILE_NAME, Store, connect

MISSING = ("missing_disc",)


def unposed(flight):
    return (event for event in flight if not isinstance(event, Fix))


def ids(features):
    return [feature["id"] for feature in features]


@pytest.mark.parametrize("prepare", [iter, unposed])
def test_a_bag_that_loops_doubles_no_finding(world, inspect, prepare):
    world.add_tower(b=MISSING, f=MISSING)
    outcome = inspect(prepare(chain(world.fly(), world.fly(), world.fly())), live=True)
    assert outcome.conditions == ["flagged"] * 2 + ["healthy"] * 4
    assert len(set(ids(outcome.alerts))) == 2
    assert "jumped back" in outcome.status.problems["time"]


@pytest.mark.parametrize("kind", ["video", "video without poses", "video without stamps", "photos"])
def test_the_same_run_again_changes_nothing(world, inspect, folder, kind):
    world.add_tower(b=MISSING)
    flight = {
        "video": world.fly,
        "video without poses": lambda: unposed(world.fly()),
        "video without stamps": lambda: (replace(e, stamp_ns=0) for e in world.fly() if isinstance(e, Frame)),
        "photos": lambda: (replace(world.photo(f"{n}.jpg", (n, 0, 30)), pose=None) for n in range(2)),
    }[kind]
    first, files = inspect(flight()), sorted(folder.rglob("*.jpg"))
    second = inspect(flight())
    assert first.findings
    assert (second.assets, second.summary) == (first.assets, first.summary)
    assert second.alerts == first.findings
    assert sorted(folder.rglob("*.jpg")) == files


def test_ids_survive_a_change_of_model_and_a_change_back(world, inspect):
    strings = world.add_tower(a=MISSING, b=MISSING)
    first = inspect(unposed(world.fly()))
    strings[1].defects, strings[2].defects = (), ("broken",)
    world.sees = lambda string, *_: string is not strings[0]
    second = inspect(unposed(world.fly()))
    assert ids(second.assets) == ids(first.assets)
    assert second["defects"] == ["broken"]
    assert {alert["id"]: alert["properties"]["status"] for alert in second.alerts} == {
        **dict.fromkeys(ids(first.findings), "retracted"),
        second.finding["id"]: "active",
    }
    world.sees = lambda *_: True
    third = inspect(unposed(world.fly()))
    assert ids(third.strings) == ids(first.assets)
    assert ids(third.findings) == [first.findings[0]["id"], second.finding["id"]]


@pytest.mark.parametrize(("east", "findings"), [(0, 1), (3, 2)])
def test_without_poses_a_restart_takes_up_a_string_only_if_the_view_is_unchanged(world, inspect, east, findings):
    world.add(0, 20, 30, defects=MISSING)
    inspect(unposed(world.fly((0, 0, 30), (0, 0, 30), seconds=2)), live=True)
    again = unposed(world.fly((east, 0, 30), (east, 0, 30), seconds=2, begin_s=20))
    assert len(inspect(again, live=True).findings) == findings


def test_another_flight_adds_to_the_folder(world, inspect):
    world.add(0, 20, 30, defects=MISSING)
    world.add(500, 20, 30, defects=MISSING)
    first = inspect(world.fly())
    # Another drone, with the same topic, at nearly the same time.
    second = inspect(world.fly((484, 0, 30), (520, 0, 30), begin_s=-0.05, seconds=7))
    assert second.findings[0] == first.finding
    assert (len(second.findings), second.summary.frames) == (2, 130)


def test_a_stray_stamp_does_not_make_a_recording_the_re_run_of_another_flight(world, inspect):
    world.add(0, 20, 30, defects=MISSING)
    first = inspect(world.fly(), live=True)
    elsewhere = (500, 0, 30), (510, 0, 30)
    flight = chain(world.fly(*elsewhere, seconds=0.1, begin_s=-3e8), world.fly(*elsewhere, seconds=1, begin_s=900))
    assert inspect(flight).findings == first.findings


def test_two_inspections_share_no_id(world, inspect, folder):
    world.add(0, 20, 30, defects=MISSING)
    first = inspect(world.fly())
    shutil.rmtree(folder)
    second = inspect(world.fly())
    assert first.finding["id"] != second.finding["id"]
    assert first.finding["geometry"] == second.finding["geometry"]


def test_assets_that_left_memory_are_found_again(world, inspect, monkeypatch):
    monkeypatch.setattr(catalogue, "HELD", 1)
    for east in (0, 70, 140):
        world.add_tower(east, b=MISSING)
    there, back = (-16, 0, 30), (160, 0, 30)
    outcome = inspect(chain(world.fly(there, back, seconds=20), world.fly(back, there, seconds=20, begin_s=30)))
    assert outcome.conditions == ["flagged"] * 3 + ["healthy"] * 15


def test_an_alert_is_readable_in_the_store_when_it_is_sent(world, folder):
    world.add_tower(b=MISSING)
    checked = []

    def check(alert):
        with Store(folder) as store:
            stored = store.asset(alert["id"])["properties"]
        crop = cv2.imread(str(folder / alert["properties"]["evidence"]["crop"]))
        checked.append(stored["revision"] >= alert["properties"]["revision"] and crop is not None)

    with Inspection(folder, Settings(), world, check) as inspection:
        inspection.run(world.fly())
    assert checked == [True] * inspection.status().counters["alerts"] != []


def test_a_reader_can_ask_for_what_changed(world, inspect, folder):
    world.add_tower(0)
    world.add(500, 20, 30)
    inspect(world.fly())
    with Store(folder) as store:
        change = store.change()
        inspect(world.fly((484, 0, 30), (520, 0, 30), begin_s=60))
        assert (len(store.assets()), len(store.assets(since=change))) == (7, 1)
        west, east = store.flight_path()[0][0], store.flight_path()[-1][-1]
    assert (east[0] - west[0]) * 92_500 == pytest.approx(536, abs=5)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_moment_loses_no_alert(world, inspect, folder):
    for east in range(0, 200, 40):
        world.add_tower(east, b=MISSING, d=MISSING)
    path = {"end": (190, 0, 30), "seconds": 25}
    context, rng, sent = multiprocessing.get_context("fork"), random.Random(0), []

    def fly(pipe):
        with Inspection(folder, Settings(), world, pipe.send) as inspection:
            for event in world.fly(**path):
                inspection.feed(event)

    for wanted in range(0, 40, 7):
        ours, theirs = context.Pipe(duplex=False)
        (process := context.Process(target=fly, args=[theirs])).start()
        theirs.close()
        try:
            for count in range(10**6):
                if count == wanted:
                    time.sleep(rng.uniform(0, 0.03))
                    process.kill()
                sent.append(ours.recv())
        except EOFError:
            process.join()
        for alert in sent:
            with Store(folder) as store:
                assert store.asset(alert["id"])["properties"]["revision"] >= alert["properties"]["revision"]
            assert cv2.imread(str(folder / alert["properties"]["evidence"]["context"])) is not None
    outcome = inspect(world.fly(**path), live=True)
    assert outcome.conditions == ["flagged"] * 10 + ["healthy"] * 20
    assert set(ids(sent)) <= set(ids(outcome.findings))


@pytest.fixture
def full_disk(monkeypatch):
    full, fsync = threading.Event(), os.fsync

    def refuse(descriptor):
        if full.is_set():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", refuse)
    full.set()
    return full


def test_alerts_go_on_while_the_disk_is_full_and_are_stored_once_there_is_room(world, folder, full_disk):
    world.add_tower(b=MISSING)
    alerts, heard = [], threading.Event()
    with Inspection(folder, Settings(), world, lambda alert: (alerts.append(alert), heard.set())) as inspection:
        inspection.run(world.fly())
        assert heard.wait(30)
        assert "No space left" in inspection.status().problems["disk"]
        assert alerts[0]["properties"]["evidence"] is None
        full_disk.clear()
    with Store(folder) as store:
        assert (store.findings(), len(store.assets())) == ([alerts[-1]], 6)
    assert (folder / alerts[-1]["properties"]["evidence"]["crop"]).is_file()


def test_what_could_never_be_stored_is_an_error_and_its_ids_are_not_reused(world, inspect, folder, full_disk):
    world.add(0, 20, 30, defects=MISSING)
    alerts = []
    with Inspection(folder, Settings(), world) as inspection:
        pass
    inspection = Inspection(folder, Settings(), world, alerts.append)
    while Store(folder).meta()["session"] < 2:
        time.sleep(0.01)
    inspection.run(world.fly())
    with pytest.raises(StoreError, match=r"could not be stored.*No space"):
        inspection.close()
    full_disk.clear()
    assert inspect(world.fly()).finding["id"] not in ids(alerts) != []


def test_a_listener_that_fails_does_not_stop_the_recording(world, folder, caplog):
    world.add(0, 20, 30, defects=MISSING)
    with Inspection(folder, Settings(), world, lambda _: 1 / 0) as inspection:
        inspection.run(world.fly())
    assert inspection.features()[0]["properties"]["located_by"] == "triangulation"
    assert "could not be sent" in caplog.text


def test_a_new_severity_rule_regrades_the_findings(world, folder):
    world.add(0, 20, 30, defects=MISSING * 2)
    alerts = []
    with Inspection(folder, Settings(), world, alerts.append) as inspection:
        inspection.feed(world.photo("a.jpg"))
        inspection.update(Settings(severity_critical="missing_disc >= 2"))
        with pytest.raises(SettingsError, match="missing_disk"):
            inspection.update(Settings(severity_high="missing_disk"))
        inspection.feed(world.photo("b.jpg", bearing_deg=180))
    assert [(a["properties"]["revision"], a["properties"]["severity"]) for a in alerts] == [
        (1, "high"),
        (2, "critical"),
    ]


def test_skipped_frames_are_counted_and_named(inspect):
    summary = inspect(Skipped(f"{number}.jpg", "cut short") for number in range(50)).summary
    assert (summary.skipped, summary.skipped_examples[0]) == (50, ["0.jpg", "cut short"])


def test_a_folder_has_one_writer(world, folder):
    with Inspection(folder, Settings(), world), pytest.raises(StoreError, match="another inspection"):
        Inspection(folder, Settings(), world)


def test_a_store_that_cannot_be_used_is_refused_and_left_alone(world, inspect, folder):
    with pytest.raises(StoreError, match="not an inspection folder"):
        Store(folder)
    inspect()
    with closing(connect(folder)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match="has format 2"):
        inspect()
    (folder / FILE_NAME).unlink()
    with closing(sqlite3.connect(folder / FILE_NAME)) as connection:
        connection.execute("CREATE TABLE mine (x)")
    with pytest.raises(StoreError, match="not ours"):
        inspect()
    (folder / FILE_NAME).write_text("junk" * 100)
    with pytest.raises(StoreError, match="not a database"):
        inspect()
    assert (folder / FILE_NAME).read_text() == "junk" * 100
