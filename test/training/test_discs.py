"""Disc labels: how they are read, made from boxes, and taught."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from insulator_inspect import Detector
from insulator_inspect.cli.main import main
from insulator_inspect.core.cells import MEASURES, SCORES
from insulator_inspect.core.chains import Chain
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.sim.pictures import flight_picture
from insulator_inspect.training.datasets import Mark, Photo, read_dataset
from insulator_inspect.training.datasets.coco import to_coco
from insulator_inspect.training.labelling import corrected
from insulator_inspect.training.lessons import Discs

STRING = (16, 16, 144, 48)


def chain(*states):
    return Chain(np.array([(22.0 + 16 * n, 30) for n in range(len(states))]), np.full(len(states), 28.0), states)


def test_boxes_decide_which_caps_are_bare():
    photo = Photo(Path(), (Mark("insulator", STRING), Mark("missing_disc", (50, 16, 90, 48))))
    read = chain("sound", "sound", "sound", "hidden", "sound", "missing_disc", "sound", "sound", "missing_disc")
    (label,) = corrected([read], np.array(STRING), photo)
    assert label.states == ("sound", "sound", "sound", "missing_disc", "sound", "hidden", "sound", "sound")


def test_a_chain_that_fills_little_of_its_box_is_not_learnt_from():
    assert corrected([chain(*["sound"] * 3)], np.array([16, 16, 400, 48]), Photo(Path(), ())) == ()


def taught(*chains):
    discs = Discs(Photo(Path(), (Mark("insulator", STRING, chains=chains),)), (160, 64))
    lesson = discs.lesson(np.zeros((64, 160, 3), np.uint8), np.eye(2), np.zeros(2))
    return (dict(zip(MEASURES + SCORES, maps, strict=True)) for maps in lesson[1:])


def test_a_lesson_has_a_peak_at_each_disc_and_bare_cap():
    wanted, _ = taught(chain("sound", "sound", "missing_disc", *["sound"] * 5))
    assert np.argwhere(wanted["disc"] == 1).tolist() == [[7, 5 + 4 * n] for n in range(8)]
    assert np.argwhere(wanted["bare"] == 1).tolist() == [[7, 13]]


def test_a_box_without_discs_teaches_no_gap_and_nothing_else_within_it():
    wanted, weights = taught()
    assert (weights["disc"][7, 20], weights["disc"][0, 0]) == (0, 1)
    assert weights["bare"].all() and not wanted["bare"].any()


def test_a_bad_chain_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((64, 160, 3), np.uint8))
    coco = to_coco([Photo(tmp_path / "a.png", (Mark("insulator", STRING),))], ["insulator"])
    coco["annotations"][0]["chains"] = [{"discs": [[20, 30, 28, "sound"]]}]
    (tmp_path / "a.json").write_text(json.dumps(coco))
    with pytest.raises(TrainingError, match="annotation 1: a chain needs two or more discs"):
        read_dataset(tmp_path / "a.json")


def test_plain_boxes_fine_tune_a_model_that_still_reads_discs(tmp_path):
    photos = []
    for seed in range(4):
        picture, truth = flight_picture(np.random.default_rng(seed))
        cv2.imwrite(str(tmp_path / f"{seed}.png"), picture)
        photos.append(Photo(tmp_path / f"{seed}.png", tuple(map(Mark, truth.labels, map(tuple, truth.boxes.tolist())))))
    data, run, model = tmp_path / "boxes.json", tmp_path / "run", tmp_path / "mine.onnx"
    data.write_text(json.dumps(to_coco(photos, ["insulator", "missing_disc"])))
    assert main(["train", str(data), "--out", str(run), "--steps", "3", "--rendered", "0", "--workers", "0"]) == 0
    assert main(["export", str(run), "--out", str(model)]) == 0
    assert (run / "reader-loss.png").is_file()
    for backend in ("onnxruntime", "torch"):
        found = [Detector(model, backend, "cpu").detect(cv2.imread(str(photo.path))) for photo in photos]
        assert any(string.get("chains") for each in found for string in each.records())


def test_the_added_labels_are_of_the_train_part_alone(shared, tmp_path):
    script, corpus = Path(__file__).parents[2] / "labels/merge.py", shared / "corpus"
    subprocess.run([sys.executable, script, corpus, tmp_path / "train.json"], check=True)
    photos = read_dataset(tmp_path / "train.json")
    held_out = {photo.path for part in ("val", "test") for photo in read_dataset(corpus / f"{part}.json")}
    assert not held_out & {photo.path for photo in photos}
    assert sum(bool(mark.chains) for photo in photos for mark in photo.marks) > 800
