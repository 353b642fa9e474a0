import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from insulator_inspect.cli.main import main
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.inspection.store import Store


@pytest.fixture
def card(shared, tmp_path):
    (card := tmp_path / "card").mkdir()
    for name in ("0620.jpg", "1583.jpg"):
        shutil.copy(shared / "corpus/cplid" / name, card)
    return card


def test_real_photos_are_placed_from_their_own_tags(card, tmp_path, capsys):
    (card / "cut.jpg").write_bytes(b"\xff\xd8junk")
    (towers := tmp_path / "towers.csv").write_text("name,latitude,longitude\nN1,39.10810,117.62585\nN2,39.12,117.62\n")
    assert main(["inspect", str(card), "--out", str(tmp_path / "out"), "--towers", str(towers)]) == 0
    printed = capsys.readouterr().out
    assert "2, and 1 skipped" in printed
    assert "cut.jpg" in printed
    assert "1 not seen" in printed
    assert json.loads((tmp_path / "out/findings.geojson").read_text())["type"] == "FeatureCollection"
    assert (tmp_path / "out/report.html").is_file()

    with Store(tmp_path / "out") as store:
        string = next(asset for asset in store.assets() if asset["properties"]["evidence"]["source"] == "0620.jpg")
    # The photo's tags put the camera here, looking 12 degrees west of north.
    east, north, _ = LocalFrame(39.107839, 117.625991).enu(*string["geometry"]["coordinates"][1::-1])
    assert 5 < north < 80
    assert -0.45 < east / north < 0
    assert string["properties"]["tower"] == "N1"


def test_the_summary_counts_what_the_report_holds_after_a_review(tmp_path, capsys):
    out = shutil.copytree(Path(__file__).parents[1] / "inspection/format_1", tmp_path / "out")
    Image.new("RGB", (320, 240), "gray").save(tmp_path / "sky.jpg")
    assert main(["inspect", str(tmp_path / "sky.jpg"), "--out", str(out)]) == 0
    assert "Findings: 2 (1 critical, 1 medium)" in capsys.readouterr().out


def test_a_flight_without_one_readable_picture_fails_with_the_cause(tmp_path, capsys):
    (tmp_path / "card").mkdir()
    (tmp_path / "card/cut.jpg").write_bytes(b"\xff\xd8junk")
    assert main(["inspect", str(tmp_path / "card"), "--out", str(tmp_path / "out")]) == 1
    assert "cut.jpg" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--towers", "--calibration", "--severity-high"])
def test_a_bad_setting_is_refused_before_the_folder_is_made(card, tmp_path, capsys, flag):
    assert main(["inspect", str(card), "--out", str(tmp_path / "out"), flag, "no-such-thing"]) == 1
    assert "no-such-thing" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_bag_without_a_camera_is_refused_before_the_folder_is_made(shared, tmp_path, capsys):
    bag = shared / "field-files/bags/ros1_gnss_imu.bag"
    assert main(["inspect", str(bag), "--out", str(tmp_path / "out")]) == 1
    assert "no camera topic" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
