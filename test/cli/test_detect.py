import json

import cv2
import numpy as np
import pytest

from insulator_inspect.cli.main import main
from insulator_inspect.sim.pictures import flight_picture


@pytest.fixture
def card(tmp_path):
    """An SD card on which two folders use the same file name."""
    for number in (1, 2):
        (tmp_path / "card" / str(number)).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / f"card/{number}/DJI_1.JPG"), flight_picture(np.random.default_rng(number))[0])
    return tmp_path / "card"


def test_json_has_a_line_a_photo(card, capsys):
    assert main(["detect", str(card), "--json", "--min-score", "0.5"]) == 0
    first, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["image"], first["width"], first["height"]) == (str(card / "1/DJI_1.JPG"), 1280, 720)
    assert first["detections"][0]["label"] == "insulator"
    assert all(found["score"] >= 0.5 and len(found["box"]) == 4 for found in first["detections"])


def test_annotated_copies_do_not_overwrite_each_other(card, tmp_path):
    assert main(["detect", str(card), "--out", str(tmp_path / "out")]) == 0
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == 2


def test_a_bad_photo_is_named_and_the_rest_are_done(card, capsys, caplog):
    (card / "0.jpg").write_bytes(b"junk")
    assert main(["detect", str(card)]) == 1
    assert "0.jpg" in caplog.text
    assert len(capsys.readouterr().out.splitlines()) == 2


def test_a_corrupt_model_is_one_line_and_a_failure(card, capfd):
    assert main(["detect", str(card), "--model", str(card / "1/DJI_1.JPG")]) == 1
    assert len(capfd.readouterr().err.splitlines()) == 1
